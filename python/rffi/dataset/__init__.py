"""Datasets of labelled preambles: reading and writing them."""

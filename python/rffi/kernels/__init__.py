"""Compiled inner loops. They take buffers, not NumPy arrays, so one build serves NumPy 1 and 2."""

"""Importers of the files in which the field keeps its frames. Each lists a file's variables."""

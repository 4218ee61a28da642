"""Workbooks: a reader for each file format, and the one way in which their cells are written out."""

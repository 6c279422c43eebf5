"""Least squares for the kinds `ridge` and `equation`."""

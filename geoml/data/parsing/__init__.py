"""Cells to numbers, units, names and labels."""

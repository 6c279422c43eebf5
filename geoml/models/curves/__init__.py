"""Least squares from a formula alone, and what can be said of the result."""

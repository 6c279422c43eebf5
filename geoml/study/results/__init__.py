"""Scores, tables and notices."""

"""A user's file to a typed table, and its splits."""

"""A file's bytes to cells under a header."""

"""Arguments in, terminal output out."""

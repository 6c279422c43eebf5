"""Plan the fits, run them, rank and blend."""

"""Linear least squares: the kind `ridge`, and a stepwise choice of columns."""

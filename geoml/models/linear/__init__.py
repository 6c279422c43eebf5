"""Linear least squares: the kind `ridge`."""

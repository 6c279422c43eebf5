"""Training small networks by Levenberg-Marquardt, several folds at a time."""

"""Gaussian processes: their covariance, its fit, and the posterior mean."""

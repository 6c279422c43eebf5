"""Users' own regressors and optimizers."""

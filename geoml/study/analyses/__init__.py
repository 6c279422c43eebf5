"""What `analyses` asks for: the selected model, fitted again on the same folds with less to go on."""

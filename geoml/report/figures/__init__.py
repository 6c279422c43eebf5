"""The report's figures. Each function yields those of its kind that a run has."""

"""The report's tables. Each function yields those of its kind that a run has."""

"""Candidates to tasks, and tasks to predictions."""

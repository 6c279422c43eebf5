"""Batched searches of the unit box."""

"""Metrics, ranking, intervals and sensitivity: arrays in, arrays out."""

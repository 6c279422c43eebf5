"""Naive Bayes, put to regression."""

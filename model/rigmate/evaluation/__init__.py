"""Measures a model on the corpus's held-out clips."""

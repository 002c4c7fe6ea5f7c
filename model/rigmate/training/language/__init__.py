"""Trains the prompt reader on sentences drawn from a grammar."""

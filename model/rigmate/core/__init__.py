"""Skeletons, motion, rotations and errors: what every other folder speaks."""

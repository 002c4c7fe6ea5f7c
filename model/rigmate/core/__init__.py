"""Skeletons, motion, rotations and errors: the types that every other folder uses."""

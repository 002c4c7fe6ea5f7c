"""Variations of bodies, motion and keys for training."""

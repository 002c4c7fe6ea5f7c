"""Post-processing: foot locking, floor contact, pops, loops and root motion."""

"""Training of the hand network."""

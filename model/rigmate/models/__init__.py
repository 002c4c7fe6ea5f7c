"""The models: what they share, the built-in one and UniMate's, and how they are stored and loaded."""

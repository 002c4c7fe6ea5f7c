"""A loaded model: its motion features, its folder format and the built-in weights."""

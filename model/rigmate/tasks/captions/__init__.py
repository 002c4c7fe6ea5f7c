"""Captions a clip."""

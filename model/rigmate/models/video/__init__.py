"""Reads motion from the cutouts of a video."""

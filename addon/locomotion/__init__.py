"""A locomotion set: many clips from one request, and their export to one file."""

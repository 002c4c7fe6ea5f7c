"""Trains the network that names the action of a clip."""

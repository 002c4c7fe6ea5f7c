"""Clips that the network can be given as examples, and the measures by which clips are chosen and checked."""

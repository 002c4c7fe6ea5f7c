"""Trains the networks that read motion from video, on renders of the corpus."""

"""Sampling a clip in windows, around what is known of it. Every model shares this."""

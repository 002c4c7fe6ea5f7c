"""Changing curves that the animator owns. Frames are the action's own, and need not be whole."""

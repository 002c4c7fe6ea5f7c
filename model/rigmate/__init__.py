"""Rigmate: text to motion for any skeleton."""

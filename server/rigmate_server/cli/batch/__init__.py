"""`rigmate batch`: a list of rig files and prompts, worked off."""

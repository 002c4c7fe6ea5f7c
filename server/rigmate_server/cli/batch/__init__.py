"""`rigmate batch`: animates a list of rig files and prompts, and resumes after an interruption."""

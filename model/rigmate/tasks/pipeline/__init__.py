"""The stages of `generate`, from prompts and constraints to motion on the rig."""

"""Any rig to a canonical body, and motion back onto the rig. Training and inference share it."""

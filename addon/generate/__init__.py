"""One clip for one rig: what is asked of the server, and how its reply becomes keys."""

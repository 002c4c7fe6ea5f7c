"""The whole path once: a server, the built add-on, real Blender, and something to look at."""

"""The server that the add-on installs and runs for the animator. Nothing here uses bpy, so any thread may call it."""

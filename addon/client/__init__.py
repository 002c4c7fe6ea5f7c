"""Talking to a Rigmate server. Nothing here touches bpy, so all of it may run off the main thread."""

"""What runs inside Blender. It may import only bpy, its bundled modules and NumPy."""

"""What runs inside Blender. It may import only bpy, its bundled modules, NumPy and the add-on's armature reader."""

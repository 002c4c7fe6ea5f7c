"""What the add-on notes while Blender imports a file, since it cannot be found out afterwards."""

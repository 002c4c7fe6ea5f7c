"""Robots and props that are built of parented objects, and the armature that is made for one."""

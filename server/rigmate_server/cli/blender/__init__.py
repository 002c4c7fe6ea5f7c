"""Every rig file that the command line takes: the library's formats, and .fbx and .blend through Blender."""

from .rig_file import check_output, corrections_for, open_rig

__all__ = ["check_output", "corrections_for", "open_rig"]

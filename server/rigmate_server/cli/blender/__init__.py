"""Every rig file that the command line takes: the library's formats, and .fbx and .blend through Blender."""

from .rig_file import check_output, open_rig, resolve_corrections

__all__ = ["check_output", "open_rig", "resolve_corrections"]

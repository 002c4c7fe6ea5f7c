"""glTF/GLB/VRM and BVH, in and out."""

from .gltf.ground import read_ground
from .rig_file import RigFile, check_output, read_rig

__all__ = ["RigFile", "check_output", "read_ground", "read_rig"]

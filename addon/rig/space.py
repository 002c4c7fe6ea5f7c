"""Between an armature's own space and the server's: the world, with Y up."""

import numpy as np
from bpy.types import Object

from ..arrays import Floats, length
from ..errors import RigError

Y_UP_FROM_Z_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], dtype=float)


class Placement:
    """Where the armature object stood when it was read."""

    def __init__(self, rig: Object, world: Floats | None = None) -> None:
        self.to_server = Y_UP_FROM_Z_UP @ np.array(rig.matrix_world if world is None else world, dtype=float)
        if not np.isfinite(self.to_server).all() or np.linalg.matrix_rank(self.to_server[:3, :3]) < 3:
            raise RigError(f"'{rig.name}' has a scale of zero.")
        self.to_armature = np.linalg.inv(self.to_server)
        scales = np.linalg.svd(self.to_server[:3, :3], compute_uv=False)
        self.is_stretched = bool(scales.max() > 1.001 * scales.min())

    def world_height(self, own: float) -> float:
        """Of a height above the object's origin, in the object's units."""
        return float(self.to_server[1, 3] + own * length(self.to_server[1, :3]))

    def own_height(self, world: float) -> float:
        return float((world - self.to_server[1, 3]) / length(self.to_server[1, :3]))

    def changes_for_server(self, changes: Floats) -> Floats:
        """A change D in armature space is W D W⁻¹ in the world, where W places the armature."""
        return self.to_server @ changes @ self.to_armature

    def changes_for_armature(self, changes: Floats) -> Floats:
        """The object's scale cancels out, so none of it ends up on a bone."""
        return self.to_armature @ changes @ self.to_server

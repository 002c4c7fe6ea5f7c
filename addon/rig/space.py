"""Between an armature's own space and the server's: the world, with Y up."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..arrays import Floats, transform
from ..errors import RigError
from ..server.messages import Joint, Reply
from .rest import RestPose

Y_UP_FROM_Z_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], dtype=float)


@dataclass(frozen=True, eq=False)
class Poses:
    """F poses of J bones, in armature space.

    turns  (F, J, 4) each bone's change from rest
    heads  (F, J, 3)
    """

    turns: Floats
    heads: Floats

    def __len__(self) -> int:
        return len(self.heads)


class Placement:
    """Where the armature object stood when it was read."""

    def __init__(self, rig: Object) -> None:
        self._to_server = Y_UP_FROM_Z_UP @ np.array(rig.matrix_world, dtype=float)
        if not np.isfinite(self._to_server).all() or np.linalg.matrix_rank(self._to_server[:3, :3]) < 3:
            raise RigError(f"'{rig.name}' has a scale of zero.")
        left, scales, right = np.linalg.svd(self._to_server[:3, :3])
        self._axes = left @ right  # the matrix with its scale taken out
        self._axes *= np.sign(np.linalg.det(self._axes))  # a mirror is a rotation with a scale of -1
        self.is_stretched = bool(scales.max() > 1.001 * scales.min())

    def joints(self, rest: RestPose, weights: list[float | None]) -> list[Joint]:
        heads = transform(self._to_server, rest.heads).tolist()
        tails = transform(self._to_server, rest.tails).tolist()
        can_translate = [not connected for connected in rest.connected]
        return list(map(Joint, rest.names, rest.parents, heads, tails, can_translate, weights))

    def poses(self, reply: Reply) -> Poses:
        # Seen from other axes, a turn keeps its angle and only its axis changes. Scale must stay out of this,
        # or it would end up on the root bone.
        turns = np.concatenate([reply.rotations[..., :1], reply.rotations[..., 1:] @ self._axes], axis=-1)
        return Poses(turns, transform(np.linalg.inv(self._to_server), reply.positions))

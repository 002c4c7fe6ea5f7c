"""A rig as the server is told about it, with the animator's corrections."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats, Y, about, length, rotate, transform, unit
from ..controls.body import Body
from ..controls.wiring import Wiring
from ..errors import RigError
from ..rig.rest import RestPose
from ..rig.skin import Skin
from ..rig.space import Placement
from ..server.messages import Corrections, Joint, Skeleton
from .marks import marked_excluded, marked_hips

AXES = {
    "NEG_Y": (0, -1, 0),
    "POS_Y": (0, 1, 0),
    "POS_X": (1, 0, 0),
    "NEG_X": (-1, 0, 0),
    "POS_Z": (0, 0, 1),
    "NEG_Z": (0, 0, -1),
}
STEEPEST_FACING = 0.95  # sine
IS_FIXED = {"AUTO": None, "FIXED": True, "FREE": False}


@dataclass(frozen=True, eq=False)
class Reading:
    """It holds no reference to Blender data, which undo would leave dangling."""

    rest: RestPose
    placement: Placement
    body: Body
    skeleton: Skeleton

    @classmethod
    def of(cls, rig: Object, skin: Skin, world: Floats | None = None) -> Self:
        """`world` stands in for the object's present matrix."""
        rest, placement = RestPose.of(rig), Placement(rig, world)
        wiring = Wiring(rig, rest)
        body = Body.of(rig, wiring, skin.weights)
        names = [rest.names[bone] for bone in body.bones]
        pivots = transform(placement.to_server, body.pivots).tolist()
        tips = [None if tip is None else transform(placement.to_server, tip).tolist() for tip in _tips(body, skin)]
        joints = list(map(Joint, names, body.parents, pivots, tips, body.can_translate, body.weights))
        hips, excluded = marked_hips(rig, wiring, body), marked_excluded(rig, body)
        corrections = Corrections(_forward(rig, placement), hips, excluded, IS_FIXED[rig.rigmate_base])
        return cls(rest, placement, body, Skeleton(joints, corrections))


def _tips(body: Body, skin: Skin) -> Iterator[Floats | None]:
    """glTF and FBX have no tails, so importers invent them. One that misses its skin or its only child is not sent."""
    for joint, (bone, pivot, tip) in enumerate(zip(body.bones, body.pivots, body.tips, strict=True)):
        children = [child for child, parent in enumerate(body.parents) if parent == joint]
        end = skin.ends.get(bone)
        if not children and end is not None and length(tip - end) > 0.35 * length(end - pivot):
            yield end
        elif len(children) == 1 and skin.ends and unit(tip - pivot) @ unit(body.pivots[children[0]] - pivot) < 0.5:
            yield None
        else:
            yield tip


def _forward(rig: Object, placement: Placement) -> list[float] | None:
    """Facing is stored in the object's own axes, so it holds when the object is turned."""
    if rig.rigmate_facing not in AXES:
        return None
    axis = unit(rotate(placement.to_server, np.array(AXES[rig.rigmate_facing], dtype=float)))
    if abs(axis[1]) > STEEPEST_FACING:
        raise RigError(f"The facing chosen for '{rig.name}' points up or down. Choose another in the Rig panel.")
    return rotate(about(Y, rig.rigmate_facing_turn), unit(axis * [1, 0, 1])).tolist()

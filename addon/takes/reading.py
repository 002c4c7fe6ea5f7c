"""A rig as the server is told about it, with the animator's corrections."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Y, about, rotate, transform, unit
from ..controls.body import Body
from ..controls.wiring import Wiring
from ..errors import RigError
from ..rig.rest import RestPose
from ..rig.space import Placement
from ..server.messages import Corrections, Joint, Skeleton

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
    def of(cls, rig: Object, weights: list[float | None]) -> Self:
        rest, placement = RestPose.of(rig), Placement(rig)
        body = Body.of(rig, Wiring(rig, rest), weights)
        names = [rest.names[bone] for bone in body.bones]
        pivots, tips = (transform(placement.to_server, points).tolist() for points in (body.pivots, body.tips))
        joints = list(map(Joint, names, body.parents, pivots, tips, body.can_translate, body.weights))
        return cls(rest, placement, body, Skeleton(joints, _corrections(rig, placement, body)))


def _corrections(rig: Object, placement: Placement, body: Body) -> Corrections:
    def marked(mark: str) -> list[int]:
        joints = {body.joint_of(number) for number, bone in enumerate(rig.pose.bones) if getattr(bone, mark)}
        return sorted(joint for joint in joints if joint is not None)

    hips = next(iter(marked("rigmate_hips")), None)
    return Corrections(_forward(rig, placement), hips, marked("rigmate_excluded"), IS_FIXED[rig.rigmate_base])


def _forward(rig: Object, placement: Placement) -> list[float] | None:
    """Facing is stored in the object's own axes, so it holds when the object is turned."""
    if rig.rigmate_facing not in AXES:
        return None
    axis = unit(rotate(placement.to_server, np.array(AXES[rig.rigmate_facing], dtype=float)))
    if abs(axis[1]) > STEEPEST_FACING:
        raise RigError(f"The facing chosen for '{rig.name}' points up or down. Choose another in the Rig panel.")
    return rotate(about(Y, rig.rigmate_facing_turn), unit(axis * [1, 0, 1])).tolist()

"""A rig as the server is told about it, with the animator's corrections.

The command line reads .blend and FBX files with this module too, in a Blender where the add-on is not installed. So it
may import nothing from the bundled wheels, and of the add-on's properties it may use only those of `corrections`,
and the actions in the list of takes.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import floor, log10
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats, Y, rotate, rotation_about, transform, unit
from ..client.messages.skeleton import Corrections, Joint, Skeleton
from ..controls.body import Body
from ..controls.rig_graph import RigGraph
from ..errors import RigError
from ..rig.rest import RestPose
from ..rig.skin import Skin, pick_outermost
from ..rig.space import Placement
from ..rig.tails import are_from_gltf, tips_of
from ..rig.vrm import humanoid_names, swinging_names
from .bone_marks import declared_limbs, marked_excluded, marked_hips, restore_marks
from .posed_joints import find_posed_joints
from .sample_poses import find_bind_pose, sample_poses
from .stance import stand_up

AXES = {
    "NEG_Y": (0, -1, 0),
    "POS_Y": (0, 1, 0),
    "POS_X": (1, 0, 0),
    "NEG_X": (-1, 0, 0),
    "POS_Z": (0, 0, 1),
    "NEG_Z": (0, 0, -1),
}
STEEPEST_FACING = 0.95  # sine
HULL_DECIMALS = 4  # of the rig's size
SMALL_HULL = 0.04  # of the rig's size; six points will do for a finger, and keep the request short
IS_FIXED = {"AUTO": None, "FIXED": True, "FREE": False}


class FacingError(RigError):
    """The facing saved with the rig points up or down."""


@dataclass(frozen=True, eq=False)
class RigSnapshot:
    """It holds no reference to Blender data, which undo would leave dangling."""

    rest: RestPose
    placement: Placement
    body: Body
    skeleton: Skeleton

    @classmethod
    def of(cls, rig: Object, skin: Skin, world: Floats | None = None) -> Self:
        """`world` stands in for the object's present matrix."""
        rest, placement = RestPose.of(rig), Placement(rig, world)
        graph = RigGraph(rig, rest)
        body = Body.of(rig, graph, skin.weights)
        names = [rest.names[bone] for bone in body.bones]
        pivots = transform(placement.to_server, body.pivots).tolist()
        skin_ends = {joint: skin.ends[bone] for joint, bone in enumerate(body.bones) if bone in skin.ends}
        are_invented = are_from_gltf(rest.heads, rest.tails, rest.parents, rest.connected)
        ends = tips_of(body.pivots, body.tips, body.parents, skin_ends, are_invented)
        body = replace(body, tips=np.where(np.isnan(ends), body.pivots, ends))
        tips = [None if np.isnan(end).any() else end.tolist() for end in transform(placement.to_server, ends)]
        weights, hulls = _hand_swinging_weight_to_body(rig, body, names), _list_hulls(rig, graph, body, skin, placement)
        posed = find_posed_joints(rig, rest, body)
        can_swing = [joint not in posed for joint in range(len(names))]
        joints = list(map(Joint, names, body.parents, pivots, tips, body.can_translate, weights, hulls, can_swing))
        restore_marks(rig)
        corrections = Corrections(
            forward=_forward(rig, placement),
            hips=marked_hips(rig, graph, body),
            excluded=marked_excluded(rig, body),
            fixed=IS_FIXED[rig.rigmate_base],
            limbs=declared_limbs(rig, body),
            up=_up(rig, placement),
            floor=placement.world_height(rig.rigmate_floor) if rig.rigmate_use_floor else None,
        )
        humanoid = humanoid_names(rig)
        aliases = [humanoid.get(name, "") for name in names] if humanoid else None
        poses, bind_pose = sample_poses(rig, rest, body, placement), find_bind_pose(rig, rest, body, placement)
        return cls(rest, placement, body, Skeleton(joints, corrections, aliases, poses, bind_pose))


def world_axis(name: str, placement: Placement) -> Floats:
    """Axes are stored as the object's own, so they hold when it is turned. Rounded, or none would be quite upright."""
    return unit(rotate(placement.to_server, np.array(AXES[name], dtype=float))).round(6) + 0.0


def _hand_swinging_weight_to_body(rig: Object, body: Body, names: list[str]) -> list[float | None]:
    """Weightless joints just follow their parents, which leaves a VRM's springs to its player."""
    weights, swinging = list(body.weights), swinging_names(rig)
    for joint in (joint for joint, name in enumerate(names) if name in swinging):
        holder = next((each for each in body.ancestry(joint) if names[each] not in swinging), None)
        if holder is not None and (held := weights[holder]) is not None:
            weights[holder] = held + (weights[joint] or 0.0)
        weights[joint] = 0.0
    return weights


def _list_hulls(
    rig: Object, graph: RigGraph, body: Body, skin: Skin, placement: Placement
) -> list[list[list[float]] | None]:
    """The skin of a bone that is no joint counts for the joint that carries it."""
    pieces: defaultdict[int | None, list[Floats]] = defaultdict(list)
    for bone, points in skin.hulls.items():
        pieces[body.carrying_joint(rig, graph, bone)].append(transform(placement.to_server, points))
    size = graph.rest.size * np.abs(placement.to_server[:3, :3]).max() or 1.0

    def merge(points: Floats) -> list[list[float]]:
        if np.ptp(points, axis=0).max() < SMALL_HULL * size:
            points = points[np.unique([points.argmin(axis=0), points.argmax(axis=0)])]
        return pick_outermost(points).round(HULL_DECIMALS - floor(log10(size))).tolist()

    return [merge(np.concatenate(pieces[joint])) if joint in pieces else None for joint in range(len(body.bones))]


def _up(rig: Object, placement: Placement) -> list[float] | None:
    return world_axis(rig.rigmate_up, placement).tolist() if rig.rigmate_up in AXES else None


def _forward(rig: Object, placement: Placement) -> list[float] | None:
    """Once the rig is stood up."""
    if rig.rigmate_facing not in AXES:
        return None
    axis = stand_up(np.array(_up(rig, placement) or Y)) @ world_axis(rig.rigmate_facing, placement)
    if abs(axis[1]) > STEEPEST_FACING:
        advice = "Choose another in the Rig panel, or set Up if the rig lies down at rest."
        raise FacingError(f"The facing chosen for '{rig.name}' points up or down. {advice}")
    return rotate(rotation_about(Y, rig.rigmate_facing_turn), unit(axis * [1, 0, 1])).tolist()

"""Where the targets of pins and looks are on each frame of a clip. In the world, with Y up."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import floor

import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats, transform
from ..client.messages.directing import MOST_TARGETS, Track
from ..controls.graph import reach
from ..curves.keys import SAME_FRAME
from ..errors import RigError, RigmateError
from ..rig.playback import playing
from ..rig.scratch_scene import scene_with_only
from ..rig.space import Y_UP_FROM_Z_UP
from .directing import Target


def sample_targets(rig: Object, scene: Scene, targets: Sequence[Target], frames: Floats) -> list[Track | None]:
    """`frames` are the scene's, one for each of the clip's. None for a target that is on none of them."""
    rows = [_rows_of(target, frames) for target in targets]
    holders = {n: _find_holder(rig, each) for n, each in enumerate(targets) if each.holder and rows[n]}
    matrices = np.tile(np.eye(4), (len(targets), len(frames), 1, 1))
    if holders:
        with scene_with_only(*set(holders.values()), like=scene) as scratch:
            for row in sorted({row for number in holders for row in rows[number]}):
                scratch.frame_set(floor(frames[row]), subframe=frames[row] % 1)
                for number, holder in holders.items():
                    shown = holder.evaluated_get(scratch.view_layers[0].depsgraph)
                    matrices[number, row] = space_of(shown, targets[number].subtarget)
    return [
        Track(own[0], transform(Y_UP_FROM_Z_UP @ each[own], np.array(target.point))) if own else None
        for target, each, own in zip(targets, matrices, rows, strict=True)
    ]


def space_of(holder: Object, subtarget: str) -> Floats:
    """The matrix that takes an offset to Blender's world."""
    if not (subtarget and holder.type == "ARMATURE"):
        return np.array(holder.matrix_world)
    if subtarget not in holder.pose.bones:
        raise RigError(f"'{holder.name}' has no bone named '{subtarget}'.")
    return np.array(holder.matrix_world @ holder.pose.bones[subtarget].matrix)


def carrying_motion(rig: Object, scene: Scene, frames: Floats) -> Floats:
    """(F, 4, 4) how a parent or a constraint moves the rig from the first frame on, as a boat does its crew."""
    if not (rig.parent or rig.constraints) or len(frames) == 1:
        return np.tile(np.eye(4), (len(frames), 1, 1))
    with playing(rig, scene) as player:
        shown = player.play(frames, [])
    carrier = Y_UP_FROM_Z_UP @ shown.world @ np.linalg.pinv(shown.object_bases)
    return carrier @ np.linalg.pinv(carrier[0])


def require_one_at_a_time(tracks: Sequence[tuple[Target, Track]], frames: Floats) -> None:
    """As the server does, but with the bones' names and the scene's frames."""
    for kind, is_pin in (("pins", True), ("looks", False)):
        own = [(target, track) for target, track in tracks if (track.joint is not None) == is_pin]
        if len(own) > MOST_TARGETS:
            raise RigmateError(f"A clip can have at most {MOST_TARGETS} {kind}, and this one has {len(own)}.")
        own.sort(key=lambda pair: (pair[1].joint or 0, pair[1].first, pair[1].last))
        for (earlier, before), (later, after) in pairwise(own):
            if before.joint == after.joint and after.first < before.last:
                raise RigmateError(
                    f"{earlier.label} and t{later.label[1:]} are both on frame {frames[after.first]:g}. "
                    "End one before the other begins."
                )


def _rows_of(target: Target, frames: Floats) -> list[int]:
    if target.frame_end < target.frame_start:
        raise RigmateError(f"{target.label} ends on frame {target.frame_end}, before it starts.")
    is_within = (frames > target.frame_start - SAME_FRAME) & (frames < target.frame_end + SAME_FRAME)
    return list(map(int, np.flatnonzero(is_within)))


def _find_holder(rig: Object, target: Target) -> Object:
    assert target.holder
    holder = target.holder.find("Look At" if target.bone is None else "Pins")
    if rig in reach([holder], _leaders):
        raise RigError(f"'{holder.name}' moves with '{rig.name}', so it cannot be a target of its motion.")
    return holder


def _leaders(follower: Object) -> Iterator[Object]:
    """The objects that place this one."""
    for constraint in (each for each in follower.constraints if each.enabled and each.influence):
        links = getattr(constraint, "targets", [constraint])
        is_placing = constraint.type in ("ARMATURE", "CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS")
        yield from (link.target for link in links if is_placing and link.target)
    if follower.parent:
        yield follower.parent

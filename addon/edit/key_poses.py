"""The poses that the server is to hold, read from what the rig shows."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ..arrays import (
    Floats,
    angle_between,
    from_quaternions,
    inverse_rotation,
    length,
    rotation_of,
    to_quaternions,
    transform,
    transform_about,
)
from ..client.messages.requests import MOST_JOINT_POSES, MOST_SECONDS, Key, Request, Variation
from ..client.messages.skeleton import Poses
from ..curves.keys import SAME_FRAME, Gap
from ..errors import RigmateError
from ..generate.rig_snapshot import RigSnapshot
from ..rig.nla import StripTime
from ..rig.playback import Player
from ..rig.skin import Skin
from ..rig.space import Y_UP_FROM_Z_UP
from ..rig.span import Span
from .scope import Scope

CONTEXT_SECONDS = 0.4
RESIZED = 0.02  # less is the stretch of IK
STILL = 1e-5  # of the rig's size
SAME_POSE = np.radians(0.5)


def snapshot_at(rig: Object, skin: Skin, player: Player, frame: Floats) -> RigSnapshot:
    """The rig where it stands on that frame. Keys carry no scale, so a rig with a scaled root is sent that big."""
    shown = player.play(frame, range(len(rig.pose.bones)))
    snapshot = RigSnapshot.of(rig, skin, shown.world[0])
    body = snapshot.body
    scale = float(np.median(np.cbrt(np.abs(np.linalg.det(shown.poses[body.bones, 0])))))
    if abs(scale - 1) < RESIZED or scale == 0:
        return snapshot
    under = body.pivots[body.ancestry(len(body.bones) // 2)[-1]]
    return RigSnapshot.of(rig, skin, shown.world[0] @ transform_about(scale * np.eye(3), under, under))


@dataclass(frozen=True)
class PoseReader:
    player: Player
    strip_time: StripTime
    snapshot: RigSnapshot

    def poses(self, frames: Floats) -> Poses:
        """(F, J), without scale."""
        body, rest, to_server = self.snapshot.body, self.snapshot.rest, self.snapshot.placement.to_server
        shown = self.player.play(self.strip_time.in_scene(frames), body.bones)
        matrices = Y_UP_FROM_Z_UP @ shown.world[:, None] @ shown.poses.swapaxes(0, 1)
        turns = rotation_of(matrices) @ inverse_rotation(rotation_of(to_server @ rest.matrices[body.bones]))
        return Poses(to_quaternions(turns), transform(matrices @ rest.inverses[body.bones], body.pivots))

    def closes(self, frames: Gap) -> bool:
        """Do they end in the pose in which they start?"""
        first, last = from_quaternions(self.poses(np.array(frames, float)).rotations)
        return bool(angle_between(first, last).max() < SAME_POSE)

    def context(self, frame: float, direction: int, fps: float, smooth: Gap, keyed: Gap) -> Poses:
        """The animation next to a frame, going outwards. Beyond the keys, only while something still moves the rig."""
        frames = frame + direction * np.arange(max(round(CONTEXT_SECONDS * fps), 1) + 1.0)
        # Often there is none, and the first step shows that without playing the rest.
        nearest = self._while_animated(frames[:2], smooth, keyed)
        return self._while_animated(frames, smooth, keyed) if len(nearest.positions) else nearest

    def _while_animated(self, frames: Floats, smooth: Gap, keyed: Gap) -> Poses:
        poses = self.poses(frames)
        size = np.ptp(poses.positions[0], axis=0).max()
        moves = length(np.diff(poses.positions, axis=0)).max(axis=1) > STILL * size
        is_smooth, is_keyed = (
            (frames[1:] > low - SAME_FRAME) & (frames[1:] < high + SAME_FRAME) for low, high in (smooth, keyed)
        )
        return poses[1 : 1 + int(np.cumprod(is_smooth & (is_keyed | moves)).sum())]


def add_keys(
    request: Request, reader: PoseReader, scope: Scope, span: Span, held: list[int], before: Poses, after: Poses
) -> Request:
    """The request's clip is the span, with the context on either side."""
    frames, lead, tail = span.server_frames, len(before.positions), len(after.positions)
    seconds = (lead + len(frames) - 1 + tail) / request.fps
    if seconds > MOST_SECONDS:
        raise RigmateError(f"That is {seconds:.1f} s of motion, and a run makes at most {MOST_SECONDS} s.")
    is_varied, joints = scope.strength is not None, len(request.skeleton.joints)
    if (lead + len(span.held) + tail) * joints + len(frames) * (len(held) + joints * is_varied) > MOST_JOINT_POSES:
        raise RigmateError("That is too much animation to send at once. Choose a shorter range of frames.")

    steps, poses = span.steps[span.held].round().astype(int).tolist(), reader.poses(span.poses)
    keys = {lead + step: Key(lead + step, poses[row]) for row, step in enumerate(steps)}
    keys |= {lead - 1 - row: Key(lead - 1 - row, before[row]) for row in range(lead)}
    keys |= {lead + len(frames) + row: Key(lead + len(frames) + row, after[row]) for row in range(tail)}
    variation = None
    if held or is_varied:
        present = reader.poses(frames)
        if held:
            keys = {lead + row: Key(lead + row, present[row], held) for row in range(len(frames))} | keys
        if scope.strength is not None:
            parts = before[::-1], present, after
            whole = Poses(np.concatenate([p.rotations for p in parts]), np.concatenate([p.positions for p in parts]))
            variation = Variation(whole, scope.strength)

    sequence = list(request.sequence)
    if sequence:  # the context belongs to the first prompt and the last
        sequence[0] = replace(sequence[0], seconds=sequence[0].seconds + lead / request.fps)
        sequence[-1] = replace(sequence[-1], seconds=max(seconds - sum(step.seconds for step in sequence[:-1]), 1e-3))
    ordered = [keys[frame] for frame in sorted(keys)]
    return replace(request, seconds=seconds, sequence=sequence, keys=ordered, variation=variation)

"""Fewer keys, within a distance that is checked on the pose that Blender evaluates."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats, length, transform
from ..curves.data_paths import bone_named_in
from ..curves.fitting import reduce_keys
from ..curves.keys import Channel, Gap, Keys, frames_of, inside
from ..curves.splicing import shaping_handles
from ..curves.transaction import CurveTransaction
from ..rig.nla import StripTime
from ..rig.playback import Player, playing
from .rig_snapshot import RigSnapshot

FIRST_SHARE = 0.5  # of the tolerance, for one property: the errors along a limb add up, but seldom all one way
SHORTEST_LEVER = 0.1  # of the rig's size, so that a short bone's roll counts too
ROUNDS = 8
TIGHTENING_ROUNDS = 4  # after these, a frame that still misses keeps all its keys


@dataclass(frozen=True, eq=False)
class KeyReduction:
    tolerance: float  # how far either end of a deforming bone may move, in the world
    frames: Floats
    gaps: list[Gap]
    is_loop: bool

    def apply(
        self, rig: Object, scene: Scene, snapshot: RigSnapshot, transaction: CurveTransaction, channels: list[Channel]
    ) -> str:
        """To channels of the active action that have a key on every frame of the gaps. Says what came of it."""
        groups: defaultdict[tuple[str, int], dict[Channel, Keys]] = defaultdict(dict)
        for channel in channels:
            keys = transaction.keys(channel)
            if count := int(inside(frames_of(keys), self.gaps).sum()):
                groups[channel[0], count][channel] = keys
        if not groups:
            return ""
        levers = _levers(rig, snapshot)
        shares = np.full(len(self.frames), FIRST_SHARE)
        with playing(rig, scene) as player:
            wanted = self._ends(player, snapshot)
            for number in range(ROUNDS + 1):
                for (path, _), curves in groups.items():
                    self._thin(transaction, curves, shares * self.tolerance / _effect(rig, path, levers))
                misses = length(self._ends(player, snapshot) - wanted).max(axis=(0, 1))
                is_missed = misses > self.tolerance
                if not is_missed.any():
                    break
                shares[is_missed] *= 0.6 * self.tolerance / misses[is_missed] if number < TIGHTENING_ROUNDS else 0
                shares *= number < ROUNDS - 1
        before = sum(count * len(curves) for (_, count), curves in groups.items())
        after = sum(
            inside(frames_of(transaction.keys(each)), self.gaps).sum() for one in groups.values() for each in one
        )
        return f"Reduced to {after / before:.0%} of the keys."

    def _thin(self, transaction: CurveTransaction, curves: dict[Channel, Keys], allowed: Floats) -> None:
        fitted = reduce_keys(list(curves.values()), self.gaps, np.column_stack([self.frames, allowed]), self.is_loop)
        for channel, keys in zip(curves, fitted, strict=True):
            transaction.write_keeping(channel, keys, shaping_handles(keys, self.gaps))

    def _ends(self, player: Player, snapshot: RigSnapshot) -> Floats:
        """(2, J, F, 3) in the world."""
        body = snapshot.body
        shown = player.play(StripTime.of(player.rig).in_scene(self.frames), body.bones)
        changes = shown.world @ shown.poses @ snapshot.rest.inverses[body.bones, None]
        return transform(changes, np.array([body.pivots, body.tips])[:, :, None])


def _levers(rig: Object, snapshot: RigSnapshot) -> dict[str, float]:
    """From each bone to the furthest point that turning it moves. The object's name is empty."""
    body, rest = snapshot.body, snapshot.rest
    reaches = np.full(len(body.bones), SHORTEST_LEVER * rest.size)
    for joint, tip in enumerate(body.tips):
        line = body.ancestry(joint)
        reaches[line] = np.maximum(reaches[line], length(tip - body.pivots[line]))
    joints = {name: body.joint_of(bone) for bone, name in enumerate(rest.names)}
    return {"": rest.size} | {name: rest.size if joint is None else reaches[joint] for name, joint in joints.items()}


def _effect(rig: Object, path: str, levers: dict[str, float]) -> float:
    """About how far a change of 1 in this property moves the body, in the world."""
    if path == "location":
        return 1.0
    scale = max(map(abs, rig.matrix_world.to_scale()))
    if path.endswith("location"):
        return float(scale)
    return float(scale * levers[bone_named_in(path)] * (2 if path.endswith("quaternion") else 1))

"""Carries motion between a rig and its canonical body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, unit
from ..core.motion import Motion
from ..core.rotations import between, from_columns, from_quaternions, inverse, rotate, to_columns, to_quaternions
from ..core.skeleton import Skeleton
from .body import Body, BodyMotion, Part
from .limbs import Run
from .tree import NO_PARENT


@dataclass(frozen=True, eq=False)
class Binding:
    """A point p of the body's space lies at origin + unit * facing @ p in the rig's."""

    skeleton: Skeleton
    body: Body
    segments: tuple[Run, ...]  # for each bone of the body, the rig joints that it stands for
    parents: dict[int, int]  # the hierarchy as the body has it: IK feet on their legs, helpers left out
    facing: Floats  # (3, 3)
    origin: Floats
    unit: float
    to_neutral: Floats  # (B, 3, 3) from the rig's rest pose, in the body's axes

    @property
    def can_travel(self) -> bool:
        return bool(self.skeleton.can_translate[self._carrier])

    def to_body(self, motion: Motion) -> BodyMotion:
        rotations, rest = from_quaternions(motion.rotations), self.skeleton.positions

        def track(point: Floats, joint: int) -> Floats:
            return motion.positions[:, joint] + rotate(rotations[:, joint], point - rest[joint])

        def track_end(point: Floats, joint: int) -> Floats:
            """An IK foot leaves its shin's tip when the leg stretches; the foot is the one to believe."""
            holders = [j for j, parent in self.parents.items() if parent == joint and np.allclose(rest[j], point)]
            return track(point, holders[0] if holders else joint)

        turns, tips = [], []
        for segment in self.segments:
            head, tip = track(segment.points[0], segment.joints[0]), track_end(segment.points[-1], segment.joints[-1])
            turn = rotations[:, segment.joints[len(segment) // 2]]
            turns.append(between(rotate(turn, segment.points[-1] - segment.points[0]), tip - head) @ turn)
            tips.append(tip)
        in_body_axes = self.facing.T @ np.stack(turns, axis=1) @ self.facing
        return BodyMotion(
            in_body_axes @ inverse(self.to_neutral), (np.stack(tips, 1) - self.origin) @ self.facing / self.unit
        )

    def to_rig(self, motion: BodyMotion, fps: float) -> Motion:
        rest = self.skeleton.positions
        own = self._joint_rotations(self.facing @ motion.rotations @ self.to_neutral @ self.facing.T)
        rotations = np.tile(np.eye(3), (len(motion), len(rest), 1, 1))
        positions = np.tile(rest, (len(motion), 1, 1))
        moved = np.zeros(len(rest), bool)
        for joint, leader in self._leaders.items():
            if joint in own:
                rotations[:, joint] = own[joint]
            elif leader != NO_PARENT:
                rotations[:, joint] = rotations[:, leader]
            if leader != NO_PARENT:
                positions[:, joint] = positions[:, leader] + rotate(rotations[:, leader], rest[joint] - rest[leader])
            moved[joint] = (joint == self._carrier and self.can_travel) or (leader != NO_PARENT and moved[leader])

        hips, centre = self.segments[0].joints[0], self.segments[0].points[0]
        reached = positions[:, hips] + rotate(rotations[:, hips], centre - rest[hips])
        positions[:, moved] += (self.origin + self.unit * motion.hips @ self.facing.T - reached)[:, None]
        return Motion(fps, to_quaternions(rotations), positions)

    def _joint_rotations(self, bone_rotations: Floats) -> dict[int, Floats]:
        """Joints of one bone turn as one, except in necks and tails, which share each bend evenly."""
        own = {joint: bone_rotations[:, bone] for bone, run in enumerate(self.segments) for joint in run.joints}
        for chain in self.body.chains:
            bends_freely = chain.part in (Part.NECK, Part.TAIL) or (chain.part == Part.SPINE and not self.body.legs)
            if not bends_freely or all(len(self.segments[bone]) == 1 for bone in chain.bones):
                continue
            bones = [int(self.body.parents[chain.bones[0]]), *chain.bones]
            columns = to_columns(bone_rotations[:, bones])
            for place, bone in enumerate(chain.bones, start=1):
                joints = self.segments[bone].joints
                for step, joint in enumerate(joints):
                    shares = np.maximum(0, 1 - np.abs(np.arange(len(bones)) - place + 0.5 - (step + 0.5) / len(joints)))
                    own[joint] = from_columns(np.einsum("b,fbc->fc", unit(shares), columns))
        return own

    @cached_property
    def _carrier(self) -> int:
        """The joint that takes the travel: the top of the body or, if that is connected, an ancestor."""
        joint = next(joint for joint, parent in self.parents.items() if parent == NO_PARENT)
        while not self.skeleton.can_translate[joint] and self.skeleton.parents[joint] != NO_PARENT:
            joint = int(self.skeleton.parents[joint])
        return joint

    @cached_property
    def _leaders(self) -> dict[int, int]:
        """The joint to which each joint is fixed, leaders first. Connected joints keep their own parents."""
        skeleton = self.skeleton
        followers: dict[int, list[int]] = {}
        for joint in skeleton.order:
            adopted = self.parents.get(joint, NO_PARENT) if skeleton.can_translate[joint] else NO_PARENT
            followers.setdefault(int(skeleton.parents[joint]) if adopted == NO_PARENT else adopted, []).append(joint)
        pairs = [(root, NO_PARENT) for root in followers[NO_PARENT]]
        for leader, _ in pairs:
            pairs += [(joint, leader) for joint in followers.get(leader, [])]
        return dict(pairs)

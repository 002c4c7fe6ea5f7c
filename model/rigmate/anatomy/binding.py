"""Carries motion between a rig and its canonical body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.motion import Motion
from ..core.rotations import from_quaternions, inverse, rotate, rotation_between, to_quaternions
from ..core.skeleton import Skeleton
from .body import Body, BodyMotion
from .core_bones import CoreBones
from .doubts import Doubt
from .fingers import Curls, Fingers, Hand, find_hands
from .followers import find_copies, find_leaders
from .spine_bends import spread_rotations
from .stance import Stance
from .tree import NO_PARENT
from .twists import Twist, apply_twist, find_twists


@dataclass(frozen=True, eq=False)
class Binding:
    """A point p of the body's space lies at origin + unit * facing @ p in the rig's.

    Its skeleton is the stance's, so the rotations of its motions count from the stance.
    """

    core: CoreBones
    stance: Stance
    facing: Floats  # (3, 3)
    origin: Floats
    unit: float
    to_neutral: Floats  # (B, 3, 3) from the rig's rest pose, in the body's axes

    @property
    def is_fixed(self) -> bool:
        return self.core.reading.is_fixed

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return self.core.reading.doubts

    @property
    def skeleton(self) -> Skeleton:
        return self.core.skeleton

    @property
    def body(self) -> Body:
        return self.core.body

    @property
    def can_travel(self) -> bool:
        return bool(self.skeleton.can_translate[self.carrier])

    @cached_property
    def carrier(self) -> int:
        """The joint that takes the travel: the top of the body or, if that is connected, an ancestor."""
        (joint,) = self.core.tree.children[NO_PARENT]
        while not self.skeleton.can_translate[joint] and self.skeleton.parents[joint] != NO_PARENT:
            joint = int(self.skeleton.parents[joint])
        return joint

    @cached_property
    def leaders(self) -> dict[int, int]:
        """The joint that each one moves with: its parent, or the limb that an IK target or a prop belongs to."""
        return find_leaders(self.core)

    @cached_property
    def top(self) -> int:
        """The joint whose place and rotation say where the body is: the hips, if they can translate."""
        return self.core.hips if self.skeleton.can_translate[self.core.hips] else self.carrier

    @cached_property
    def links(self) -> Ints:
        """The leaders, except that the top of the body has none: it moves regardless of any root bone above it."""
        links = np.array([self.leaders[joint] for joint in range(len(self.skeleton))])
        links[[self.top, self.carrier]] = NO_PARENT
        return links

    @cached_property
    def copies(self) -> dict[int, int]:
        return find_copies(self.core)

    @cached_property
    def twists(self) -> list[Twist]:
        return [twist for twist in find_twists(self.core) if twist.joint not in self.copies]

    @cached_property
    def hands(self) -> list[Hand]:
        return find_hands(self.core, forward=self.facing[:, 2])

    def arm_of(self, hand: Hand) -> tuple[int, int]:
        """Its side and rank."""
        chain = self.core.chain_of[self.core.bone_of[self.core.hosts[hand.joints[0]]]]
        return chain.side, chain.rank

    def to_rig_space(self, points: Floats) -> Floats:
        return self.origin + self.unit * points @ self.facing.T

    def to_body_space(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.facing / self.unit

    def to_body(self, motion: Motion) -> BodyMotion:
        rotations, rest = from_quaternions(motion.rotations), self.skeleton.positions
        untwisted = {twist.bone: twist.joint for twist in self.twists if twist.share < 1e-6}

        def track(point: Floats, joint: int) -> Floats:
            return motion.positions[:, joint] + rotate(rotations[:, joint], point - rest[joint])

        def track_end(point: Floats, joint: int) -> Floats:
            """An IK foot leaves its shin's tip when the leg stretches; the foot is the one to believe."""
            holders = [child for child in self.core.tree.children[joint] if np.allclose(rest[child], point)]
            return track(point, holders[0] if holders else joint)

        turns: list[Floats] = []
        tips: list[Floats] = []
        for bone, segment in enumerate(self.core.segments):
            if not segment.joints:  # the rig lacks it, so it stays in the neutral stance on its parent
                parent = self.body.parents[bone]
                turn = turns[parent] @ self.facing @ self.to_neutral[parent].T
                turns.append(turn @ self.to_neutral[bone] @ self.facing.T)
                tips.append(tips[parent] + rotate(turn, self.unit * (self.body.tips[bone] - self.body.tips[parent])))
                continue
            head, tip = track(segment.points[0], segment.joints[0]), track_end(segment.points[-1], segment.joints[-1])
            turn = rotations[:, untwisted.get(bone, segment.joints[len(segment) // 2])]
            turns.append(rotation_between(rotate(turn, segment.chord), tip - head) @ turn)
            tips.append(tip)
        sockets = [self.core.segments[leg.upper[0]] for leg in self.body.legs[:2]]
        if sockets and all(socket.joints for socket in sockets):  # legs may slide on the hips
            tips[0] = np.mean([track(socket.points[0], socket.joints[0]) for socket in sockets], axis=0)
        in_body_axes = self.facing.T @ np.stack(turns, axis=1) @ self.facing
        return BodyMotion(in_body_axes @ inverse(self.to_neutral), self.to_body_space(np.stack(tips, 1)))

    def to_rig(self, motion: BodyMotion, fps: float, fingers: Fingers | Curls = Fingers.REST) -> Motion:
        """Where the motion's tips do not follow from its rotations, as in a cartoon's stretch, joints slide."""
        rest, slides = self.skeleton.positions, self._slides(motion)
        own = self._own_rotations(self.facing @ motion.rotations @ self.to_neutral @ self.facing.T)
        if isinstance(fingers, Fingers):
            fingers = {joint: curl for hand in self.hands for joint, curl in hand.curls(fingers).items()}
        curls = {joint: curl for joint, curl in fingers.items() if not self.core.excluded[joint]}
        rotations = np.tile(np.eye(3), (len(motion), len(rest), 1, 1))
        positions = np.tile(rest, (len(motion), 1, 1))
        moved = np.zeros(len(rest), bool)
        for joint, leader in self.leaders.items():
            if leader != NO_PARENT:
                rotations[:, joint] = rotations[:, leader] @ curls[joint] if joint in curls else rotations[:, leader]
                positions[:, joint] = positions[:, leader] + rotate(rotations[:, leader], rest[joint] - rest[leader])
            if joint in slides:
                positions[:, joint] += slides[joint]
            if joint in own:
                rotations[:, joint] = own[joint]
            moved[joint] = (joint == self.carrier and self.can_travel) or (leader != NO_PARENT and moved[leader])

        hips, centre = self.core.hips, self.core.segments[0].points[0]
        reached = positions[:, hips] + rotate(rotations[:, hips], centre - rest[hips])
        positions[:, moved] += (self.to_rig_space(motion.hips) - reached)[:, None]
        return Motion(fps, to_quaternions(rotations), positions)

    @cached_property
    def turning(self) -> set[int]:
        """The joints that have a rotation of their own."""
        in_hands = {joint for hand in self.hands for joint in hand.joints if not self.core.excluded[joint]}
        return set(np.flatnonzero(self.is_driven).tolist()) | in_hands

    @cached_property
    def is_driven(self) -> Bools:
        """The joints that the model turns."""
        at_rest = np.tile(np.eye(3), (1, len(self.body), 1, 1))
        return np.isin(np.arange(len(self.skeleton)), list(self._own_rotations(at_rest)))

    def _slides(self, motion: BodyMotion) -> dict[int, Floats]:
        """(F, 3) for the first joint of each bone that can translate: its move against its leader."""
        body, core, above_hips = self.body, self.core, self.core.tree.ancestors(self.core.hips)
        rigid = body.forward_kinematics(motion.rotations, motion.hips)
        at_tips = self.unit * (motion.tips - rigid.tips) @ self.facing.T
        continues = np.isclose(body.heads, body.tips[body.parents]).all(axis=1) & (body.parents > 0)
        at_heads = np.where(continues[:, None], at_tips[:, body.parents], at_tips)
        return {
            joint: at_heads[:, bone] - at_heads[:, body.parents[bone]]
            for bone, segment in enumerate(core.segments)
            for joint in segment.joints[:1]
            if bone
            and self.skeleton.can_translate[joint]
            and core.tree.parents[joint] == self.leaders[joint]
            and joint not in above_hips
        }

    def _own_rotations(self, bone_rotations: Floats) -> dict[int, Floats]:
        core = self.core
        own = spread_rotations(core, bone_rotations)
        # Above the hips, a joint is its host's parent, and cannot just follow it.
        own |= {joint: own[core.hosts[joint]] for joint in core.tree.ancestors(core.hips)}
        own |= {twist.joint: apply_twist(twist, bone_rotations) for twist in self.twists}
        own |= {copy: own[original] for copy, original in self.copies.items()}
        in_fingers = {joint for hand in self.hands for digit in hand.joints for joint in core.tree.descendants(digit)}
        return {joint: rotation for joint, rotation in own.items() if not (joint in in_fingers or core.excluded[joint])}

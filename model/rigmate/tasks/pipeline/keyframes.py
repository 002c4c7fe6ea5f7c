"""Poses that are given on the rig itself: as known motion for the model, and met exactly afterwards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.local_poses import against_links, along_links
from ...anatomy.tree import NO_PARENT
from ...core.arrays import Bools, Floats, Ints, length
from ...core.bending import EXACT, alike_columns, correction
from ...core.constraints import Constraints, Key
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, rotate, to_quaternions
from ...models.sampling.known_motion import WAYPOINT_FRAMES, KnownMotion
from .timeline import NEAR, Timeline

STIFF_SECONDS = 0.1
SNAP_SPEED, SNAP_RATIO = 2.5, 4.0  # in hip heights a second, on top of so many times the speed beside it
PAUSE_SECONDS = 0.07


@dataclass(frozen=True, eq=False)
class Keyframes:
    """K poses of a rig's J joints, in the order of their frames.

    frames     (K,)
    rotations  (K, J, 3, 3) and
    positions  (K, J, 3) mean something only where the joint
    is_held    (K, J)
    """

    frames: Ints
    rotations: Floats
    positions: Floats
    is_held: Bools

    @classmethod
    def of_keys(cls, keys: Sequence[Key], joints: int) -> "Keyframes":
        keys = sorted(keys, key=lambda key: key.frame)
        quaternions, positions = np.tile([0.0, 0, 0, 1], (len(keys), joints, 1)), np.zeros((len(keys), joints, 3))
        is_held = np.zeros((len(keys), joints), bool)
        for number, key in enumerate(keys):
            own = number, list(key.joints or range(joints))
            quaternions[own], positions[own], is_held[own] = key.rotations, key.positions, True
        return cls(np.array([key.frame for key in keys], int), from_quaternions(quaternions), positions, is_held)

    @classmethod
    def of_motion(cls, motion: Motion, joints: Bools) -> "Keyframes":
        is_held = np.tile(joints, (len(motion), 1))
        return cls(np.arange(len(motion)), from_quaternions(motion.rotations), motion.positions, is_held)

    def with_pauses(self, unit: float, fps: float, count: int) -> "Keyframes":
        """A snap from one frame to the next is no speed to carry into a gap. So the pose beside it is held a moment."""
        both = self.is_held[1:] & self.is_held[:-1]
        speeds = (length(np.diff(self.positions, axis=0)) * both).sum(axis=1) / np.maximum(both.sum(axis=1), 1)
        speeds = np.pad(np.where(np.diff(self.frames) == 1, speeds * fps / unit, np.nan), 2, constant_values=np.nan)
        keys = dict(zip(self.frames.tolist(), range(len(self.frames)), strict=True))
        for key, frame in enumerate(self.frames.tolist()):
            for way, own, beside in ((1, speeds[key + 1], speeds[key]), (-1, speeds[key + 2], speeds[key + 3])):
                if own > SNAP_SPEED and own > SNAP_SPEED + SNAP_RATIO * np.nan_to_num(beside, nan=1.0):
                    for each in range(frame + way, frame + way * (math.ceil(PAUSE_SECONDS * fps) + 1), way):
                        if each in keys or not 0 <= each < count:
                            break
                        keys[each] = key
        frames = sorted(keys)
        order = np.array([keys[frame] for frame in frames], int)
        return Keyframes(np.array(frames, int), self.rotations[order], self.positions[order], self.is_held[order])


def sketch_of(binding: Binding, held: Keyframes, constraints: Constraints, clock: Timeline) -> KnownMotion:
    """The constraints on the rig, as poses of its body at the model's frames."""
    body, frames = binding.body, np.arange(clock.frames)
    sketch = KnownMotion.blank(body, clock.frames)
    if variation := constraints.variation:
        source = binding.to_body(variation.motion).at(frames, clock.times)
        waypoints = (frames % WAYPOINT_FRAMES == 0) | (frames == frames[-1])
        sketch = KnownMotion(source, sketch.posed, waypoints, 1 - variation.strength)
    rotations, hips, posed = sketch.motion.rotations.copy(), sketch.motion.hips.copy(), sketch.posed.copy()
    if len(held.frames):
        poses, bones, times = _on_the_body(binding, held), _held_bones(binding, held), clock.times[held.frames]
        for run in _runs(times, bones):
            own = frames[round(times[run[0]]) : round(times[run[-1]]) + 1]
            part, place = poses[run].at(own, times[run]), np.ix_(own, bones[run[0]])
            rotations[place], posed[place] = part.rotations[:, bones[run[0]]], True
            hips[own] = part.hips if bones[run[0], 0] else hips[own]
    in_place = not binding.is_fixed and (constraints.in_place or not binding.can_travel)
    placed = sketch.placed | posed[:, 0]
    return KnownMotion(body.posed(rotations, hips), posed, placed, sketch.likeness, constraints.loop, in_place)


def apply_keyframes(binding: Binding, motion: Motion, held: Keyframes, loop: bool = False) -> Motion:
    """Gives each held joint its pose against its link. So it is exactly as held wherever its links are held too.

    What the motion misses is spread between the keys. For joints that the model does not move, that is all of their
    motion, and so they are interpolated.
    """
    if not held.is_held.any():
        return motion
    links, frames = binding.links, held.frames
    turns, offsets = against_links(links, from_quaternions(motion.rotations), motion.positions)
    wanted_turns, wanted_offsets = against_links(links, held.rotations, held.positions)
    for pattern, joints in alike_columns(held.is_held):
        own, keyed = np.ix_(pattern, joints), frames[pattern]
        made = np.ix_(keyed, joints)
        misses, weights = np.zeros((len(motion), joints.sum(), 7)), np.zeros(len(motion))
        misses[keyed, :, :4] = to_quaternions(wanted_turns[own] @ inverse(turns[made]))
        misses[keyed, :, 4:], weights[keyed] = wanted_offsets[own] - offsets[made], EXACT
        if loop:
            ends = [end for end in (0, -1) if not weights[end]]
            misses[ends], weights[ends] = misses[keyed[0 if weights[0] or not weights[-1] else -1]], EXACT
        spread = correction(misses, weights, STIFF_SECONDS * motion.fps)
        spread[weights > 0] = misses[weights > 0]
        turns[:, joints] = from_quaternions(spread[..., :4]) @ turns[:, joints]
        offsets[:, joints] += spread[..., 4:]
    return along_links(binding, turns, offsets, motion.fps)


def _on_the_body(binding: Binding, held: Keyframes) -> BodyMotion:
    """A joint that is not held stays rigid with its leader, or else with the top of the body."""
    rotations, positions, rest = held.rotations.copy(), held.positions.copy(), binding.skeleton.positions
    for joint in binding.leaders:
        leader, open_ = binding.links[joint], ~held.is_held[:, joint]
        leader = binding.top if leader == NO_PARENT else leader
        positions[open_, joint] = positions[open_, leader] + rotate(
            rotations[open_, leader], rest[joint] - rest[leader]
        )
        rotations[open_, joint] = rotations[open_, leader]
    return binding.to_body(Motion(1, to_quaternions(rotations), positions))


def _held_bones(binding: Binding, held: Keyframes) -> Bools:
    """(K, B). A bone's place is known only if those between it and the hips are."""
    is_held = held.is_held | binding.core.excluded
    bones = np.stack([is_held[:, list(segment.joints)].all(axis=1) for segment in binding.core.segments], axis=1)
    bones[:, 0] = held.is_held[:, binding.core.hips]
    for bone in range(1, len(binding.body)):
        bones[:, bone] &= bones[:, binding.body.parents[bone]]
    return bones


def _runs(times: Floats, bones: Bools) -> list[np.ndarray]:
    """Keys that follow closely on each other, and hold the same bones."""
    breaks = (np.diff(times) > NEAR) | (bones[1:] != bones[:-1]).any(axis=1)
    return np.split(np.arange(len(times)), np.flatnonzero(breaks) + 1)

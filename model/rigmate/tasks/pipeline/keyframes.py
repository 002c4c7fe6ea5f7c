"""Poses that are given on the rig itself: as known motion for the model, and met exactly afterwards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.local_poses import to_local, to_world
from ...anatomy.tree import NO_PARENT
from ...cleanup.shoulder_slides import ShoulderSlides, list_sliding_arms
from ...core.arrays import Bools, Floats, Ints, length
from ...core.constraints import Constraints, Key
from ...core.curve_correction import EXACT, fit_correction, group_columns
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
    is_keyed   (K, J)
    """

    frames: Ints
    rotations: Floats
    positions: Floats
    is_keyed: Bools

    @classmethod
    def of_keys(cls, keys: Sequence[Key], joints: int) -> "Keyframes":
        keys = sorted(keys, key=lambda key: key.frame)
        quaternions, positions = np.tile([0.0, 0, 0, 1], (len(keys), joints, 1)), np.zeros((len(keys), joints, 3))
        is_keyed = np.zeros((len(keys), joints), bool)
        for number, key in enumerate(keys):
            own = number, list(key.joints or range(joints))
            quaternions[own], positions[own], is_keyed[own] = key.rotations, key.positions, True
        return cls(np.array([key.frame for key in keys], int), from_quaternions(quaternions), positions, is_keyed)

    @classmethod
    def of_motion(cls, motion: Motion, joints: Bools) -> "Keyframes":
        is_keyed = np.tile(joints, (len(motion), 1))
        return cls(np.arange(len(motion)), from_quaternions(motion.rotations), motion.positions, is_keyed)

    def pause_after_snaps(self, unit: float, fps: float, count: int) -> "Keyframes":
        """Repeats the pose beside a snap between two keys, or the model would carry the snap's speed into the gap."""
        both = self.is_keyed[1:] & self.is_keyed[:-1]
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
        return Keyframes(np.array(frames, int), self.rotations[order], self.positions[order], self.is_keyed[order])


def build_known_motion(
    binding: Binding, keyframes: Keyframes, constraints: Constraints, timeline: Timeline
) -> KnownMotion:
    """The constraints on the rig, as poses of its body at the model's frames."""
    body, frames = binding.body, np.arange(timeline.frames)
    known = KnownMotion.blank(body, timeline.frames)
    if variation := constraints.variation:
        source = binding.to_body(variation.motion).at(frames, timeline.times)
        waypoints = (frames % WAYPOINT_FRAMES == 0) | (frames == frames[-1])
        known = KnownMotion(source, known.pose_mask, waypoints, 1 - variation.strength)
    rotations = known.motion.rotations.copy()
    hips = known.motion.hips.copy()
    pose_mask = known.pose_mask.copy()
    if len(keyframes.frames):
        poses = _to_body_poses(binding, keyframes)
        for has_them, bones in group_columns(_find_keyed_bones(binding, keyframes)):
            for run in _group_into_runs(np.flatnonzero(has_them), keyframes.frames, timeline):
                times = timeline.times[keyframes.frames[run]]
                # The model's last frame may lie beyond the clip's. Left open, it would make every edit's end a gap.
                own = frames[round(times[0]) : None if times[-1] == timeline.times[-1] else round(times[-1]) + 1]
                part, place = poses[run].at(own, times), np.ix_(own, bones)
                rotations[place], pose_mask[place] = part.rotations[:, bones], True
                hips[own] = part.hips if bones[0] else hips[own]
    in_place = not binding.is_fixed and (constraints.in_place or not binding.can_travel)
    root_mask = known.root_mask | pose_mask[:, 0]
    return KnownMotion(
        body.forward_kinematics(rotations, hips), pose_mask, root_mask, known.likeness, constraints.loop, in_place
    )


def find_given_slides(binding: Binding, keyframes: Keyframes, constraints: Constraints, count: int) -> ShoulderSlides:
    """Those that a variation's source has, or the keys. The model's body is rigid, and would lose them."""
    slides, variation = ShoulderSlides(), constraints.variation
    if not list_sliding_arms(binding):
        return slides
    sources = [Keyframes.of_motion(variation.motion, np.ones(len(binding.links), bool))] if variation else []
    for each in (*sources, keyframes):
        if len(each.frames):
            slides.take_from(
                binding, _to_body_poses(binding, each), each.frames, each.is_keyed, count, constraints.loop
            )
    return slides


def apply_keyframes(binding: Binding, motion: Motion, keyframes: Keyframes, loop: bool = False) -> Motion:
    """Gives each keyed joint its local pose. So its world pose is exact wherever the joints above it are keyed too.

    What the motion misses is spread between the keys. For joints that the model does not move, that is all of their
    motion, and so they are interpolated.
    """
    if not keyframes.is_keyed.any():
        return motion
    links, frames = binding.links, keyframes.frames
    turns, offsets = to_local(links, from_quaternions(motion.rotations), motion.positions)
    wanted_turns, wanted_offsets = to_local(links, keyframes.rotations, keyframes.positions)
    for pattern, joints in group_columns(keyframes.is_keyed):
        own, keyed = np.ix_(pattern, joints), frames[pattern]
        made = np.ix_(keyed, joints)
        misses, weights = np.zeros((len(motion), joints.sum(), 7)), np.zeros(len(motion))
        misses[keyed, :, :4] = to_quaternions(wanted_turns[own] @ inverse(turns[made]))
        misses[keyed, :, 4:], weights[keyed] = wanted_offsets[own] - offsets[made], EXACT
        if loop:
            ends = [end for end in (0, -1) if not weights[end]]
            misses[ends], weights[ends] = misses[keyed[0 if weights[0] or not weights[-1] else -1]], EXACT
        spread = fit_correction(misses, weights, STIFF_SECONDS * motion.fps)
        spread[weights > 0] = misses[weights > 0]
        turns[:, joints] = from_quaternions(spread[..., :4]) @ turns[:, joints]
        offsets[:, joints] += spread[..., 4:]
    return to_world(binding, turns, offsets, motion.fps)


def _to_body_poses(binding: Binding, keyframes: Keyframes) -> BodyMotion:
    """A joint that is not keyed stays rigid with its leader, or else with the top of the body."""
    rotations, positions, rest = keyframes.rotations.copy(), keyframes.positions.copy(), binding.skeleton.positions
    for joint in binding.leaders:
        leader, open_ = binding.links[joint], ~keyframes.is_keyed[:, joint]
        leader = binding.top if leader == NO_PARENT else leader
        positions[open_, joint] = positions[open_, leader] + rotate(
            rotations[open_, leader], rest[joint] - rest[leader]
        )
        rotations[open_, joint] = rotations[open_, leader]
    return binding.to_body(Motion(1, to_quaternions(rotations), positions))


def _find_keyed_bones(binding: Binding, keyframes: Keyframes) -> Bools:
    """(K, B). A bone's place is known only if those between it and the hips are."""
    is_keyed = keyframes.is_keyed | binding.core.excluded
    bones = np.stack([is_keyed[:, list(segment.joints)].all(axis=1) for segment in binding.core.segments], axis=1)
    bones[:, 0] = keyframes.is_keyed[:, binding.core.hips]
    for bone in range(1, len(binding.body)):
        bones[:, bone] &= bones[:, binding.body.parents[bone]]
    return bones


def _group_into_runs(keys: Ints, frames: Ints, timeline: Timeline) -> list[Ints]:
    """Those of the keys that follow closely on each other, in the model's frames or in the clip's."""
    breaks = (np.diff(timeline.times[frames[keys]]) > NEAR) & (np.diff(frames[keys]) > 1)
    return np.split(keys, np.flatnonzero(breaks) + 1)

"""Turns poses of a rig into a sketch of its body, at the model's frames."""

from dataclasses import replace

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import BodyMotion
from ..anatomy.tree import NO_PARENT
from ..core.arrays import Bools, Floats
from ..core.constraints import Variation
from ..core.motion import Motion
from ..core.rotations import rotate, to_quaternions
from ..models.sketch import WAYPOINT_FRAMES, Sketch
from .clock import NEAR, Clock
from .held import Held


def sketch_of(binding: Binding, held: Held, variation: Variation | None, clock: Clock) -> Sketch:
    body, frames = binding.body, np.arange(clock.frames)
    sketch = Sketch.blank(body, clock.frames)
    if variation:
        source = binding.to_body(variation.motion).at(frames, clock.times)
        waypoints = (frames % WAYPOINT_FRAMES == 0) | (frames == frames[-1])
        sketch = Sketch(source, sketch.posed, waypoints, 1 - variation.strength)
    rotations, hips, posed = sketch.motion.rotations.copy(), sketch.motion.hips.copy(), sketch.posed.copy()
    if len(held.frames):
        poses, bones, times = _on_the_body(binding, held), _held_bones(binding, held), clock.times[held.frames]
        for run in _runs(times, bones):
            own = frames[round(times[run[0]]) : round(times[run[-1]]) + 1]
            part, place = poses[run].at(own, times[run]), np.ix_(own, bones[run[0]])
            rotations[place], posed[place] = part.rotations[:, bones[run[0]]], True
            hips[own] = part.hips if bones[run[0], 0] else hips[own]
    return replace(sketch, motion=body.posed(rotations, hips), posed=posed, placed=sketch.placed | posed[:, 0])


def _on_the_body(binding: Binding, held: Held) -> BodyMotion:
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


def _held_bones(binding: Binding, held: Held) -> Bools:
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

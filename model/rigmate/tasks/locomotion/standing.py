"""The clips of a set that start or end at rest: the idle, and those that meet its first pose."""

from dataclasses import replace

import numpy as np

from ...anatomy.body import Body, BodyMotion, Plan
from ...cleanup.contacts import detect_planted_steps
from ...core.arrays import HORIZONTAL, Floats, find_runs, length
from ...core.rotations import about_y, rotate
from ...models.features import Trajectory, heading_of
from .gaits import Gait
from .planting import Footwork, plant, rest_on_feet
from .postures import meet_poses, take_posture
from .sampling import SetSampler
from .strides import close_lap
from .transitions import Draft, draft_start, draft_stop, draft_turn, widen_turn

IDLE_SECONDS, JUMP_SECONDS, TURN_SECONDS = 3.0, 2.2, 2.2
QUIET, QUIET_SECONDS = 0.12, 0.15  # of the greatest speed, below which a clip only waits; and how much of that is kept
SHORTEST_STEP = 0.1  # seconds; a foot that is up for less has not stepped, and one that is down for less has not landed
NEAREST = 0.6  # that two shins may come, as a share of their distance at rest
ON_THE_SPOT, NEAR_TURN = 0.6, np.radians(20)


def make_idle(sampler: SetSampler, walk: Gait) -> Draft:
    """Held as the walk is."""
    body, fps = walk.stride.body, walk.stride.fps
    motion = sampler.keep(sampler.generate("stands idle", IDLE_SECONDS, fps, loop=True))
    shares = np.linspace(0, 1, len(motion))[:, None]
    motion = close_lap(body, motion.translate(shares * (motion.hips[0] - motion.hips[-1])))
    motion = take_posture(body, motion.translate(-motion.hips.mean(axis=0) * HORIZONTAL), walk.posture, 1.0)
    footwork = Footwork(np.tile(walk.stride.duties > 0, (len(motion) - 1, 1)), fps, loop=True)
    return Draft(plant(sampler.collider, motion, footwork), footwork, _stay(np.zeros(len(motion))))


def make_start(sampler: SetSampler, idle: BodyMotion, walk: Gait) -> Draft:
    return _follow(sampler, draft_start(idle, walk.stride), "starts walking")


def make_stop(sampler: SetSampler, idle: BodyMotion, walk: Gait) -> Draft:
    return _follow(sampler, draft_stop(idle, walk.stride), "stops walking")


def make_turn(sampler: SetSampler, idle: BodyMotion, walk: Gait, degrees: float) -> Draft:
    """The model has seen only people turn on the spot. For other bodies, it is shown the walk's steps."""
    prompt, fps, angle = f"turns {'left' if degrees > 0 else 'right'}", walk.stride.fps, np.radians(degrees)
    if walk.stride.body.plan == Plan.HUMANOID:
        sampled = sampler.generate(prompt, TURN_SECONDS, fps, turn=degrees)
        motion, footwork = _cut_out(sampler, sampled.motion, fps)
        heading = heading_of(motion.rotations[:, 0])
        heading -= heading[0]
        is_on_the_spot = length((motion.hips - motion.hips[0]) * HORIZONTAL).max() < ON_THE_SPOT
        is_stepped = footwork.planted.any(axis=1).all() and not footwork.planted.all(axis=0).any()
        if is_on_the_spot and is_stepped and abs(heading[-1] - angle) < NEAR_TURN:
            motion = meet_poses(walk.stride.body, motion, idle, idle.rotate(about_y(angle)))
            motion = plant(sampler.collider, motion, footwork)
            if _keeps_shins_apart(walk.stride.body, motion):  # an actor's slim legs pass closer than a character's can
                sampler.keep(sampled)
                return Draft(motion, footwork, _stay(heading * angle / heading[-1]))
    return _follow(sampler, widen_turn(sampler.collider, draft_turn(idle, walk.stride, degrees)), prompt)


def make_jump(sampler: SetSampler, idle: BodyMotion, fps: float) -> Draft:
    motion, footwork = _cut_out(sampler, sampler.keep(sampler.generate("jumps", JUMP_SECONDS, fps)), fps)
    motion = meet_poses(sampler.binding.body, motion, idle, idle)
    return Draft(plant(sampler.collider, motion, footwork), footwork, _stay(np.zeros(len(motion))))


def _follow(sampler: SetSampler, draft: Draft, prompt: str) -> Draft:
    example = plant(sampler.collider, rest_on_feet(sampler.collider, draft.motion, draft.footwork), draft.footwork)
    made = sampler.follow(example, draft.footwork, prompt)
    return replace(draft, motion=plant(sampler.collider, made, draft.footwork))


def _cut_out(sampler: SetSampler, motion: BodyMotion, fps: float) -> tuple[BodyMotion, Footwork]:
    """Without the waiting at its ends, since a game's clip has to answer at once."""
    planted = detect_planted_steps(sampler.collider, motion, None, fps)
    for flags in planted.T:
        for start, stop in find_runs(flags):
            flags[start:stop] = stop - start >= SHORTEST_STEP * fps or start == 0 or stop == len(flags)
        for start, stop in find_runs(~flags):
            flags[start:stop] = stop - start < SHORTEST_STEP * fps
    speeds, kept = length(np.diff(motion.tips, axis=0)).mean(axis=1), round(QUIET_SECONDS * fps)
    is_active = (speeds >= QUIET * speeds.max()) | (planted != planted[0]).any(axis=1)
    first, last = np.flatnonzero(is_active)[[0, -1]]
    start, stop = max(0, first - kept), min(len(planted), last + 2 * kept)
    return motion[start : stop + 1], Footwork(planted[start:stop], fps, loop=False)


def _keeps_shins_apart(body: Body, motion: BodyMotion) -> bool:
    shins, shares = body.ankles[:2], np.linspace(0, 1, 5)[:, None, None, None]
    points = motion.tips[:, shins] - shares * rotate(motion.rotations[:, shins], body.vectors[shins])
    gap = length(points[:, None, :, 0] - points[None, :, :, 1]).min()
    return bool(gap > NEAREST * length(body.tips[shins[0]] - body.tips[shins[1]]))


def _stay(heading: Floats) -> Trajectory:
    return Trajectory(np.zeros((len(heading), 3)), heading)

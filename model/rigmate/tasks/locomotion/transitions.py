"""Fits the walk's steps to a start, a stop or a turn on the spot, as examples for the model to follow."""

from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.body import BodyMotion
from ...anatomy.leg_ik import place_ankles
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, Floats, accumulate_steps, length, smoothstep
from ...core.rotations import about_y, rotate
from ...models.features import Trajectory
from .directions import find_spread, pose_in_place
from .planting import Footwork, plant
from .postures import blend
from .strides import AHEAD, Stride

LEAN_SECONDS, SETTLE_SECONDS = 0.15, 0.35  # before the first step, and after the last
WIDEST_TURN = np.radians(90)  # in one stride
LONGEST_STEP = 0.75  # of a leg's length, in a turn
TOGETHER = 0.25  # of a stride
TURNING_SIZE = 0.65  # of the walk's movement
TURN_SECONDS, STRIDE_SECONDS = 2.0, (0.45, 0.8)  # that all of a turn's strides should take, and that one may


@dataclass(frozen=True, eq=False)
class Draft:
    """A clip on the body, before it is finished and put on the rig."""

    motion: BodyMotion
    footwork: Footwork
    path: Trajectory


def draft_start(idle: BodyMotion, walk: Stride) -> Draft:
    """From the idle's pose to the walk's first, in one step of each foot."""
    lifts = _list_lifts(walk, -1, 3)
    lands = lifts + 1 - walk.duties
    steps = (lands > -1 + 1e-6) & (walk.duties > 0)
    first = int(np.floor(lifts[steps].min() * walk.frames - LEAN_SECONDS * walk.fps))
    phases = np.arange(first, 1) / walk.frames
    pace = smoothstep(np.linspace(0, 1, len(phases)))
    return _draft_straight(idle, walk, phases, pace, np.where(steps, lifts, np.inf))


def draft_stop(idle: BodyMotion, walk: Stride) -> Draft:
    """From the walk's first pose to the idle's."""
    lifts = _list_lifts(walk, 0, 3)
    steps = (lifts < 1 - 1e-6) & (walk.duties > 0)
    last = (lifts + 1 - walk.duties)[steps].max()
    phases = np.arange(round(last * walk.frames + SETTLE_SECONDS * walk.fps) + 1) / walk.frames
    pace = smoothstep(1 - phases / ((last + phases[-1]) / 2))
    return _draft_straight(idle, walk, phases, pace, np.where(steps, lifts, np.inf))


def draft_turn(idle: BodyMotion, walk: Stride, degrees: float) -> Draft:
    """About the middle of its feet. The foremost foot on that side leads."""
    body, angle = walk.body, np.radians(degrees)
    feet = idle.tips[0, body.ankles] * HORIZONTAL
    widest = min(WIDEST_TURN, (LONGEST_STEP * body.leg_spans / (length(feet - feet.mean(axis=0)) + 1e-9)).min())
    count = max(1, int(np.ceil(abs(angle) / widest - 0.2)))
    frames = min(walk.frames, round(np.clip(TURN_SECONDS / count, *STRIDE_SECONDS) * walk.fps))
    walk = walk.resample(np.linspace(0, 1, frames + 1), walk.distance, walk.fps)
    built = body.tips[body.ankles]
    leader = np.where(walk.duties > 0, 9 * np.sign(built[:, 0] * angle) + built[:, 2], -np.inf).argmax()
    leaves = walk.landings + walk.duties
    # A foot that lifts just before the leader steps with it. Left for last, it would be crossed by its twin.
    leads = (leaves[leader] - leaves) % 1
    begin = leaves[leader] - leads[leads < TOGETHER].max()
    lifts = _list_lifts(walk, begin, count + 2)
    steps = (lifts > begin - 1e-6) & (lifts < begin + count - 1e-6) & (walk.duties > 0)
    end = (lifts + 1 - walk.duties)[steps].max()
    lean, settle = (round(seconds * walk.fps) for seconds in (LEAN_SECONDS, SETTLE_SECONDS))
    phases = np.arange(round(begin * walk.frames) - lean, round(end * walk.frames) + settle + 1) / walk.frames
    footwork = _schedule(walk, phases, np.where(steps, lifts, np.inf))

    since = np.arange(len(phases))
    rates = smoothstep(np.minimum(since / (2 * lean), (since[::-1] - settle / 2) / (1.5 * settle)))
    heading = angle * accumulate_steps(rates[1:]) / rates[1:].sum()
    path = Trajectory(feet.mean(axis=0) - rotate(about_y(heading), feet.mean(axis=0)), heading)
    poses = blend(body, idle, pose_in_place(walk, phases, np.zeros(1), TURNING_SIZE), rates[:, None])
    motion = path.to_world(poses)
    # A planted leg does not turn with the body.
    twists = footwork.cancel(np.tile(np.diff(heading)[:, None, None], (1, len(body.legs), 1)))[..., 0]
    rotations = motion.rotations.copy()
    for number, leg in enumerate(body.legs):
        for bones, share in ((leg.upper, 0.6), (leg.foot, 1.0)):
            rotations[:, bones] = about_y(share * twists[:, [number]]) @ rotations[:, bones]
    return Draft(body.forward_kinematics(rotations, motion.hips), footwork, path)


def widen_turn(collider: Collider, draft: Draft) -> Draft:
    """The ends of a long body go sideways as it turns, and their feet must not cross."""
    body, path, footwork = collider.body, draft.path, draft.footwork
    spread = find_spread(body, path.to_heading_frame(plant(collider, draft.motion, footwork)))
    shifts = rotate(about_y(path.heading)[:, None], spread) * footwork.fade(SETTLE_SECONDS)[:, None, None]
    return replace(draft, motion=place_ankles(body, draft.motion, draft.motion.tips[:, body.ankles] + shifts))


def _list_lifts(walk: Stride, start: float, laps: int) -> Floats:
    """(laps, legs): the phases at which the feet leave the floor, from the lap before that phase."""
    return start + (walk.landings + walk.duties - start + 1e-6) % 1 - 1e-6 + np.arange(-1, laps - 1)[:, None]


def _schedule(walk: Stride, phases: Floats, lifts: Floats) -> Footwork:
    """The feet are down, but for the steps that begin at those phases."""
    since = (phases[1:] + phases[:-1])[:, None, None] / 2 - lifts
    is_up = ((since > 0) & (since < 1 - walk.duties)).any(axis=1)
    return Footwork(~is_up & (walk.duties > 0), walk.fps, loop=False)


def _draft_straight(idle: BodyMotion, walk: Stride, phases: Floats, pace: Floats, lifts: Floats) -> Draft:
    """`pace` is the share of the walk's speed. The feet lift sooner than the body gets going."""
    stir = pace * (2 - pace)
    poses = blend(walk.body, idle, pose_in_place(walk, phases, pace / np.maximum(stir, 1e-9), 1), stir[:, None])
    gone = accumulate_steps((pace[1:] + pace[:-1]) / 2) * walk.distance / walk.frames
    path = Trajectory(gone[:, None] * AHEAD, np.zeros(len(phases)))
    return Draft(path.to_world(poses), _schedule(walk, phases, lifts), path)

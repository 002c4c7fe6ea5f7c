"""Two keys that are far apart in time, and differ in place, facing or posture, as an animator first blocks a shot."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

import rigmate
from rigmate.core.arrays import HORIZONTAL, Floats, length
from rigmate.core.rotations import about_y, from_quaternions, to_quaternions

from .ground import Footing, Profile
from .rigs import FPS, HeldOutRig, headings, summarise

LEVEL = Profile("level", [-30, 30], [0, 0])
UNDER_WAY = 0.5  # hip heights a second
STANDS, WALKS, SITS = "stands idle", "walks", "sits down"


@dataclass(frozen=True)
class Blocking:
    """Each key is the last pose of a take. The second is so many hip heights to the left and ahead, and turned."""

    name: str
    seconds: float
    first: str
    last: str
    left: float
    ahead: float
    degrees: float


BLOCKINGS = [
    Blocking("straight on", 3, STANDS, STANDS, 0, 3, 0),
    Blocking("in stride", 2, WALKS, WALKS, 0, 2.6, 0),
    Blocking("round a corner", 3, WALKS, WALKS, 2.4, 2.4, 90),
    Blocking("off to the right", 3.5, STANDS, STANDS, -3, 0, -90),
    Blocking("back the way it came", 4, STANDS, STANDS, 0.3, -3, 175),
    Blocking("a turn on the spot", 2, STANDS, STANDS, 0, 0, 150),
    Blocking("sitting down", 2.5, STANDS, SITS, 0, -0.4, 0),
    Blocking("over to a chair", 6, STANDS, SITS, 0.5, 3, 170),
    Blocking("up and away", 4, SITS, WALKS, -1, 3, -20),
]


def measure_blocking(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    found, crabbing = [], []
    for rig, seed in product(rigs, seeds):
        generate = partial(rigmate.generate, model, rig.skeleton, seed=seed)
        takes = {prompt: generate(prompt, seconds=3).motion for prompt in (STANDS, WALKS, SITS)}
        for each in BLOCKINGS:
            place = rig.unit * np.array([each.left, 0, each.ahead])
            keys = [
                key_last_pose(rig, takes[each.first], 0, 0 * place, 0),
                key_last_pose(rig, takes[each.last], round(each.seconds * FPS), place, each.degrees),
            ]
            take = generate(seconds=each.seconds, keys=keys)
            found.append(Footing.of(rig, LEVEL, take.motion))
            crabbing.append(_measure_crabbing(rig, take.motion))
            if verbose:
                print(f"{rig.name}, {each.name}: {found[-1]}, crabbing {crabbing[-1]:.2f}", *take.warnings)
    summarise("frames without a still foot", [each.skate for each in found], 0.05)
    summarise("acceleration of a foot, a take's worst", [each.jolt for each in found], 0.15)
    summarise("frames in which it travels over 45° off its facing", crabbing, 0.15)


def key_last_pose(rig: HeldOutRig, motion: rigmate.Motion, frame: int, place: Floats, degrees: float) -> rigmate.Key:
    turn, positions = about_y(np.radians(degrees)), motion.positions[-1] - motion.positions[-1, rig.hips] * HORIZONTAL
    return rigmate.Key(frame, to_quaternions(turn @ from_quaternions(motion.rotations[-1])), positions @ turn.T + place)


def _measure_crabbing(rig: HeldOutRig, motion: rigmate.Motion) -> float:
    steps = np.gradient(motion.positions[:, rig.hips], axis=0) * HORIZONTAL * FPS / rig.unit
    angles = np.arctan2(steps[:, 0], steps[:, 2]) - headings(motion, rig.hips)
    return float(((np.cos(angles) < np.cos(np.pi / 4)) & (length(steps) > UNDER_WAY)).mean())

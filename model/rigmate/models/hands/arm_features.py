"""What the network sees of an arm's motion. A right arm is mirrored, so that one network serves both."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ...anatomy.body import MIRROR, Body, BodyMotion, Part
from ...core.arrays import Floats, length, unit

Arm = tuple[int, int]  # side and rank

RATE = 15.0  # samples a second
NEARBY, LONG = 23, 45  # samples: around each one, and before and after it
# The channels of `measure_arms`: first the arm's own, then the other arm's, then the body's.
SPEED, DEPTH, LIFT, REACH = range(PEAKED := 4)
OWN, SHARED = 20, 5
CHANNELS = 2 * OWN + SHARED
SIZE = 3 * CHANNELS + 3 * PEAKED  # with `add_context`
QUICK = 4.0  # arm lengths a second


def choose_samples(frames: int, fps: float) -> Floats:
    """Fractional frames from the first to the last, about `RATE` a second."""
    return np.linspace(0, frames - 1, max(1, round((frames - 1) / fps * RATE)) + 1)


def measure_arms(body: Body, motion: BodyMotion, samples: Floats, arms: Sequence[Arm]) -> Floats:
    """(arms, samples, CHANNELS), in arm lengths and mostly in the chest's axes. Place and facing have no say."""
    before, share = samples.astype(int), (samples % 1)[:, None, None]
    tips = (1 - share) * motion.tips[before] + share * motion.tips[np.minimum(before + 1, len(motion) - 1)]
    poses = BodyMotion(motion.rotations[samples.round().astype(int)], tips)
    pairs = [(arm, other if body.bones_of(Part.ARM, *(other := (-arm[0], arm[1]))) else arm) for arm in arms]
    own = {arm: _measure_arm(body, poses, arm) for arm in {arm for pair in pairs for arm in pair}}

    shared = np.zeros((len(samples), SHARED - 1))
    if body.legs:  # against the hips, so that a run in place is a run
        ankles = tips[:, body.ankles] - tips[:, :1]
        shared[:, 0] = np.tanh(length(_differentiate(ankles)).mean(axis=1) / QUICK)
        shared[:, 1], shared[:, 2] = ankles[..., 1].min(axis=1), ankles[..., 1].max(axis=1)
    shared[:, 3] = poses.rotations[:, 0, 1, 1]
    rows = []
    for arm, other in pairs:
        (ours, wrist), (theirs, other_wrist) = own[arm], own[other]
        rows.append(np.column_stack([ours, theirs, shared, length(wrist - other_wrist)]))
    return np.stack(rows).clip(-3, 3).astype(np.float32)


def add_context(tracks: Floats, loop: bool) -> Floats:
    """To (arms, samples, SIZE). The peaks before and after tell a throw's wind-up from its follow-through."""
    mode = "wrap" if loop else "reflect"
    mean, square = (uniform_filter1d(each, NEARBY, axis=1, mode=mode) for each in (tracks, tracks**2))
    before, after = (
        maximum_filter1d(tracks[..., :PEAKED], LONG, axis=1, mode="wrap" if loop else "nearest", origin=origin)
        for origin in (LONG // 2, -(LONG // 2))
    )
    spread = 2 * np.sqrt(np.maximum(square - mean**2, 0))
    return np.concatenate([tracks, mean, spread, before, after, np.tanh(30 * (before - after))], axis=-1)


def _measure_arm(body: Body, poses: BodyMotion, arm: Arm) -> tuple[Floats, Floats]:
    """(samples, OWN), and the wrist's place."""
    bones, tips = list(body.bones_of(Part.ARM, *arm)), poses.tips
    first, hand = bones[0], (body.bones_of(Part.HAND, *arm) or bones)[-1]
    chest = body.parents[(body.bones_of(Part.COLLAR, *arm) or bones)[0]]
    size, wrist = length(body.vectors[bones]).sum() + 1e-9, tips[:, bones[-1]]
    upper, head = poses.rotations[:, first] @ body.vectors[first], (body.bones_of(Part.HEAD) or (chest,))[-1]
    vectors = [
        (wrist - tips[:, first] + upper) / size,
        unit(upper),
        poses.rotations[:, hand] @ unit(body.vectors[hand]),
        poses.rotations[:, hand, :, 2],
    ]
    local = np.stack(vectors, axis=1) @ poses.rotations[:, chest] * (MIRROR if arm[0] < 0 else 1)
    reach, velocity = local[:, 0], _differentiate(local[:, 0]) / QUICK
    lowest = tips[:, body.ankles or [0], 1].min(axis=1)
    summary = [np.tanh(length(velocity) / 2) * 2, lowest - wrist[:, 1] + 1, 1 + reach[:, 1], length(reach)]
    to_head = length(tips[:, head] - wrist) / size
    return np.column_stack([*summary, local.reshape(len(tips), -1), np.tanh(velocity), to_head]), wrist / size


def _differentiate(places: Floats) -> Floats:
    steps = np.diff(places, axis=0) * RATE
    return np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:]])

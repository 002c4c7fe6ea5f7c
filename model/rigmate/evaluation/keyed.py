"""How much nearer the truth a model comes, given some of a clip, than the plain way of filling in the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from ..anatomy.body import Body, BodyMotion, Part
from ..core.arrays import Floats, length
from ..core.rotations import inverse
from ..models import features
from ..models.keys import Keys
from ..models.sampling import Sampler

FRAMES = 42
CONTEXT = 10
TEMPERATURE = 0.3  # the likeliest way through the keys is wanted, not a surprising one


@dataclass(frozen=True)
class Gap:
    """`keyed` frames are given; `start` and `stop` are the keys on both sides of the gap that is measured."""

    keyed: list[int]
    start: int
    stop: int
    has_path: bool = True


def _after_context(frames: int) -> Gap:
    return Gap([*range(CONTEXT), CONTEXT + frames], CONTEXT - 1, CONTEXT + frames)


GAPS = {
    **{f"{frames}-frame gap": _after_context(frames) for frames in (5, 15, 30)},
    "two bare keys, 30 frames": Gap([0, 31], 0, 31),
    "loop ends, travel free": Gap([*range(CONTEXT), *range(32, FRAMES)], CONTEXT - 1, 32, has_path=False),
}
SOME_BONES, PATH_ALONE = "legs, given all other bones", "path, given the path"


def keyed_errors(sampler: Sampler, window: Floats) -> dict[str, tuple[float, float]]:
    """For each kind of key: the model's mean position error, and the plain way's."""
    body, frames = sampler.body, np.arange(FRAMES)
    legs = [bone for chain in body.chains if chain.part in (Part.LEG, Part.FOOT) for bone in chain.bones]
    masks = [(np.isin(frames, gap.keyed)[:, None] & np.ones(len(body), bool), gap.has_path) for gap in GAPS.values()]
    keys = [Keys.taken_from(window, poses, poses[:, 0] & has_path) for poses, has_path in masks]
    everywhere, nowhere = np.ones(FRAMES, bool), np.zeros((FRAMES, len(body)), bool)
    keys += [
        Keys.taken_from(window, poses, everywhere) for poses in (~nowhere & ~np.isin(range(len(body)), legs), nowhere)
    ]
    keys.append(Keys.taken_from(window, nowhere, ~everywhere))
    *filled, with_bones, with_path, unkeyed = sampler.windows(keys, temperature=TEMPERATURE)

    errors = {
        name: _gap_errors(body, window, made, gap) for (name, gap), made in zip(GAPS.items(), filled, strict=True)
    }
    # For these two, the plain way is the same model without the keys.
    if legs:
        truth, *made = (features.decode_poses(body, each).tips[:, legs] for each in (window, with_bones, unkeyed))
        errors[SOME_BONES] = _distance(made[0], truth), _distance(made[1], truth)
    truth, *made = (features.Trajectory.of(each).ground for each in (window, with_path, unkeyed))
    return errors | {PATH_ALONE: (_distance(made[0], truth), _distance(made[1], truth))}


def _gap_errors(body: Body, window: Floats, made: Floats, gap: Gap) -> tuple[float, float]:
    span = slice(gap.start, gap.stop + 1)
    truth, filled = (features.decode(body, each[span]) for each in (window, made))
    shares = np.linspace(0, 1, len(truth))[:, None, None]
    # What the model misses the keys by is spread over the gap, so that both ways meet them exactly.
    misses = (truth.tips - filled.tips)[[0, -1]]
    met = filled.tips + misses[0] + shares * (misses[1] - misses[0])
    return _distance(met[1:-1], truth.tips[1:-1]), _distance(_interpolated(body, truth).tips[1:-1], truth.tips[1:-1])


def _interpolated(body: Body, motion: BodyMotion) -> BodyMotion:
    """From its first pose to its last: the hips in a straight line, and each joint by slerp."""
    shares, ends = np.linspace(0, 1, len(motion)), motion.rotations[[0, -1]]
    rotations = np.empty_like(motion.rotations)
    for bone, parent in enumerate(body.parents):
        local = inverse(ends[:, parent]) @ ends[:, bone] if bone else ends[:, bone]
        turns = Slerp([0, 1], Rotation.from_matrix(local))(shares).as_matrix()
        rotations[:, bone] = rotations[:, parent] @ turns if bone else turns
    return body.posed(rotations, motion.hips[0] + shares[:, None] * (motion.hips[-1] - motion.hips[0]))


def _distance(points: Floats, others: Floats) -> float:
    return float(length(points - others).mean())

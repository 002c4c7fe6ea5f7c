"""A model's error when it fills in the rest of a partly keyed clip, beside that of a baseline."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from ..anatomy.body import Body, BodyMotion, Part
from ..cleanup.collider import Collider
from ..cleanup.contacts import measure_skating
from ..core.arrays import Bools, Floats, length, unit
from ..core.rotations import inverse
from ..models.base import Model
from ..models.sampling.known_motion import KnownMotion
from ..tasks.pipeline.synthesis import Synthesizer
from ..tasks.pipeline.timeline import Timeline

FRAMES = 42
WALKING = 0.5  # hip heights in a gap
GAPS = {"5-frame gap": (10, 5), "15-frame gap": (10, 15), "30-frame gap": (10, 30), "two bare keys, 30 frames": (1, 30)}


def measure_errors(model: Model, body: Body, truth: BodyMotion, seed: int) -> Iterator[tuple[str, float, float]]:
    """For each kind of key: the model's mean position error, and the baseline's. There is no prompt."""
    for name, (context, frames) in GAPS.items():
        pose_mask = np.ones((context + frames + 1, len(body)), bool)
        pose_mask[context:-1] = False
        real = truth[context - 1 : len(pose_mask)]
        filled = fill_in(model, body, truth, pose_mask, seed)
        made, plain = filled[context - 1 :], interpolate(body, real)
        yield name, _distance(made.tips[1:-1], real.tips[1:-1]), _distance(plain.tips[1:-1], real.tips[1:-1])
        if body.legs and frames == 30 and context > 1:
            yield (
                "foot skating in that gap",
                measure_skating(Collider.of_body(body), made, model.fps),
                measure_skating(Collider.of_body(body), plain, model.fps),
            )
            if length(real.hips[-1] - real.hips[0]) > WALKING:
                yield "step length, beside the clip's", _step_length(body, made), _step_length(body, real)
        if frames == 30 and context > 1:
            yield (
                "acceleration at keys, likewise",
                _acceleration(filled, context),
                _acceleration(truth[: len(filled)], context),
            )

    is_leg = np.isin(range(len(body)), [b for c in body.chains if c.part in (Part.LEG, Part.FOOT) for b in c.bones])
    if is_leg.any():  # the baseline is the same model, given the hips alone
        masks = (np.tile(given, (FRAMES, 1)) for given in (~is_leg, np.arange(len(body)) == 0))
        with_all, with_hips = (
            _distance(fill_in(model, body, truth, pose_mask, seed).tips[:, is_leg], truth.tips[:, is_leg])
            for pose_mask in masks
        )
        yield "legs, given all other bones", with_all, with_hips


def fill_in(model: Model, body: Body, truth: BodyMotion, pose_mask: Bools, seed: int) -> BodyMotion:
    """As many frames as the mask has."""
    conditions, timeline = [model.encode_prompt("", body)], Timeline.plain(len(pose_mask), model.fps)
    synthesizer = Synthesizer(model, Collider.of_body(body), conditions, timeline, seed)
    return synthesizer.synthesize(KnownMotion(truth[: len(pose_mask)], pose_mask, pose_mask[:, 0])).motion


def interpolate(body: Body, motion: BodyMotion) -> BodyMotion:
    """From its first pose to its last: the hips in a straight line, and each joint by slerp."""
    shares, ends = np.linspace(0, 1, len(motion)), motion.rotations[[0, -1]]
    rotations = np.empty_like(motion.rotations)
    for bone, parent in enumerate(body.parents):
        local = inverse(ends[:, parent]) @ ends[:, bone] if bone else ends[:, bone]
        turns = Slerp([0, 1], Rotation.from_matrix(local))(shares).as_matrix()
        rotations[:, bone] = rotations[:, parent] @ turns if bone else turns
    return body.forward_kinematics(rotations, motion.hips[0] + shares[:, None] * (motion.hips[-1] - motion.hips[0]))


def _step_length(body: Body, motion: BodyMotion) -> float:
    """The farthest that the hind feet part along the way, clear of the keys."""
    left, right = (motion.tips[4:-4, ankle] for ankle in body.ankles[:2])
    return float(np.abs((left - right) @ unit(motion.hips[-1] - motion.hips[0])).max())


def _acceleration(motion: BodyMotion, context: int) -> float:
    """The bones' mean, as the motion leaves the last key before the gap and comes to the one after it."""
    return float(length(np.diff(motion.tips, 2, axis=0))[[context - 2, context - 1, -1]].mean())


def _distance(points: Floats, others: Floats) -> float:
    return float(length(points - others).mean())

"""How much nearer the truth a model comes, given some of a clip, than the plain way of filling in the rest."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from ..anatomy.body import Body, BodyMotion, Part
from ..cleanup.contacts import skating
from ..cleanup.outline import Outline
from ..core.arrays import Bools, Floats, length
from ..core.rotations import inverse
from ..models.base import Model
from ..models.sampling.known_motion import KnownMotion
from ..tasks.pipeline.synthesis import Composer
from ..tasks.pipeline.timeline import Timeline

FRAMES = 42
GAPS = {"5-frame gap": (10, 5), "15-frame gap": (10, 15), "30-frame gap": (10, 30), "two bare keys, 30 frames": (1, 30)}


def keyed_errors(model: Model, body: Body, truth: BodyMotion, seed: int) -> Iterator[tuple[str, float, float]]:
    """For each kind of key: the model's mean position error, and the plain way's. There is no prompt."""

    def filled(posed: Bools) -> BodyMotion:
        composer = Composer(
            model, Outline.of_body(body), [model.read("", body)], Timeline.plain(len(posed), model.fps), seed
        )
        return composer.compose(KnownMotion(truth[: len(posed)], posed, posed[:, 0])).motion

    for name, (context, frames) in GAPS.items():
        posed = np.ones((context + frames + 1, len(body)), bool)
        posed[context:-1] = False
        real = truth[context - 1 : len(posed)]
        made, plain = filled(posed)[context - 1 :], _interpolated(body, real)
        yield name, _distance(made.tips[1:-1], real.tips[1:-1]), _distance(plain.tips[1:-1], real.tips[1:-1])
        if body.legs and frames == 30 and context > 1:
            yield (
                "foot skating in that gap",
                skating(Outline.of_body(body), made, model.fps),
                skating(Outline.of_body(body), plain, model.fps),
            )

    is_leg = np.isin(range(len(body)), [b for c in body.chains if c.part in (Part.LEG, Part.FOOT) for b in c.bones])
    if is_leg.any():  # the plain way is the same model, given the hips alone
        masks = (np.tile(given, (FRAMES, 1)) for given in (~is_leg, np.arange(len(body)) == 0))
        with_all, with_hips = (_distance(filled(posed).tips[:, is_leg], truth.tips[:, is_leg]) for posed in masks)
        yield "legs, given all other bones", with_all, with_hips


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

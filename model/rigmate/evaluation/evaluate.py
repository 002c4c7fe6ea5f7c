"""Generates for the held-out clips' bodies and actions, and sets each metric beside that of real clips."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, BodyMotion
from ..cleanup.collider import Collider
from ..cleanup.contacts import measure_skating
from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.progress import Progress, silent
from ..models import features
from ..models.base import Model
from ..models.library.clip import Clip
from ..models.sampling.known_motion import KnownMotion
from ..retargeting.direct import retarget_features
from ..tasks.pipeline.synthesis import Synthesis, Synthesizer
from ..tasks.pipeline.timeline import Timeline
from ..training.data.body_groups import body_group_of
from ..training.data.catalogue import Catalogue
from ..training.data.corpus import Corpus
from ..training.shards import Piece
from . import artifacts, inbetweening, variety
from .feature_space import FeatureSpace, summarise_motion

FRAMES = 60
MOST_EXAMPLES = 3000
VARIETY_CLIPS, NEAR_CLIPS = 40, 4


@dataclass(frozen=True)
class Metric:
    model: float
    beside: float  # real clips; for keys, the baseline


@dataclass(frozen=True)
class Evaluation:
    clips: int
    motion: dict[str, Metric]
    keys: dict[str, dict[str, Metric]]  # for people, and for animals


def evaluate(
    model: Model, corpus: Corpus, most_clips: int | None = None, progress: Progress = silent, with_keys: bool = True
) -> Evaluation:
    rng, peers = np.random.default_rng(0), defaultdict(list)
    for clip in corpus.clips:
        if clip.fills(FRAMES):
            peers[body_group_of(clip), clip.action].append(clip)
    usable = [clip for clip in corpus.held_out if clip.fills(FRAMES) and (body_group_of(clip), clip.action) in peers]
    if not usable:
        raise InputError("The corpus has no held-out clip whose action and kind of body were trained on.")
    clips = [usable[number] for number in rng.permutation(len(usable))[:most_clips]]

    real, made, others, distances, catalogue = [], [], [], [], Catalogue()
    for number, clip in enumerate(clips):
        progress("Generating", number / len(clips))
        real.append(features.decode(clip.body, _window(corpus, clip, rng)))
        prompt = str(rng.choice(catalogue.wordings(corpus.actions[clip.action])))
        take = _generate(model, clip.body, prompt, number)
        made.append(take.motion)
        alike = peers[body_group_of(clip), clip.action]
        peer = alike[rng.integers(len(alike))]
        others.append(summarise_motion(clip.body, retarget_features(_window(corpus, peer, rng), peer.body, clip.body)))
        if number < VARIETY_CLIPS:
            takes = take, _generate(model, clip.body, prompt, number + len(clips))
            distances.append(_measure_variety(corpus, clip, takes, alike, rng))
    metrics = _measure_likeness(corpus, clips, made, real, np.array(others), rng)
    metrics |= _measure_artifacts(clips, made, real)
    between, nearest = (Metric(*each) for each in np.mean(distances, axis=0).tolist())
    metrics |= {"distance between seeds": between, "distance to a training window": nearest}
    return Evaluation(
        len(clips), metrics, _measure_inbetweening(model, corpus, clips, rng, progress) if with_keys else {}
    )


def _window(corpus: Corpus, clip: Clip, rng: Generator, frames: int = FRAMES) -> Floats:
    return Piece.of(clip, corpus.actions[clip.action]).cut(frames, None, rng).astype(float)


def _generate(model: Model, body: Body, prompt: str, seed: int) -> Synthesis:
    conditions, timeline = [model.encode_prompt(prompt, body)], Timeline.plain(FRAMES, model.fps)
    return Synthesizer(model, Collider.of_body(body), conditions, timeline, seed).synthesize(
        KnownMotion.blank(body, FRAMES)
    )


def _measure_variety(
    corpus: Corpus, clip: Clip, takes: tuple[Synthesis, Synthesis], peers: list[Clip], rng: Generator
) -> list[list[float]]:
    """Beside the held-out clip's distances to another clip of its action, and to the nearest of the same windows.

    Those are of the take's examples and a few more clips of the action.
    """
    body, real, drawn = (
        clip.body,
        _window(corpus, clip, rng),
        [peers[at] for at in rng.permutation(len(peers))[:NEAR_CLIPS]],
    )
    one, other = (features.encode(body, take.motion) for take in takes)
    near = [*drawn, *(each for each in corpus.clips if f"{each.action}: {each.source}" in takes[0].examples)]
    peer = retarget_features(_window(corpus, drawn[0], rng), drawn[0].body, body)
    return [
        [variety.distance_between(body, one, other), variety.distance_between(body, real, peer)],
        [variety.distance_to_nearest(body, each, near) for each in (one, real)],
    ]


def _measure_likeness(
    corpus: Corpus, clips: list[Clip], made: list[BodyMotion], real: list[BodyMotion], others: Floats, rng: Generator
) -> dict[str, Metric]:
    """The FID of real clips is that of training clips of the same actions, re-posed on the same bodies."""
    examples = [clip for clip in corpus.clips if clip.fills(FRAMES)]
    examples = [examples[number] for number in rng.permutation(len(examples))[:MOST_EXAMPLES]]
    texts = {name: wordings.mean(axis=0) for name, wordings in corpus.wordings.items()}
    space = FeatureSpace.fit(
        np.array([summarise_motion(clip.body, _window(corpus, clip, rng)) for clip in examples]),
        np.array([texts[clip.action] for clip in examples]),
    )
    ours, theirs = (
        np.array(
            [
                summarise_motion(clip.body, features.encode(clip.body, each))
                for clip, each in zip(clips, motions, strict=True)
            ]
        )
        for motions in (made, real)
    )
    actions = [clip.action for clip in clips]
    texts = {name: text for name, text in texts.items() if corpus.actions[name].match or name in actions}
    return {
        "FID": Metric(space.frechet_distance(ours, theirs), space.frechet_distance(others, theirs)),
        "diversity": Metric(space.diversity(ours), space.diversity(theirs)),
    } | {
        f"retrieval, top {top}": Metric(*(space.retrieval(each, actions, texts, top) for each in (ours, theirs)))
        for top in (1, 3)
    }


def _measure_artifacts(clips: list[Clip], made: list[BodyMotion], real: list[BodyMotion]) -> dict[str, Metric]:
    def means(motions: list[BodyMotion]) -> list[float]:
        pairs: list[tuple[Body, BodyMotion]] = [
            (clip.body, each) for clip, each in zip(clips, motions, strict=True) if clip.body.legs and not clip.is_free
        ]
        measures = (
            [measure_skating(Collider.of_body(body), each, features.FPS) for body, each in pairs],
            [artifacts.penetration(each) for _, each in pairs],
            [artifacts.jitter(each, features.FPS) for each in motions],
        )
        return [float(np.nanmean(values)) if np.isfinite(values).any() else 0.0 for values in measures]

    return dict(zip(("foot skating", "penetration", "jitter"), map(Metric, means(made), means(real)), strict=True))


def _measure_inbetweening(
    model: Model, corpus: Corpus, clips: list[Clip], rng: Generator, progress: Progress
) -> dict[str, dict[str, Metric]]:
    errors: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for number, clip in enumerate(clips):
        progress("Filling in between keys", number / len(clips))
        truth = features.decode(clip.body, _window(corpus, clip, rng, inbetweening.FRAMES))
        for name, ours, plain in inbetweening.measure_errors(model, clip.body, truth, seed=number):
            if np.isfinite(ours + plain):
                errors["people" if clip.morphology == "biped" else "animals"][name].append((ours, plain))
    return {
        group: {name: Metric(*np.mean(pairs, axis=0).tolist()) for name, pairs in kinds.items()}
        for group, kinds in sorted(errors.items(), reverse=True)
    }

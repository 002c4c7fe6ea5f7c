"""In-between held-out gaits over a gap that is too long for the gap networks, without a prompt."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

import rigmate
from rigmate.anatomy.body import Body, BodyMotion
from rigmate.cleanup.collider import Collider
from rigmate.core.arrays import length
from rigmate.evaluation.inbetweening import fill_in, interpolate
from rigmate.models import features
from rigmate.training.data.corpus import load_corpus
from rigmate.training.shards import Piece

from ..pictures.common import run

GAP, CONTEXTS = 55, (1, 10)  # frames
STILL = 0.25  # hip heights a second


def measure_footing(body: Body, motion: BodyMotion) -> tuple[float, float]:
    """The share of the frames without a still foot, and the ankles' worst acceleration."""
    speeds = length(Collider.of_body(body).slides(motion)).min(axis=1) * features.FPS
    return float((speeds > STILL).mean()), float(length(np.diff(motion.tips[:, body.ankles], 2, axis=0)).max())


def measure_gap(model: rigmate.Model, body: Body, truth: BodyMotion, context: int, seed: int) -> list[float]:
    pose_mask = np.ones((len(truth), len(body)), bool)
    pose_mask[context:-context] = False
    made, real = (
        each[context - 1 : context + GAP + 1] for each in (fill_in(model, body, truth, pose_mask, seed), truth)
    )
    errors = [float(length(each.tips - real.tips).mean()) for each in (made, interpolate(body, real))]
    return [*errors, *measure_footing(body, made), *measure_footing(body, real)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.long_gaps", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` wrote")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    model, corpus, rng = (
        rigmate.load_model(options.model),
        load_corpus(options.corpus),
        np.random.default_rng(options.seed),
    )
    pieces = [(clip, Piece.of(clip, corpus.actions[clip.action])) for clip in corpus.held_out if clip.body.legs]
    for is_captured, context in product((True, False), CONTEXTS):
        frames = GAP + 2 * context
        found = [
            measure_gap(
                model,
                clip.body,
                features.decode(clip.body, piece.cut(frames, None, rng).astype(float)),
                context,
                options.seed,
            )
            for clip, piece in pieces
            if clip.captured == is_captured
            and not clip.is_free
            and piece.fills(frames)
            and piece.actions[0].travel
            and piece.actions[0].kind == "cycle"
        ]
        error, plain, gliding, jolt, real_gliding, real_jolt = np.mean(found, axis=0)
        print(
            f"{len(found)} {'captured' if is_captured else 'keyframed'}, {context} keyed on each side: "
            f"{error / plain:.2f} of interpolation's error; no still foot in {gliding:.0%} of the frames "
            f"(real {real_gliding:.0%}); worst acceleration {jolt / real_jolt:.2f} times the clip's"
        )


if __name__ == "__main__":
    run(main)

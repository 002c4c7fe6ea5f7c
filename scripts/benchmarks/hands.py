"""Measure the hand network: against held-out artists' fingers, on new wordings, and its cost in a request."""

import argparse
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

import rigmate
from rigmate.anatomy.fingers import Fingers, Shape
from rigmate.anatomy.understand import understand
from rigmate.formats import read_rig
from rigmate.models.features import FPS
from rigmate.models.hands.decoding import choose_shapes
from rigmate.models.hands.network import HandNetwork
from rigmate.tasks.pipeline.hands import Acted, pose_with_hands
from rigmate.training.data.corpus import load_corpus
from rigmate.training.hands.keyed_fingers import find_nearest_shapes, measure_curls, read_keyed_clips
from rigmate.training.hands.labels import SHAPES, Labels
from rigmate.training.hands.samples import has_two_arms, sample_clips

from ..pictures.common import run

PERSON = "gdquest_mannequin/mannequiny.glb"
# Model-labelled. A loose hand is curled as far as a grip, so it counts as one.
WORDINGS = {
    Shape.FIST: "throws a mean right hook; spars with an opponent; the brawler lands an uppercut; keeps his guard up",
    Shape.OPEN: "waves goodbye to a friend; applauds the show; shoves a heavy crate; crawls under a fence",
    Shape.POINT: "points out the way north; points at the sky; presses the lift's button",
    Shape.GRIP: "slashes with a sabre; sips some tea; chops firewood; climbs up a tall ladder; walks holding a torch; "
    "runs for the bus; jogs around the park; sprints to the finish",
    Shape.RELAXED: "strolls down the lane; waits around; walks to the enemy's gate; takes a seat; nods politely",
}
SEEDS, LONG_ENOUGH = range(2), 0.3  # seconds for which a shape must be held
REPEATS = 200


def compare_with_artists(corpus: Path) -> None:
    print("Mean error of the fingers' curl on held-out rigs, in degrees")
    for clips in read_keyed_clips(corpus, held_out=True):
        errors = defaultdict(list)
        for clip in clips:
            frames, caption = len(clip.motion), clip.entry.caption
            for name, (fingers, actions) in {
                "relaxed": (Fingers.RELAXED, []),
                "action": (Fingers.AUTO, [Acted(0, frames, caption, clip.action)]),
                "phrase": (Fingers.AUTO, [Acted(0, frames, caption)]),
                "motion": (Fingers.AUTO, []),
            }.items():
                made = pose_with_hands(clip.binding, clip.motion, FPS, fingers, actions, loop=False)
                errors[name].append(np.abs(measure_curls(clip.binding, made) - clip.curls).mean())
        means = ", ".join(f"{name} {np.mean(each):.0f}" for name, each in errors.items())
        print(f"  {clips[0].entry.family}, {len(clips)} clips: {means}")


def compare_with_labels(prepared: Path, network: HandNetwork) -> None:
    """Captures have no fingers, so this shows only how much of the labels can be told from motion alone."""
    labels, pairs = Labels(), []
    clips = [clip for clip in load_corpus(prepared).held_out if clip.captured and has_two_arms(clip)]
    for each in sample_clips(clips, np.random.default_rng(0)):
        chances = network.predict(set(), each.features.reshape(2, -1, each.features.shape[1]), [0, 0])
        wanted = labels.tables[labels.find(each.action), *each.states.T]
        pairs.append(np.stack([wanted, choose_shapes(chances, loop=False).ravel()]))
    wanted, found = np.concatenate(pairs, axis=1)
    shares = (
        f"{shape} {np.mean(found[wanted == at] == at):.0%} of {np.sum(wanted == at)}"
        for at, shape in enumerate(SHAPES)
        if at in wanted
    )
    print(f"Labels of {len(clips)} held-out captures that the motion alone gives: {', '.join(shares)}")


def try_wordings(model: "rigmate.Model", skeleton: rigmate.Skeleton) -> None:
    """Each take is posed again as other models' are, by its phrase, and as a transfer is, by its motion."""
    binding, hits = understand(skeleton), defaultdict(list)
    for (wanted, prompts), seed in product(WORDINGS.items(), SEEDS):
        for prompt in prompts.split("; "):
            made = binding.stance.from_rig(rigmate.generate(model, skeleton, prompt, seed=seed).motion)
            on_body = binding.to_body(made)
            for name, motion in {
                "action": made,
                "phrase": pose_with_hands(binding, on_body, FPS, Fingers.AUTO, [Acted(0, len(made), prompt)], False),
                "motion": pose_with_hands(binding, on_body, FPS, Fingers.AUTO, [], False),
            }.items():
                shapes = find_nearest_shapes(binding, measure_curls(binding, motion))
                shapes[shapes == SHAPES.index(Shape.LOOSE)] = SHAPES.index(Shape.GRIP)
                frames = (shapes == SHAPES.index(wanted)).sum(axis=1)
                is_hit = frames.min() == len(made) if wanted == Shape.RELAXED else frames.max() >= LONG_ENOUGH * FPS
                hits[name].append(is_hit)
                if not is_hit:
                    print(f"  by the {name}, {prompt!r} with seed {seed} is not {wanted}")
    print("Takes with the expected shape:", ", ".join(f"{name} {sum(each)}/{len(each)}" for name, each in hits.items()))


def measure_cost(model: "rigmate.Model", skeleton: rigmate.Skeleton) -> None:
    binding, prompt, start = understand(skeleton), "waves", time.process_time()
    takes = [rigmate.generate(model, skeleton, prompt, seconds=2, seed=seed) for seed in range(5)]
    request, seconds = (time.process_time() - start) / len(takes), defaultdict(list)
    motion = binding.to_body(binding.stance.from_rig(takes[0].motion))
    for _, fingers in product(range(REPEATS), (Fingers.REST, Fingers.RELAXED, Fingers.AUTO)):
        start = time.process_time()
        pose_with_hands(binding, motion, FPS, fingers, [Acted(0, len(motion), prompt, "wave", side=-1)], loop=False)
        seconds[fingers].append(time.process_time() - start)
    costs = ", ".join(f"{fingers} {1000 * np.median(each):.1f} ms" for fingers, each in seconds.items())
    print(f"CPU time of a 2 s request: {1000 * request:.0f} ms. Of putting it on the rig: {costs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("prepared", type=Path, help="the folder that it wrote")
    options = parser.parse_args()
    corpus = options.corpus
    model, skeleton = rigmate.load_model(device="cpu"), read_rig(corpus / PERSON).skeleton
    compare_with_artists(corpus)
    compare_with_labels(options.prepared, HandNetwork.load())
    try_wordings(model, skeleton)
    measure_cost(model, skeleton)


if __name__ == "__main__":
    run(main)

"""Trains the hand network and replaces its shipped weights: `python -m scripts.train_hands CLIPS PREPARED`."""

import argparse
from pathlib import Path

import numpy as np

from rigmate.models.hands.network import WEIGHTS
from rigmate.training.data.corpus import load_corpus
from rigmate.training.hands.keyed_fingers import read_keyed_clips
from rigmate.training.hands.samples import has_two_arms, sample_clips, sample_keyed
from rigmate.training.hands.trainer import train_hands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("prepared", type=Path, help="the folder that it wrote")
    parser.add_argument("--steps", type=int, default=7000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    clips = list(filter(has_two_arms, load_corpus(arguments.prepared).clips))
    samples = list(sample_clips(clips, np.random.default_rng(arguments.seed)))
    samples += [each for rig in read_keyed_clips(arguments.clips, held_out=False) for each in sample_keyed(rig)]
    train_hands(samples, arguments.steps, arguments.seed).save(arguments.output)


if __name__ == "__main__":
    main()

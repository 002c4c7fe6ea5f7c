"""Trains the network that reads rigs: `python -m scripts.train_labeller ../shared/corpus runs/labeller.safetensors`."""

import argparse
from functools import partial
from pathlib import Path

import torch

from rigmate.training.rigs.corpus import load_families
from rigmate.training.rigs.trainer import train_labeller


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("weights", type=Path, help="training goes on from this file, if it exists")
    parser.add_argument("--minutes", type=float, default=45, help="of processor time")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.weights.parent.mkdir(parents=True, exist_ok=True)
    families = list(load_families(arguments.corpus, held_out=False).values())
    train_labeller(families, arguments.weights, arguments.minutes, arguments.seed, partial(print, flush=True))


if __name__ == "__main__":
    main()

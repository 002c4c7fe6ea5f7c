"""Train the `parts` model, going on from what the run's folder holds."""

import argparse
import logging
from pathlib import Path

import torch

from rigmate.models.parts import checkpoint, codec
from rigmate.network.device import choose_device
from rigmate.training.data.corpus import load_corpus
from rigmate.training.parts.trainer import fill_pool, make_generator, supply_windows, train_generator
from rigmate.training.schedule import Schedule
from rigmate_server import console

from .pictures.common import run


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.train_parts_model", description=__doc__)
    parser.add_argument("run", type=Path, help="the folder for the weights")
    parser.add_argument("--corpus", type=Path, default=Path("runs/corpus"), help="what `rigmate corpus` wrote")
    parser.add_argument("--tokens", type=Path, default=codec.SHIPPED, help="for a new run: what `train-parts` wrote")
    parser.add_argument("--windows", type=int, default=15_000, help="to encode before training (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=60, help="(default: %(default)s)")
    parser.add_argument("--steps", type=int, help="train for so many steps instead")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rigmate").setLevel(logging.INFO)
    torch.set_num_threads(1)  # the matrices are too small to share

    is_begun = (options.run / checkpoint.GENERATOR).exists()
    network, steps = (
        checkpoint.read_generator(options.run) if is_begun else (make_generator(codec.read_codec(options.tokens)[0]), 0)
    )
    network.to(choose_device(options.device))
    with console.show_progress() as progress:
        corpus = load_corpus(options.corpus, progress)
        fresh = supply_windows(corpus, network.codec, steps)
        pool, schedule = fill_pool(fresh, options.windows, progress), Schedule(options.minutes, options.steps)
        steps = train_generator(network, steps, corpus, pool, fresh, options.run, schedule, progress)
    console.say(f"Trained for {steps} steps in all. Try it with --model {options.run}")


if __name__ == "__main__":
    run(main)

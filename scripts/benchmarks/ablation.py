"""Train small networks that each lack one part, on the same batches, and measure them on held-out clips."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.stats import sem

import rigmate
from rigmate.core.arrays import Floats
from rigmate.evaluation.evaluate import evaluate
from rigmate.network.config import ABLATIONS
from rigmate.training.data.corpus import load_corpus
from rigmate.training.monitor import held_out_batches, measure_losses
from rigmate.training.recipe import RECIPES
from rigmate.training.trainer import MODEL, Trainer

from ..pictures.common import run

SMALL = RECIPES["small"]
RUNS = {
    "whole": SMALL,
    **{f"without-{part}": replace(SMALL, without=part) for part in ABLATIONS},
    "whole-another-seed": replace(SMALL, seed=1),  # shows how much of a difference is chance
}


def log_losses(trainer: Trainer, count: int) -> Floats:
    """One for each batch, as its windows share a body. Every run gets the same windows, with its own prompt codes."""
    batches = held_out_batches(trainer.monitor.corpus, trainer.monitor.codes, count)
    logs = np.log(measure_losses(batches, trainer.average)["held_out_loss"])  # or a few falls would outweigh the rest
    return np.array([each.mean() for each in np.split(logs, np.cumsum([len(batch) for batch in batches])[:-1])])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.ablation", description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the runs; those that it holds go on")
    parser.add_argument("--corpus", type=Path, default=Path("runs/corpus"), help="what `rigmate corpus` wrote")
    parser.add_argument("--steps", type=int, default=500, help="of each run (default: %(default)s)")
    parser.add_argument("--batches", type=int, default=200, help="for the held-out loss (default: %(default)s)")
    options = parser.parse_args()
    if options.steps < 1 or options.batches < 2:
        parser.error("at least one step and two batches are needed")
    corpus = load_corpus(options.corpus)
    if not corpus.held_out:
        parser.error(f"{options.corpus} has no held-out clips")
    logs = {}

    for name, recipe in RUNS.items():
        trainer = Trainer(corpus, options.output / name, recipe, torch.device("cpu"), None)
        trainer.train(math.inf, 0, steps=options.steps)
        logs[name] = log_losses(trainer, options.batches)
        change = logs[name] - logs["whole"]
        found = evaluate(rigmate.load_model(trainer.folder / MODEL), corpus, with_keys=False)
        print(
            f"{name}, {trainer.info.trained_steps} steps: loss {np.exp(logs[name].mean()):.3f}",
            f"({np.expm1(change.mean()):+.1%} ± {sem(change):.1%}),",
            "; ".join(f"{figure} {value.model:.3g}" for figure, value in found.motion.items()),
            flush=True,
        )


if __name__ == "__main__":
    run(main)

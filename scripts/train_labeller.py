"""Trains the network that reads rigs: `python -m scripts.train_labeller ../shared/corpus runs/labeller.safetensors`."""

import argparse
from dataclasses import fields
from functools import partial
from pathlib import Path

from rigmate.training.rigs.corpus import load_families


def main() -> None:
    # Here, since each worker imports this file and needs no torch.
    import torch

    from rigmate.training.rigs.trainer import Settings, train_labeller

    parser = argparse.ArgumentParser(
        description=__doc__, epilog=Settings.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("weights", type=Path, help="training goes on from this file, if it exists")
    for each in fields(Settings):
        parser.add_argument(f"--{each.name.replace('_', '-')}", type=each.type, default=each.default)
    arguments = vars(parser.parse_args())
    corpus, weights = arguments.pop("corpus"), arguments.pop("weights")
    torch.set_float32_matmul_precision("high")
    torch.set_flush_denormal(True)  # sharp attention makes many, and a CPU is slow with them
    weights.parent.mkdir(parents=True, exist_ok=True)
    families = list(load_families(corpus, held_out=False).values())
    train_labeller(families, weights, Settings(**arguments), partial(print, flush=True))


if __name__ == "__main__":
    main()

"""What the picture scripts share: their options, the held-out rigs, and the change to Blender's axes."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from rigmate import RigmateError
from rigmate.core.errors import InputError
from rigmate.training.data.sources import ClipEntry

TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # from the library's Y up


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m scripts.pictures.{name}", description=description)
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def review_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = new_parser(name, description)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("output", type=Path, help="the folder for the sheets")
    return parser


def held_out_rigs(sources: Iterable[ClipEntry], names: list[str] | None) -> list[ClipEntry]:
    """One source for each held-out file with a mesh, or for those whose family or stem is among `names`."""
    rigs = list({source.path: source for source in sources if source.held_out and not source.captured}.values())
    if not rigs:
        raise InputError("The corpus has no clips.csv that holds out a glTF rig.")
    known = {name for rig in rigs for name in (rig.family, rig.path.stem)}
    if unknown := [name for name in names or () if name not in known]:
        raise InputError(f"No held-out family or rig is named {unknown[0]!r}. There are: {', '.join(sorted(known))}.")
    return [rig for rig in rigs if not names or rig.family in names or rig.path.stem in names]


def run(main: Callable[[], None]) -> None:
    """A fault with a known cause is told in one line."""
    try:
        main()
    except RigmateError as error:
        sys.exit(f"Error: {error}")

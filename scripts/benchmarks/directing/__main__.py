"""Runs the chosen parts."""

import argparse
from pathlib import Path

import rigmate

from . import __doc__ as description
from .blocking import measure_blocking
from .cost import measure_cost
from .ground import measure_ground, measure_keyed_stairs
from .numbers import measure_numbers
from .rigs import read_rigs
from .targets import measure_gaze, measure_pins

PARTS = {
    "numbers": measure_numbers,
    "pins": measure_pins,
    "gaze": measure_gaze,
    "ground": measure_ground,
    "keyed-stairs": measure_keyed_stairs,
    "blocking": measure_blocking,
    "cost": measure_cost,
}

parser = argparse.ArgumentParser(description=description)
parser.add_argument("judge", type=Path)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
parser.add_argument("--rigs", nargs="+", help="default: all")
parser.add_argument("--seeds", type=int, nargs=2, default=(0, 1), metavar=("FIRST", "STOP"))
parser.add_argument("--verbose", action="store_true", help="print each take's figures")
options = parser.parse_args()
model = rigmate.load_model(options.model)
rigs = [rig for rig in read_rigs(options.judge) if not options.rigs or rig.name in options.rigs]
for part in options.only:
    PARTS[part](model, rigs, range(*options.seeds), options.verbose)

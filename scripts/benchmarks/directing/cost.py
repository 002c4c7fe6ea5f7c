"""The time of a request with all of it, against a plain one of the same steps."""

import time
from typing import Any

import numpy as np

import rigmate

from .ground import Profile
from .rigs import HeldOutRig

REPEATS = 5


def build_shot(rig: HeldOutRig) -> tuple[list[rigmate.Step], dict[str, Any]]:
    size, top = rig.unit, 0.54
    steps = [rigmate.Step("walks", 5), rigmate.Step("sits down", 3), rigmate.Step("stands up", 2)]
    joint = rig.find_end("arm", "right") if rig.is_biped else rig.head
    return steps, {
        "speed": 0.9 * size,
        "ground": Profile.of_stairs("", 1.6, top / 3, 0.33, 3).to_ground(size),
        "seat": rigmate.Seat(
            size * np.array([0, top + 0.47 * rig.is_biped, 4]), [0, 0, -1] if rig.is_biped else [0, 0, 1]
        ),
        "look_at": [rigmate.LookAt(size * np.array([2, 2, 1 if rig.is_biped else 9]), (200, 235))],
        "pins": [
            rigmate.Pin(
                joint, size * np.array([0.3, top + 0.8, 3.7] if rig.is_biped else [0, top + 1.2, 5]), (215, 235)
            )
        ],
    }


def measure_cost(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    for rig in rigs:
        steps, directed = build_shot(rig)
        times = np.zeros((REPEATS + 1, 2))
        for seed in range(REPEATS + 1):
            for column, options in enumerate(({"overlap": 0, "fingers": "relaxed"}, directed)):
                began = time.process_time()
                take = rigmate.generate(model, rig.skeleton, steps, seed=seed, **options)
                times[seed, column] = time.process_time() - began
            if verbose:
                print(rig.name, times[seed].round(2), *take.warnings)
        plain, whole = times[1:].mean(axis=0)
        print(f"{rig.name}: {plain:.2f} s plain, {whole:.2f} s directed: {whole / plain:.2f} times")

"""Speed, direction and turn."""

from collections import defaultdict
from typing import Any

import numpy as np

import rigmate

from .rigs import FPS, HeldOutRig, headings, summarise

# Speeds are in hip heights a second.
CASES: list[tuple[str, dict[str, Any]]] = [
    ("walks", {"speed": 0.55}),
    ("walks", {"speed": 1.6}),
    ("runs", {"speed": 3.0}),
    ("runs", {"speed": 5.0}),
    ("walks", {"speed": 1.2, "loop": True, "seconds": 1.5}),
    ("runs", {"speed": 3.5, "loop": True, "seconds": 1.0}),
    ("walks", {"direction": 45}),
    ("walks", {"direction": -90, "speed": 0.8}),
    ("walks", {"direction": 135, "speed": 1.0, "loop": True}),
    ("walks", {"direction": 180, "speed": 1.0}),
    ("runs", {"direction": 90, "speed": 2.5}),
    ("turns", {"turn": 90}),
    ("turns", {"turn": -135}),
    ("stands", {"turn": 30}),
    ("walks", {"turn": -90, "speed": 1.3, "seconds": 4}),
    ("runs", {"turn": 180, "seconds": 4}),
]


def measure_numbers(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    errors: dict[str, list[float]] = defaultdict(list)
    for rig, (prompt, asked), seed in ((rig, case, seed) for rig in rigs for case in CASES for seed in seeds):
        options: dict[str, Any] = (
            {"seconds": 3} | asked | ({"speed": asked["speed"] * rig.unit} if "speed" in asked else {})
        )
        take = rigmate.generate(model, rig.skeleton, prompt, seed=seed, **options)
        heading, hips = headings(take.motion, rig.hips), take.motion.positions[:, rig.hips] / rig.unit
        steps = np.diff(hips[:, 2] + 1j * hips[:, 0])
        velocity = FPS * (steps * np.exp(-1j * heading[:-1] * ("turn" in asked))).mean()
        own = {"skate": rig.judge(take.motion).skate(may_fly=prompt == "runs"), "warnings": len(take.warnings)}
        if "speed" in asked:
            own["speed"] = abs(abs(velocity) / asked["speed"] - 1)
        if "direction" in asked:
            own["direction"] = abs(np.angle(velocity * np.exp(-1j * np.radians(asked["direction"])), deg=True))
        if "turn" in asked:
            own["turn"] = abs(np.degrees(heading[-1] - heading[0]) - asked["turn"])
        for name, value in own.items():
            errors[name].append(value)
        if verbose:
            print(rig.name, prompt, asked, {k: round(float(v), 3) for k, v in own.items()}, *take.warnings)
    for name, limit in {"speed": 0.05, "direction": 5, "turn": 5, "skate": 0.03, "warnings": 0}.items():
        summarise(name, errors[name], limit)

"""Where people stand to film each kind of creature."""

import numpy as np
from numpy.random import Generator

FROM_ABOVE_CHANCES = {"people": 0.0, "quadrupeds": 0.02, "theropods": 0.02, "birds": 0.2}
ELSE_FROM_ABOVE = 0.45
USUAL_VIEW_CHANCE = 0.5


def draw_angles(kind: str, rng: Generator) -> tuple[float, float, float]:
    """Yaw, pitch and roll in radians. People are mostly filmed from the front, and animals from the side."""
    yaw = rng.uniform(-180, 180)
    if rng.random() < USUAL_VIEW_CHANCE:
        yaw = rng.normal(0, 55) if kind == "people" else rng.choice([-85, 85]) + rng.normal(0, 17)
    pitch = rng.normal(5, 8) if rng.random() < 0.75 else rng.uniform(-15, 45)
    if rng.random() < FROM_ABOVE_CHANCES.get(kind, ELSE_FROM_ABOVE):
        yaw, pitch = rng.uniform(-180, 180), min(rng.uniform(30, 105), 89)
    yaw, pitch, roll = np.radians([yaw, pitch, rng.normal(0, 3)]).tolist()
    return yaw, pitch, roll

"""Takes motion that goes straight ahead round bends."""

import numpy as np
from numpy.random import Generator

from ..anatomy.body import Body, BodyMotion
from ..core.arrays import Floats
from ..core.rotations import about_y
from ..models.features import CONTACT, FPS, PATH, PATH_UNITS, decode_poses, encode_poses

TURN_RATE, SHARPEST_RATE = 0.7, 1.6  # radians a second
WEAVE_FRAMES = (70, 250)  # of a whole S


def turning_left(features: Floats, body: Body) -> Floats:
    return _steered(features, body, np.full(len(features), _curvature(features, body, TURN_RATE)))


def weaving(features: Floats, body: Body, rng: Generator) -> Floats:
    phases = 2 * np.pi * (rng.random() + np.arange(len(features)) / rng.uniform(*WEAVE_FRAMES))
    return _steered(features, body, rng.uniform(0.2, 1) * _curvature(features, body, SHARPEST_RATE) * np.sin(phases))


def _curvature(features: Floats, body: Body, rate: float) -> float:
    """No body turns on a circle whose radius is less than its own length."""
    speed = abs(features[:, 0, PATH[1]].mean()) * PATH_UNITS[1] * FPS
    return float(1 / max(speed / rate, np.ptp(body.tips[:, 2]), 0.7))


def _steered(features: Floats, body: Body, curvatures: Floats) -> Floats:
    """Bends the floor's forward lines into arcs, and the body with them. Planted feet stay planted."""
    poses = decode_poses(body, features)
    x, y, z = np.moveaxis(poses.tips, -1, 0)
    angles = curvatures[:, None] * z
    chords = z * np.sinc(angles / (2 * np.pi))
    tips = [x * np.cos(angles) + chords * np.sin(angles / 2), y, chords * np.cos(angles / 2) - x * np.sin(angles)]
    turns = about_y(curvatures[:, None] * (z - body.vectors[:, 2] / 2))
    bent = encode_poses(body, BodyMotion(turns @ poses.rotations, np.stack(tips, axis=-1)))
    bent[..., CONTACT], bent[:, 0, PATH] = features[..., CONTACT], features[:, 0, PATH]
    bent[:, 0, PATH[2]] += curvatures * features[:, 0, PATH[1]] * PATH_UNITS[1] / PATH_UNITS[2]
    return bent

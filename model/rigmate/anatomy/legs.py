"""Inverse kinematics for any number of legs."""

import numpy as np

from ..core.arrays import Floats, length
from ..core.rotations import between, rotate
from .body import Body, BodyMotion, Plan

ITERATIONS = 5
DAMPING = 0.02  # gives way near a straight leg, where an exact answer would pop the knee


def place_ankles(body: Body, motion: BodyMotion, targets: Floats) -> BodyMotion:
    """Bends each leg as little as it can to bring its ankle to `targets` (F, legs, 3). Feet keep their rotation."""
    if not body.legs:
        return motion
    longest = max(len(leg.upper) for leg in body.legs)
    bones = np.array([[*leg.upper, *[0] * (longest - len(leg.upper))] for leg in body.legs])  # bone 0 has no length
    start = vectors = rotate(motion.rotations[:, bones], body.vectors[bones])
    lengths = np.linalg.norm(start, axis=-1, keepdims=True)
    spans = targets - motion.tips[:, bones[:, 0]] + start[:, :, 0]
    if body.plan == Plan.HUMANOID and longest == 2:
        vectors = vectors + _knee_nudge(start, spans, forward=motion.rotations[:, bones[:, 0]][..., 2])
    damping = (DAMPING * (lengths**2).sum(-2, keepdims=True) + 1e-12) * np.eye(3)
    for _ in range(ITERATIONS):
        # Turning bone v moves the ankle within the plane across v, with the stiffness |v|^2 I - v v^T.
        stiffness = lengths[..., None] ** 2 * np.eye(3) - vectors[..., :, None] * vectors[..., None, :]
        pull = np.linalg.solve(stiffness.sum(2) + damping, (spans - vectors.sum(2))[..., None])
        vectors = vectors + (stiffness @ pull[:, :, None])[..., 0]
        vectors *= lengths / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    rotations = motion.rotations.copy()
    rotations[:, bones] = between(start, vectors) @ rotations[:, bones]
    return body.posed(rotations, motion.hips)


def _knee_nudge(vectors: Floats, spans: Floats, forward: Floats) -> Floats:
    """A straight leg that has to shorten cannot tell which way to bend, so start its knee forwards."""
    excess = np.clip(length(vectors.sum(2)) - length(spans), 0, 0.05)
    return np.array([[1], [-1]]) * (2 * excess[..., None] * forward)[:, :, None]

import numpy as np
import pytest

import rigmate
from rigmate.core.rotations import from_quaternions, rotate


@pytest.fixture(scope="session")
def walk(model, rigs):
    return rigmate.generate(model, rigs["person"], "walks forward", seconds=2.5, seed=1).motion


@pytest.fixture(scope="session")
def jolt():
    """The worst acceleration at those frames, against the 95th percentile of the others."""

    def measure(positions, frames):
        sizes = np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).mean(axis=1)
        is_at = np.isin(np.arange(1, len(positions) - 1), frames)
        return sizes[is_at].max() / np.percentile(sizes[~is_at], 95)

    return measure


@pytest.fixture(scope="session")
def soles():
    """(F, N, 3): both ends of the bones that rest on the floor."""

    def locate(skeleton, take):
        tips = take.motion.positions + rotate(
            from_quaternions(take.motion.rotations), skeleton.tips - skeleton.positions
        )
        heights = np.concatenate([skeleton.positions, skeleton.tips])[:, 1]
        return np.concatenate([take.motion.positions, tips], axis=1)[:, heights < 0.1]

    return locate


@pytest.fixture(scope="session")
def skating(soles):
    """The share of the frames with a foot near the floor in which no such foot is still."""

    def measure(skeleton, take):
        points = soles(skeleton, take) / take.understanding.scale
        rest = np.concatenate([skeleton.positions, skeleton.tips])[:, 1]
        floor = np.maximum(0.05, rest[rest < 0.1] / take.understanding.scale + 0.005)  # a heel's joint may rest higher
        is_low = np.maximum(points[1:, :, 1], points[:-1, :, 1]) < floor
        speeds = np.where(is_low, np.linalg.norm(np.diff(points, axis=0), axis=-1) * take.motion.fps, np.inf)
        return (speeds.min(axis=1)[is_low.any(axis=1)] > 0.3).mean()

    return measure

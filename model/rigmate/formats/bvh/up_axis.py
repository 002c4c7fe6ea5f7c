"""Which way is up, from a rig's shape and motion. Y is the format's custom, so Z must be shown."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...core.arrays import Floats, length, unit
from ...core.rotations import rotation_between
from .stick_figure import StickFigure

Y, Z = np.eye(3)[1:]
# By how much one axis must beat another. Each score runs from 0 to 1.
CONVINCING_LEAD = 0.5  # in one score
LEGGED_LEAD, LEGLESS_LEAD = 0.7, 1.4  # in all together; where a fish or a prop lies says little


def is_z_up(figure: StickFigure, at_rest: Floats, poses: Floats) -> bool:
    """From the figure's points at rest (P, 3) and in some of its frames (F, P, 3), of which there may be none."""
    poses = poses if len(poses) else at_rest[None]

    def lead(score: Callable[[Floats, Floats], float], points: Floats) -> float:
        return score(points, Z) - score(points, Y)

    on_legs = partial(_on_legs, figure)
    legs, floor = lead(on_legs, poses), lead(_on_floor, poses)
    if min(legs, floor) > CONVINCING_LEAD:  # the frames stand, however the zero pose lies
        return True
    legs += lead(on_legs, at_rest[None])
    place = floor + lead(_on_floor, at_rest[None]) + lead(_stays_level, poses)
    has_legs = on_legs(at_rest[None], Z) > 0.3
    return legs + place > (LEGGED_LEAD if has_legs else LEGLESS_LEAD)


def turn_to_stand(figure: StickFigure, turns: Floats, poses: Floats, up: Floats) -> Floats:
    """The rotation that stands the zero pose up, if it lies in other axes than the frames and the root makes up."""
    if not len(turns):
        return np.eye(3)
    seen_as_up = (up @ turns).mean(axis=(0, 1))
    own_up = np.rint(seen_as_up / max(np.abs(seen_as_up).max(), 1e-9) * 0.6)  # the nearest axis
    if length(own_up) != 1 or own_up @ up != 0:
        return np.eye(3)
    zero_pose = figure.zero_pose[None]
    lead = _on_legs(figure, zero_pose, own_up) - _on_legs(figure, zero_pose, up)
    return np.rint(rotation_between(own_up, up)) if lead > CONVINCING_LEAD else np.eye(3)


def _on_legs(figure: StickFigure, poses: Floats, up: Floats) -> float:
    """How clearly the body rests on two or more limbs that reach down, and not on a nose, a tail or its side."""
    heights = poses @ up
    heights = (heights - heights.min(axis=1, keepdims=True)) / _size(poses)
    low = heights <= 0.2 * heights.max(axis=1, keepdims=True)
    # Climb from the ends. Where two lines that start low meet, the lesser of their descents is a leg's.
    legs, descents = np.zeros(len(poses)), np.full(heights.shape, -np.inf)
    descents[:, figure.twins] = np.where(low[:, figure.twins], 0, -np.inf)
    for point in reversed(range(len(figure.parents))):
        if (parent := figure.parents[point]) >= 0:
            drop = heights[:, parent] - heights[:, point]
            steepness = np.abs(unit(poses[:, parent] - poses[:, point]) @ up)
            descent = descents[:, point] + np.maximum(drop, 0) * steepness**2
            legs = np.maximum(legs, np.minimum(descent, descents[:, parent]))
            descents[:, parent] = np.maximum(descents[:, parent], descent)
    return float(np.minimum(legs / 0.25, 1).mean())


def _on_floor(poses: Floats, up: Floats) -> float:
    """Rigs stand on height 0 or hover above it, and straddle the other axes."""
    heights = poses @ up
    lowest, extent = heights.min(axis=1), np.maximum(np.ptp(heights, axis=1), 0.05 * _size(poses))
    sunk = np.clip(-lowest / extent / 0.2, 0, 1).mean()
    aloft = np.clip(np.quantile(lowest, 0.2) / _size(poses) / 0.2, 0, 1)
    return float((1 - sunk) * (1 - aloft / 2))


def _stays_level(poses: Floats, up: Floats) -> float:
    """Travel is along the floor."""
    travel = np.ptp(np.median(poses @ up, axis=1)) / _size(poses)
    return float(1 - np.clip(travel - 0.5, 0, 1))


def _size(poses: Floats) -> float:
    return max(float(np.ptp(poses[0], axis=0).max()), 1e-30)

"""The stick figure that stands for a rig in previews."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import Bools, Floats, Ints, length
from ..core.motion import Motion
from ..core.rotations import from_quaternions, rotate
from ..core.skeleton import Skeleton


@dataclass(frozen=True)
class PreviewFigure:
    """B sticks over F frames.

    sticks  (F, B, 2, 3) both ends of each, in the world
    sides   (B,) 1 and -1 for the two sides of the body, 0 for its middle
    girths  (B,) from 0 to 1, so that fingers are drawn finer than thighs
    size    longest side of the box around the sticks at rest
    """

    sticks: Floats
    sides: Ints
    girths: Floats
    size: float
    floor: float


def build_figure(skeleton: Skeleton, motion: Motion) -> PreviewFigure:
    weighted = ~(skeleton.weights <= 0)  # unknown weights count
    if not weighted.any():
        weighted = ~weighted
    has_tip = np.isfinite(skeleton.tips[:, 0])
    bones, tipped = _find_bones(skeleton, motion, weighted), np.flatnonzero(weighted & has_tip)
    if not len(bones) and not len(tipped):
        bones = np.array([(joint if up < 0 else up, joint) for joint, up in enumerate(skeleton.parents)])

    reaches = skeleton.tips[tipped] - skeleton.positions[tipped]
    tips = motion.positions[:, tipped] + rotate(from_quaternions(motion.rotations[:, tipped]), reaches)
    ends = np.concatenate([bones, np.stack([tipped, len(skeleton) + np.arange(len(tipped))], axis=1)])
    rest = np.concatenate([skeleton.positions, skeleton.tips[tipped]])[ends]
    sticks = np.concatenate([motion.positions, tips], axis=1)[:, ends]

    size = float(np.ptp(rest, axis=(0, 1)).max()) or skeleton.size
    girths = np.clip(length(rest[:, 1] - rest[:, 0]) / (0.1 * size), 0.4, 1)
    return PreviewFigure(sticks, _find_sides(rest[:, 1], size), girths, size, _find_floor(skeleton, rest, sticks))


def _find_bones(skeleton: Skeleton, motion: Motion, weighted: Bools) -> Ints:
    """(parent, child) for the links that are part of the body, not wires to controls or from a root on the floor."""
    carries, carried = weighted.copy(), weighted.copy()  # has skin at or below it; at or above it
    for joint in reversed(skeleton.order):
        carries[joint] |= carries[list(skeleton.children[joint])].any()
    for joint in skeleton.order:
        carried[list(skeleton.children[joint])] |= carried[joint]
    size = np.ptp(skeleton.positions[carries], axis=0).max() or skeleton.size
    heights = skeleton.positions[:, 1] - skeleton.positions[carries, 1].min()
    shares = skeleton.weights / (np.nansum(skeleton.weights) or 1)

    bones = []
    for child in np.flatnonzero(skeleton.parents >= 0):
        parent = skeleton.parents[child]
        span = length(skeleton.positions[child] - skeleton.positions[parent])
        stretch = np.abs(length(motion.positions[:, child] - motion.positions[:, parent]) - span).max()
        marks_end = weighted[parent] and len(skeleton.children[parent]) == 1 and span < 0.5 * size
        is_topmost = skeleton.parents[parent] < 0 or not carried[skeleton.parents[parent]]
        is_bare = shares[parent] < 0.02 or (np.isnan(shares[parent]) and heights[child] > 0.2 * size)
        from_floor = is_topmost and is_bare and heights[parent] < 0.1 * heights[carries].max()
        from_afar = not carried[parent] and span > 0.35 * size
        if (carries[child] or marks_end) and not (from_floor or from_afar) and stretch < max(span, 0.1 * size):
            bones.append((parent, child))
    return np.array(bones, int).reshape(-1, 2)


def _find_sides(points: Floats, size: float) -> Ints:
    """Splits along X or Z, whichever mirrors the body better."""
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    tree = KDTree(centred)
    flaws = {axis: tree.query(centred * (1 - 2 * np.eye(3)[axis]))[0].mean() for axis in (0, 2)}
    flat_in_z = np.ptp(centred[:, 2]) < 0.5 * np.ptp(centred[:, 0])  # a T-pose mirrors front to back too
    across = centred[:, 2 if flaws[2] < 0.5 * flaws[0] and not (flat_in_z and flaws[0] < 0.02 * size) else 0]
    return (np.sign(across) * (np.abs(across) > 0.02 * size)).astype(int)


def _find_floor(skeleton: Skeleton, rest: Floats, sticks: Floats) -> float:
    """Under the feet at rest, unless the clip stands on y = 0, as a BVH's does whose rest pose hangs below it."""
    if skeleton.floor is not None:
        return skeleton.floor
    lowest = sticks[..., 1].min()
    return float(min(rest[..., 1].min(), 0.0, key=lambda height: abs(height - lowest)))

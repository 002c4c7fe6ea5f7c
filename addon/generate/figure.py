"""The lines and dots that show how a rig was read. In the server's space, where Y is up."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Y, cross, rotate, rotation_about, transform, twist, unit
from ..client.messages.replies import Understanding
from .stance import Stance

# As in the picture that `rigmate inspect` draws.
COLOURS = {
    "spine": "#2f6fde",
    "neck": "#19b5c9",
    "head": "#e03131",
    "tail": "#9c36b5",
    "leg": "#2b9348",
    "arm": "#f08c00",
    "wing": "#e64980",
    "fin": "#a47148",
}
HIPS, FLOOR, DOUBT = "#ffffff", "#ced4da", "#ffe600"
THIN, THICK, HALO = 1.5, 4.0, 10.0  # pixels
FLOOR_RADIUS, ARROW, BARB = 0.35, 0.5, 0.07  # of the body's size
CIRCLE_POINTS = 48


@dataclass(frozen=True, eq=False)
class Stroke:
    """`lines` is (N, 2, 3), and `dots` (M, 3)."""

    colour: str
    width: float
    lines: Floats
    dots: Floats


def trace_reading(understanding: Understanding, pivots: Floats, tips: Floats, present: Floats) -> list[Stroke]:
    """Back to front. `pivots` and `tips` are (J, 3) at rest, and `present` (J, 4, 4) is the pose to draw over."""
    stance, hips = Stance.of(understanding, pivots), understanding.hips
    heads, ends = transform(present, pivots), transform(present, tips)
    from_stance, standing = stance.of_present(present), transform(stance.changes, np.array([pivots, tips]))
    shown = [hips, *(joint for limb in understanding.limbs for joint in limb.joints)]
    size = float(np.ptp(standing[:, shown].reshape(-1, 3), axis=0).max())

    centre = transform(from_stance[hips], standing[0, hips])
    centre[1] = understanding.floor
    forward = rotate(rotation_about(Y, twist(from_stance[hips, :3, :3], axis=1)), np.array(understanding.forward))
    strokes = _trace_floor(centre, unit(forward), size)
    if stance.is_unused_by(present):  # the floor and the facing are those of the rig once it is stood up
        stood = transform(from_stance[hips], standing)
        strokes += _trace_limbs(understanding, stood[0], stood[1], THIN)
    if doubted := sorted({joint for doubt in understanding.doubts for joint in doubt.joints}):
        strokes.append(Stroke(DOUBT, HALO, np.stack([heads[doubted], ends[doubted]], axis=1), heads[doubted]))
    strokes += _trace_limbs(understanding, heads, ends, THICK)
    return [*strokes, Stroke(HIPS, 1.5 * THICK, np.empty((0, 2, 3)), heads[[hips]])]


def _trace_limbs(understanding: Understanding, heads: Floats, ends: Floats, width: float) -> list[Stroke]:
    strokes = []
    for limb in understanding.limbs:
        points = np.array([*heads[limb.joints], ends[limb.joints[-1]]])
        strokes.append(Stroke(COLOURS.get(limb.kind, FLOOR), width, _join(points), points[:-1]))
    return strokes


def _trace_floor(centre: Floats, forward: Floats, size: float) -> list[Stroke]:
    """A circle, and an arrow for the facing."""
    left, angles = cross(Y, forward), np.linspace(0, 2 * np.pi, CIRCLE_POINTS + 1)[:, None]
    circle = centre + FLOOR_RADIUS * size * (np.cos(angles) * forward + np.sin(angles) * left)
    point = centre + ARROW * size * forward
    starts = [centre, *(point - BARB * size * (forward + side * 0.6 * left) for side in (1, -1))]
    arrow, no_dots = np.array([[start, point] for start in starts]), np.empty((0, 3))
    return [Stroke(FLOOR, THIN, _join(circle), no_dots), Stroke(FLOOR, THICK, arrow, no_dots)]


def _join(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)

"""Brings a body that sits onto its seat."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..anatomy.leg_ik import place_ankles, sockets_of
from ..core.arrays import (
    HORIZONTAL,
    UP,
    Bools,
    Floats,
    accumulate_steps,
    cross,
    find_runs,
    find_short_gaps,
    length,
    smoothstep,
    unit,
)
from ..core.rotations import about_y, rotate
from ..models import features
from ..models.library.postures import Posture, find_postures
from ..models.library.tracks import Tracks
from .footsteps import measure_stepping, move_body

CUSHION = 0.1  # hip heights from a person's seat up to the hip joints
SQUAT = 0.92  # of the hips' height
SETTLING, SHIFTING_SECONDS = 4.0, 0.8  # frames; and for so long it may rise a little, and still be sitting
LAST_STEPS = 0.9  # hip heights of stepping, over which most of the way is made up
LEAST_STEPPING = 0.15  # hip heights; with less, the feet stay and the hips alone go to the seat


class Sitting(NamedTuple):
    depths: Floats  # (F,) how far down it is, from 0 to 1
    frame: int  # one on which it has settled


def find_sitting(body: Body, motion: BodyMotion, fps: float, is_meant: bool) -> Sitting | None:
    """The first time that it sits. If that `is_meant`, a squat will do: a bird or a robot may have no other way."""
    postures = find_postures(Tracks(body, features.encode(body, motion)))
    runs = find_runs(np.isin(postures, (Posture.SEATED, Posture.ON_THE_GROUND)))
    if is_meant and not runs:  # the deepest, since its walk may dip as far as the limit too
        squats = find_runs(motion.hips[:, 1] < SQUAT * body.tips[0, 1])
        runs = [(start, stop) for start, stop in squats if start <= motion.hips[:, 1].argmin() < stop]
    if not runs:
        return None
    start, stop = next((run for run in runs if run[1] - run[0] > 0.4 * fps), runs[0])
    heights = gaussian_filter1d(motion.hips[:, 1], 0.05 * fps, mode="nearest")
    low, high = np.percentile(heights[start:stop], 30), 0.95 * body.tips[0, 1]
    depths = np.clip((high - heights) / max(0.93 * (high - low), 1e-3), 0, 1)
    first, last = next(run for run in find_runs(depths > 0) if run[1] > start)
    depths[:first], depths[last:] = 0, 0
    settled = np.flatnonzero(depths >= min(1.0, depths.max()))
    for start, stop in find_short_gaps(depths >= depths[settled[0]], SHIFTING_SECONDS * fps):
        depths[start:stop] = depths[settled[0]]
    return Sitting(smoothstep(depths), int(settled[len(settled) // 2]))


def move_to_seat(
    body: Body,
    motion: BodyMotion,
    down: Bools,
    sitting: Sitting,
    place: Floats,
    heading: float | None,
    fps: float,
) -> BodyMotion:
    """Over the floor, during the last steps before it sits. One that is seated from the start is put there whole."""
    depths, frame = sitting
    turn = _measure_turn(body, motion, frame, heading)
    hips, arrival = motion.hips * HORIZONTAL, int((depths > 0.3).argmax())
    stepping = measure_stepping(body, motion, down, fps) * (np.arange(len(motion) - 1) < arrival)
    to_go = np.cumsum(stepping[::-1])[::-1]
    stepping = stepping * smoothstep(2 - to_go / LAST_STEPS)  # the walk before keeps its speed
    shares = accumulate_steps(stepping) / max(stepping.sum(), LEAST_STEPPING) if arrival else np.ones(len(motion))
    # The turn is about the seat, so that whatever follows the sitting keeps its shape.
    spokes = hips - hips[frame]
    shifts = rotate(about_y(turn * shares**3), spokes) - spokes + shares[:, None] * (place * HORIZONTAL - hips[frame])
    return move_body(body, motion, down, shifts, turn * shares**3, fps)


def settle_on_seat(
    body: Body, motion: BodyMotion, sitting: Sitting, place: Floats, heading: float | None
) -> BodyMotion:
    """Moves the hips by what is left, and the feet only if they no longer reach the floor."""
    depths, frame = sitting
    miss = place + CUSHION * UP - motion.hips[frame]
    if body.plan != Plan.HUMANOID:  # it sits on the ground, with its feet
        miss = miss * HORIZONTAL
    turns = about_y(depths * _measure_turn(body, motion, frame, heading) * (body.plan == Plan.HUMANOID))
    is_foot = np.isin(np.arange(len(body)), [bone for leg in body.legs for bone in leg.foot])[:, None, None]
    rotations = np.where(is_foot, motion.rotations, turns[:, None] @ motion.rotations)
    # The seat bears it, so once it is down its hips keep their height.
    bob = (motion.hips[:, 1] - motion.hips[frame, 1]) * smoothstep(
        gaussian_filter1d(1.0 * (depths >= depths[frame]), SETTLING, mode="nearest") * 2 - 1
    )
    moved = body.forward_kinematics(rotations, motion.hips + depths[:, None] * miss - bob[:, None] * UP)
    ankles = motion.tips[:, body.ankles].copy()
    # From a high seat the feet hang.
    shins = length(body.vectors[[leg.upper[-1] for leg in body.legs]])
    hanging = np.maximum(moved.hips[:, 1:2] - ankles[..., 1] - 1.45 * shins, 0)
    ankles[..., 1] += np.minimum(hanging, depths[:, None] * max(miss[1], 0)) * depths[:, None] ** 2
    return place_ankles(body, moved, ankles + _stick_out(body, moved, ankles))


def _stick_out(body: Body, motion: BodyMotion, ankles: Floats) -> Floats:
    """(F, legs, 3). A leg of one bone cannot fold under a low seat, so its foot goes forward."""
    ahead, spans = unit(cross(motion.rotations[:, :1, :, 0], UP)), ankles - sockets_of(body, motion)
    along, is_stiff = (spans * ahead).sum(axis=2), [len(leg.upper) == 1 for leg in body.legs]
    lacks = np.maximum(body.leg_spans**2 - length(spans) ** 2, 0) * is_stiff
    return (np.sqrt(along.clip(0) ** 2 + lacks) - along.clip(0))[..., None] * ahead


def _measure_turn(body: Body, motion: BodyMotion, frame: int, heading: float | None) -> float:
    """From the way that its trunk faces."""
    chest = (0, *body.bones_of(Part.SPINE))[-1]
    x, _, z = motion.rotations[frame, [0, 0, chest], :, 0].sum(axis=0)
    return 0.0 if heading is None else float(np.angle(np.exp(1j * heading) * (x + 1j * z)))

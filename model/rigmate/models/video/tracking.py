"""From the joints that were found in a video's cutouts, to sightings at the model's frame rate."""

import numpy as np
import torch
from scipy.linalg import solve_banded
from scipy.ndimage import gaussian_filter1d, median_filter

from ...anatomy.body import Body
from ...core.arrays import Bools, Floats, cross, length, project_off, unit
from ...core.rotations import about_y, from_columns, inverse, to_columns
from ...core.video import Cutouts
from ...network.tensors import map_tensors
from .detections import Detections
from .sides import settle_sides
from .sightings import RISE_FRAMES, UNSEEN, Sightings, find_lines, fit_to_body

# Blurs, in frames:
TIP_BLUR, DEPTH_BLUR, HEADING_BLUR, SIZE_BLUR, UP_BLUR, LASTING_BLUR = 0.7, 1.5, 4.0, 20.0, 45.0, 30.0
LARGEST_ERROR = 0.5
HEADING_ERROR = 0.03  # where the heading's error is n times this, it is steadied over about n frames
TURNED_SHARE, LASTING_SHARE = 0.5, 0.3  # that the rotations have in the tips; and besides, in what lasts


def track_body(body: Body, cutouts: Cutouts, found: Detections, times: Floats) -> Sightings:
    """One window, with a frame for each of the `times`, which are the video's. Each shot is read by itself."""
    shots, is_shown = np.cumsum(cutouts.is_cut), cutouts.is_shown
    latest = (np.searchsorted(cutouts.times, times + 1e-6) - 1).clip(0)
    parts = []
    for shot in np.unique(shots[latest]):
        own, wanted = np.flatnonzero((shots == shot) & is_shown), shots[latest] == shot
        if len(own):
            parts.append(_track_shot(body, cutouts, own, found[own], times[wanted]))
        else:
            count = int(wanted.sum())
            tips, ahead = np.tile(body.tips - body.tips[0], (count, 1, 1)), np.tile([0.0, 0, 1], (count, len(body), 1))
            parts.append((tips, ahead, np.zeros(tips.shape[:2]), -ahead[:, 0], np.zeros(count), np.zeros(count)))
    tips, facings, errors, *others = map(np.concatenate, zip(*parts, strict=True))
    errors[~is_shown[latest]] = UNSEEN
    sightings = Sightings(*map(torch.from_numpy, (tips, facings, errors, *others)))
    return map_tensors(lambda tensor: tensor.float()[None], sightings)


def _track_shot(body: Body, cutouts: Cutouts, own: np.ndarray, found: Detections, times: Floats) -> tuple[Floats, ...]:
    seen_at = cutouts.times[own]
    places, rotations, found = settle_sides(body, found, seen_at)

    def resample(values: Floats, blur: float, weights: Floats | float = 1.0) -> Floats:
        """Along straight lines, and then blurred."""
        weights = np.broadcast_to(weights, values.shape)
        sums, totals = (_blur(_interpolate(each, seen_at, times), blur) for each in (values * weights, weights))
        return sums / totals

    is_present = found.presences.mean(axis=0) > 0
    halves, bones = cutouts.squares[own, 2] / 2, np.flatnonzero(is_present)[1:]
    spokes, trust = (places - places[:, :1]) * halves[:, None, None], 1 / found.errors[..., None]
    sizes = length(spokes - spokes[:, body.parents])[:, bones].sum(axis=1) + 1e-9
    scales = resample(sizes, SIZE_BLUR) / max(length(body.tips - body.tips[body.parents])[bones].sum(), 1e-9)
    tips = np.dstack([resample(spokes[..., :2], TIP_BLUR, trust), resample(spokes[..., 2:], DEPTH_BLUR, trust)])
    errors = (resample(found.errors * halves[:, None], TIP_BLUR) / scales[:, None]).clip(1e-3, LARGEST_ERROR)

    up_errors, heading_errors = found.camera_errors.T
    up, ahead = unit(resample(found.up, UP_BLUR, up_errors[:, None] ** -2)), _interpolate(found.heading, seen_at, times)
    if not body.legs:  # nothing but its own length says what is level
        up = unit(project_off(up, unit(resample(rotations[:, 0, :, 2], UP_BLUR))))
    axes, headings = _find_axes(up, ahead, _interpolate(heading_errors, seen_at, times))
    rotations = inverse(axes)[:, None] @ from_columns(resample(to_columns(rotations), TIP_BLUR, trust))
    hips = cutouts.squares[own, 1] - cutouts.shifts[own, 1] + places[:, 0, 1] * halves
    rises = -np.cumsum(np.diff(resample(hips, TIP_BLUR), prepend=hips[0]) / scales)
    return (
        _join_readings(body, tips / scales[:, None, None] @ axes, rotations, is_present),
        rotations[..., 2],
        np.where(is_present, errors, UNSEEN),
        axes[:, 2],
        np.diff(headings, append=headings[-1]),
        rises - gaussian_filter1d(rises, RISE_FRAMES),
    )


def _join_readings(body: Body, placed: Floats, rotations: Floats, is_present: Bools) -> Floats:
    """(F, B, 3): the tips as they were placed in the picture, drawn towards those that the rotations give.

    Places follow the footage more closely. But they have the subject's build, and rotations keep the rig's.
    """
    for bone in 1 + np.flatnonzero(~is_present[1:]):
        rotations[:, bone] = rotations[:, body.parents[bone]]
    steps = fit_to_body(body, torch.tensor(placed[None]), torch.tensor(is_present).expand(1, len(placed), -1))
    placed = find_lines(body) @ steps[0].numpy()
    misses = body.forward_kinematics(rotations, np.zeros((len(placed), 3))).tips - placed
    return placed + TURNED_SHARE * misses + LASTING_SHARE * _blur(misses, LASTING_BLUR)


def _find_axes(up: Floats, ahead: Floats, doubts: Floats) -> tuple[Floats, Floats]:
    """The heading's axes in the camera's, as columns (F, 3, 3); and its angles."""
    across = unit(project_off(np.array([1.0, 0, 0]), up))
    level = np.stack([across, up, cross(across, up)], axis=-1)
    sideways, _, forward = np.einsum("fi,fij->jf", ahead, level)
    points = median_filter(np.column_stack([sideways, forward]), (5, 1), mode="nearest")
    headings = np.unwrap(np.arctan2(*_blur(_steady(points, (HEADING_ERROR / doubts) ** 2), HEADING_BLUR).T))
    return level @ about_y(headings), headings


def _steady(points: Floats, weights: Floats) -> Floats:
    """Whittaker's smoother: near each point by its weight, with steps that are as small as they can be."""
    degrees = np.convolve(np.ones(len(points)), [1, 0, 1])[1:-1]
    return solve_banded(
        (1, 1), [-np.ones_like(weights), weights + degrees, -np.ones_like(weights)], weights[:, None] * points
    )


def _interpolate(values: Floats, known: Floats, times: Floats) -> Floats:
    places = np.interp(times, known, np.arange(len(known)))
    before, shares = places.astype(int), (places % 1).reshape(-1, *[1] * (values.ndim - 1))
    return (1 - shares) * values[before] + shares * values[np.minimum(before + 1, len(known) - 1)]


def _blur(values: Floats, frames: float) -> Floats:
    return gaussian_filter1d(values, frames, axis=0, mode="nearest" if frames < HEADING_BLUR else "reflect")

"""Takes the ground out of poses that stand on it, for a model that knows only a level floor."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import BodyMotion
from ..anatomy.leg_ik import place_ankles
from ..cleanup.collider import Collider
from ..core.arrays import UP, Bools, Floats, Ints, smoothstep
from ..core.rotations import from_vectors
from .bending import measure_overreach, turn_bones
from .foot_ways import LIFT_SECONDS
from .footholds import tilt_to
from .ground import fit_trunk, list_trunk_turns
from .terrain import Surface

ALOFT = 0.5  # hip heights; a body whose feet are all so high has not been shaped by the ground


def level_poses(
    collider: Collider, poses: BodyMotion, frames: Ints, is_known: Bools, surface: Surface, fps: float
) -> BodyMotion:
    """The reverse of `fit_to_ground`, for poses at some of the surface's frames. Not every leg `is_known` (K, legs)."""
    body, levels = collider.body, surface.levels[frames, None]
    lowered = poses.translate(-levels * UP)
    if not body.legs:
        return lowered
    supports, slopes, clearances = _measure_feet(collider, poses, frames, surface, fps)
    shares = smoothstep(2 - 2 * np.where(is_known, clearances, np.inf).min(axis=1, keepdims=True) / ALOFT)
    under = surface.under(poses.tips, frames)[0]
    built = (poses.rotations[:, :1] @ (body.tips[body.ankles] - body.tips[0])[..., None])[..., 0]
    supports = np.where(is_known, supports, surface.under(poses.hips[:, None] + built, frames)[0])
    supports = shares * (supports - levels)
    heights, tilts, lying = fit_trunk(body, lowered, supports, shares * (under - levels))

    rotations = turn_bones(body, poses.rotations, list_trunk_turns(body, -tilts, lying))
    for leg, tilt in zip(body.legs, tilt_to(shares[..., None] * slopes).swapaxes(0, 1), strict=True):
        rotations[:, leg.upper] = poses.rotations[:, leg.upper]
        rotations[:, leg.foot] = from_vectors(-tilt)[:, None] @ poses.rotations[:, leg.foot]
    level = body.forward_kinematics(rotations, lowered.hips - heights[:, None] * UP)
    rises = collider.clearances(level) - level.tips[:, body.ankles, 1]  # of each sole, from its ankle
    ankles = lowered.tips[:, body.ankles] - supports[..., None] * UP
    ankles[..., 1] += shares * smoothstep(2.0 - 2.0 * clearances / ALOFT) * (clearances - rises - ankles[..., 1])
    dips = (measure_overreach(body, level, ankles) * is_known).max(axis=1)
    return place_ankles(body, level.translate(-dips[:, None] * UP), ankles)


def _measure_feet(
    collider: Collider, poses: BodyMotion, frames: Ints, surface: Surface, fps: float
) -> tuple[Floats, Floats, Floats]:
    """(K, legs): the ground's height at each ankle, its gradient, and how far the foot is above it."""
    points, feet = collider.points(poses), []
    for sole, ankle in zip(collider.soles, collider.body.ankles, strict=True):
        heights, gradients = surface.under(points[:, sole], frames)
        slope, nearest = gradients.mean(axis=1), (points[:, sole, 1] - heights).argmin(axis=1)
        rises = ((points[:, sole] - poses.tips[:, [ankle]]) * slope[:, None]).sum(axis=2)
        support = (heights - rises)[np.arange(len(poses)), nearest]
        # Each point by its own ground: toes that hang over an edge may be lower than the stair that bears the heel.
        clearance = (points[:, sole, 1] - collider.heights[sole] - heights).min(axis=1).clip(0)
        # Under a swinging foot, the edge of a stair is rounded off.
        own = np.interp(range(len(surface.levels)), frames, support - surface.levels[frames])
        smooth = gaussian_filter1d(own + surface.levels, LIFT_SECONDS * fps, mode="nearest")[frames]
        change = np.clip(smooth - support, -clearance / 2, clearance / 2)
        feet.append((support + change, slope, clearance - change))
    supports, slopes, clearances = (np.stack(each, axis=1) for each in zip(*feet, strict=True))
    return supports, slopes, clearances

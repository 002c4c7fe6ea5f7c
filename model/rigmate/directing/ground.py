"""Sets a motion that was made on a level floor down on slopes and stairs."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.aiming import aim_bones
from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..anatomy.leg_ik import place_ankles
from ..cleanup.collider import Collider
from ..cleanup.floor import bend_up
from ..cleanup.foot_locking import ease_from_marks
from ..cleanup.smoothing import envelope
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, accumulate_steps, cross, length, smoothstep, unit
from ..core.rotations import from_vectors, rotate
from ..models.library.editing import gesture_bones
from .bending import measure_overreach, turn_bones
from .foot_ways import plan_foot
from .footholds import choose_footholds, outline_foot, tilt_to
from .footsteps import move_body
from .overhangs import flatten_overhangs
from .terrain import Surface, Terrain

HIPS_SECONDS, DIP_SECONDS, END_SECONDS, KEY_SECONDS = 0.1, 0.25, 0.8, 0.15
ROOM = 0.15  # hip heights that a tail or a muzzle keeps from the ground, if it had them
LEAN, LEVEL_HEAD = 0.3, 0.5  # shares of the slope: by which a person leans uphill, and an animal's neck turns back
STEEPEST_TIP, CRAMPED = 0.45, 0.02  # radians; and hip heights by which a folded leg may leave its foot in the ground
ARM_ROUNDS = 3
LOW = 0.35  # hip heights; a trunk that is nearer to the floor lies along it


def shorten_steps(
    body: Body, motion: BodyMotion, down: Bools, terrain: Terrain, start: float, fps: float
) -> BodyMotion:
    """Where the ground is steep. The body then does not get as far."""
    steps = np.diff(gaussian_filter1d(motion.hips * HORIZONTAL, 0.1 * fps, axis=0, mode="nearest"), axis=0)
    gone = accumulate_steps(length(steps))
    _, efforts = terrain.measure_effort(motion.hips[0] + accumulate_steps(steps), start)
    if efforts[-1] < gone[-1] + 0.01:
        return motion
    shares = np.diff(np.interp(gone, efforts, np.linspace(0, gone[-1], len(efforts)))) / (length(steps) + 1e-12)
    return move_body(body, motion, down, accumulate_steps((shares - 1)[:, None] * steps), np.zeros(len(motion)), fps)


def fit_to_ground(
    collider: Collider, motion: BodyMotion, down: Bools, keyed: Floats, surface: Surface, fps: float
) -> BodyMotion:
    """The feet find even footholds and clear the steps between them. The trunk follows what bears it.

    `keyed` is as for `choose_footholds`. A foot that is keyed while it is `down` has its foothold already.
    """
    body = collider.body
    under = gaussian_filter1d(surface.under(motion.tips)[0], HIPS_SECONDS * fps, axis=0, mode="nearest")
    if not body.legs:
        aimed = aim_bones(body, BodyMotion(motion.rotations, motion.tips + under[..., None] * UP))
        return _lift_trunk(collider, aimed, surface, fps)
    outlines = [outline_foot(collider, motion, leg) for leg in range(len(body.legs))]
    footholds = choose_footholds(motion, outlines, down, keyed, surface)
    freedom = ease_from_marks(np.isfinite(keyed), KEY_SECONDS * fps)
    level = flatten_overhangs(collider, motion, footholds, freedom, surface, fps)
    feet = [
        plan_foot(level.tips[:, ankle], outline_foot(collider, level, leg), footholds[leg], down[:, leg], surface, fps)
        for leg, ankle in enumerate(body.ankles)
    ]
    supports = np.stack([foot.support for foot in feet], axis=1)
    supports = gaussian_filter1d(supports, HIPS_SECONDS * fps, axis=0, mode="nearest")

    heights, tilts, lying = fit_trunk(body, motion, supports[..., 1], under)
    tilts = gaussian_filter1d(tilts, 2 * HIPS_SECONDS * fps, axis=0, mode="nearest")
    turns, hips = list_trunk_turns(body, tilts, lying), motion.hips + supports.mean(axis=1) * HORIZONTAL
    hips += heights[:, None] * UP + _tip_forward(motion, tilts) * (len(body.legs) > 2)
    if body.plan == Plan.HUMANOID:
        turns[:, body.bones_of(Part.SPINE)[:1]] = _lean_uphill(motion, heights, fps)[:, None]
    rotations = turn_bones(body, motion.rotations, turns)
    for leg, foot in zip(body.legs, feet, strict=True):
        rotations[:, leg.upper] = motion.rotations[:, leg.upper]
        rotations[:, leg.foot] = from_vectors(foot.tilt)[:, None] @ level.rotations[:, leg.foot]
    moved = body.forward_kinematics(rotations, hips)

    ankles = np.stack([foot.ankle for foot in feet], axis=1)
    dips = (measure_overreach(body, moved, ankles) * down).max(axis=1)
    moved = moved.translate(-np.maximum(envelope(dips, DIP_SECONDS * fps), dips)[:, None] * UP)
    moved = _lift_ends(collider, _lift_trunk(collider, moved, surface, fps), motion, surface, fps)
    return _place_feet(collider, _lift_arms(collider, moved, motion, surface, fps), ankles, surface, fps)


def _place_feet(collider: Collider, moved: BodyMotion, ankles: Floats, surface: Surface, fps: float) -> BodyMotion:
    """The body rises where a leg cannot fold far enough to keep its foot out of the ground."""
    body = collider.body
    placed = place_ankles(body, moved, ankles)
    lacks = (ankles - placed.tips[:, body.ankles])[..., 1]
    sunk = np.minimum(lacks, measure_foot_depths(collider, placed, surface)).max(axis=1) - CRAMPED
    if sunk.max() <= 0:
        return placed
    # A paw that lands late looks better than one that goes through a stair.
    return place_ankles(body, moved.translate(envelope(sunk, DIP_SECONDS * fps)[:, None] * UP), ankles)


def measure_foot_depths(collider: Collider, motion: BodyMotion, surface: Surface) -> Floats:
    """(F, legs). Negative above the ground."""
    points, bottoms = collider.points(motion), np.minimum(collider.heights, 0)
    return np.column_stack(
        [(surface.under(points[:, own])[0] + bottoms[own] - points[:, own, 1]).max(axis=1) for own in collider.soles]
    )


def fly_over(collider: Collider, motion: BodyMotion, surface: Surface, fps: float) -> BodyMotion:
    """A body that flies or swims keeps its height, until the ground rises into it."""
    raised = motion.translate(surface.levels[0] * UP)
    rises = (surface.under(motion.tips)[0] - surface.levels[0]).max(axis=1)
    return raised.translate(envelope(rises - np.maximum(motion.tips[..., 1].min(axis=1), 0), fps)[:, None] * UP)


def fit_trunk(body: Body, motion: BodyMotion, supports: Floats, under: Floats) -> tuple[Floats, Floats, Floats]:
    """From the ground's heights at the feet (F, legs), and `under` the bones (F, B), for a body on a level floor.

    Gives the height at the hips (F,), the tilt as rotation vectors (F, 3), and how far the body lies (F, 1).
    """
    lying = smoothstep(2 - 2 * motion.hips[:, 1:2] / (LOW * body.tips[0, 1]))
    stands = rotate(motion.rotations[:, :1], body.tips[body.ankles] * HORIZONTAL)
    spokes = np.concatenate([stands, motion.tips - motion.hips[:, None]], axis=1)
    weights = np.hstack([np.tile(1 - lying, len(body.legs)), lying * (motion.tips[..., 1] < LOW) + 1e-9])
    heights, slopes = _fit_planes(spokes, np.hstack([supports, under]), weights)
    return heights, tilt_to(slopes), lying


def list_trunk_turns(body: Body, tilts: Floats, lying: Floats) -> Floats:
    """(F, B, 3) rotation vectors. An animal that stands keeps its head more level than its back."""
    turns = np.zeros((len(tilts), len(body), 3))
    turns[:, 0] = tilts
    if body.plan != Plan.HUMANOID:
        neck = (*body.bones_of(Part.NECK), *body.bones_of(Part.HEAD))[:1]
        turns[:, neck] = -(LEVEL_HEAD * (1 - lying) * tilts)[:, None]
    return turns


def _fit_planes(spokes: Floats, heights: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Through heights (F, N) at spokes (F, N, 3) from the hips: its height at the hips, and its gradient.

    Points that are close together give no slope, so a person stays upright and a dog does not roll.
    """
    weights = weights / weights.sum(axis=1, keepdims=True)
    centred = (spokes - np.einsum("fn,fni->fi", weights, spokes)[:, None]) * HORIZONTAL
    spread = np.einsum("fn,fni,fnj->fij", weights, centred, centred)
    sizes, axes = np.linalg.eigh(spread)
    inverse = np.einsum("fik,fk,fjk->fij", axes, smoothstep(sizes / 0.06 - 0.5) / (sizes + 1e-9), axes)
    slopes = rotate(inverse, np.einsum("fn,fni,fn->fi", weights, centred, heights))
    return (weights * (heights - np.einsum("fni,fi->fn", spokes, slopes))).sum(axis=1), slopes


def _lean_uphill(motion: BodyMotion, heights: Floats, fps: float) -> Floats:
    """(F, 3) rotation vectors."""
    rates = gaussian_filter1d(
        motion.hips * HORIZONTAL + heights[:, None] * UP, 0.3 * fps, axis=0, order=1, mode="nearest"
    )
    slopes = rates * HORIZONTAL * np.maximum(rates[:, 1:2], 0) / (length(rates) ** 2 + (0.2 / fps) ** 2)[:, None]
    return LEAN * cross(UP, slopes)


def _tip_forward(motion: BodyMotion, tilts: Floats) -> Floats:
    """(F, 3). Downhill, an animal stands square to the slope. On upright legs it would crouch to set a paw down."""
    ahead = unit(motion.rotations[:, 0, :, 2] * HORIZONTAL)
    pitches = np.clip((cross(tilts, UP) * ahead).sum(axis=1, keepdims=True), 0, STEEPEST_TIP)
    return motion.hips[:, 1:2] * (np.sin(pitches) * ahead + (np.cos(pitches) - 1) * UP)


def _lift_ends(collider: Collider, motion: BodyMotion, level: BodyMotion, surface: Surface, fps: float) -> BodyMotion:
    """Raises a tail or a neck from its base, where the ground is nearer to it than the `level` floor was."""
    body, turns = collider.body, np.zeros(motion.tips.shape)
    points, before = collider.points(motion), collider.points(level)[..., 1]
    for chain in (each for each in body.chains if each.part in (Part.TAIL, Part.NECK) and body.plan != Plan.HUMANOID):
        own = np.isin(collider.bones, [*chain.bones, *(body.bones_of(Part.HEAD) if chain.part == Part.NECK else ())])
        depths = surface.under(points[:, own])[0] + np.minimum(before[:, own], ROOM) - points[:, own, 1]
        base = chain.bones[0]
        spokes = points[:, own] - body.locate_heads(motion, [base])
        angles = envelope(
            (depths / np.maximum(length(spokes * HORIZONTAL), 0.3)).max(axis=1).clip(max=1), END_SECONDS * fps
        )
        turns[:, base] = angles[:, None] * cross(unit(spokes.mean(axis=1) * HORIZONTAL), UP)
    return body.forward_kinematics(turn_bones(body, motion.rotations, turns), motion.hips)


def _lift_arms(collider: Collider, motion: BodyMotion, level: BodyMotion, surface: Surface, fps: float) -> BodyMotion:
    """Long arms and wings, until they are no deeper in the ground than they were in the `level` floor."""
    arms = gesture_bones(collider.body, "arms")
    if not arms.any():
        return motion
    own, before = arms[collider.bones], collider.depths(level).clip(0)
    for _ in range(ARM_ROUNDS):  # a hand that is raised comes over other ground
        ground = -before
        ground[:, own] += surface.under(collider.points(motion)[:, own])[0]
        lifted = bend_up(replace(collider, ground=ground), motion, arms[None], fps)
        if lifted is motion:
            break
        motion = lifted
    return motion


def _lift_trunk(collider: Collider, motion: BodyMotion, surface: Surface, fps: float) -> BodyMotion:
    points = collider.points(motion)[:, collider.on_trunk]
    depths = surface.under(points)[0] + collider.lowest_allowed[collider.on_trunk] - points[..., 1]
    return motion.translate(envelope(depths.max(axis=1) - 0.02, DIP_SECONDS * fps)[:, None] * UP)

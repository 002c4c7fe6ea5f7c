"""Keeps a body from passing through the floor, and a fallen one from hovering over it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion, Part
from ..anatomy.leg_ik import place_ankles
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, cross, length, smoothstep, unit
from ..core.rotations import from_vectors, rotate
from .collider import TRUNK, Collider
from .smoothing import envelope

EASE_SECONDS, PUSH_SECONDS = 0.2, 0.07
HIGHEST_RESTING = 0.3  # in hip heights; a body that keeps still above this is meant to be up there
RESTING_SPEED = 0.4
LEFT_TO_OWNER = 0.4  # of the lift of a point, if its own bone lies flat enough to raise it
HELD_BACK = 0.05  # hip heights of lift that a planted foot prevents; more, and the body jumps as it lets go
LYING = (0.75, 0.55)  # the hips of a body that begins to lie, and that lies, against their height at rest
SUNK_MUZZLE = 0.02
SUNK_KNEE = 0.01  # such a leg bears nothing, wherever its foot is


def rest_on_floor(collider: Collider, motion: BodyMotion, is_borne: Bools, fps: float) -> BodyMotion:
    """Moves the whole body up or down: a trunk is never under the floor, and what nothing bears lies on it."""
    depths = collider.depths(motion)
    is_still = length(np.gradient(motion.hips, axis=0)) * fps < RESTING_SPEED
    hover = np.maximum(-depths.max(axis=1), 0)
    is_resting = gaussian_filter1d(1.0 * (is_still & ~is_borne & (hover < HIGHEST_RESTING)), EASE_SECONDS * fps)
    drop = gaussian_filter1d(hover, EASE_SECONDS * fps / 2) * np.clip(3 * is_resting - 2, 0, 1)
    lift = envelope(depths[:, collider.on_trunk].max(axis=1) + drop, EASE_SECONDS * fps)
    return motion.translate((lift - drop)[:, None] * UP)


def find_bearing_legs(body: Body, motion: BodyMotion, down: Bools) -> Bools:
    """Of the legs (F, legs) whose feet are down, those whose knees are not in the floor."""
    down = down.copy()
    for number, leg in enumerate(body.legs):
        down[:, number] &= motion.tips[:, leg.upper, 1].min(axis=1) > -SUNK_KNEE
    return down


def lift_limbs(collider: Collider, motion: BodyMotion, down: Bools, fps: float) -> BodyMotion:
    """Bends each neck, tail and limb up, from the trunk outwards. `down` (F, legs) are the legs to leave alone.

    A stout body that lies is first raised onto its skin, and lastly onto a head that is too big to bend away.
    """
    body = collider.body
    lying = smoothstep((motion.hips[:, 1] / max(body.tips[0, 1], 1e-9) - LYING[0]) / (LYING[1] - LYING[0]))
    motion = _raise_skin(collider, motion, (*TRUNK, Part.COLLAR), lying, fps)
    in_trunk = np.isin(range(len(body)), [bone for each in body.chains if each.part in TRUNK for bone in each.bones])
    motion, carried = bend_up(collider, motion, ~(body.in_legs(down) | in_trunk), fps), _find_carried(body)
    for bone in body.bones_of(Part.HEAD)[:1] if body.legs else ():
        if collider.depths(motion)[:, points := carried[bone, collider.bones]].max() > SUNK_MUZZLE:
            motion = _rotate_bones(body, motion, carried[bone], _forward_turns(collider, motion, bone, points, fps))
    return _raise_skin(collider, motion, (Part.NECK, Part.HEAD), lying, fps)


def bend_up(collider: Collider, motion: BodyMotion, is_free: Bools, fps: float) -> BodyMotion:
    """Turns the free bones (F or 1, B), from the trunk outwards, until what they carry is out of the floor."""
    body, depths, carried = collider.body, collider.depths(motion), _find_carried(collider.body)
    for bone in (bone for chain in body.chains for bone in chain.bones):
        points = carried[bone, collider.bones]
        if is_free[:, bone].any() and (depths[:, points] * is_free[:, [bone]]).max() > 1e-3:
            turns = _lifting_turns(collider, motion, bone, points, fps) * is_free[:, [bone]]
            motion = _rotate_bones(body, motion, carried[bone], turns)
            depths = collider.depths(motion)
    return motion


def lift_body(collider: Collider, motion: BodyMotion, down: Bools, fps: float) -> BodyMotion:
    """What no bend could raise, such as a knee right under its hip, raises the body. Planted feet hold it back."""
    stands = down.any(axis=1)
    lift = envelope(collider.depths(motion).max(axis=1) * ~stands, EASE_SECONDS * fps)
    return motion.translate(np.maximum(lift - HELD_BACK * stands, 0)[:, None] * UP)


def limit_depth(collider: Collider, motion: BodyMotion, before: BodyMotion, fps: float) -> BodyMotion:
    """Raises the body where it is deeper in the floor than `before`, as when an eased leg pushes a frame early."""
    sunk = collider.depths(motion).max(axis=1) - np.maximum(collider.depths(before).max(axis=1), 0)
    return motion.translate(envelope(sunk, PUSH_SECONDS * fps)[:, None] * UP)


def _raise_skin(
    collider: Collider, motion: BodyMotion, parts: tuple[Part, ...], shares: Floats, fps: float
) -> BodyMotion:
    """By a share of those parts' depth. The feet stay where they are, as long as the legs reach."""
    if not (shares.any() and (points := collider.find_skin(parts)).any()):
        return motion
    lift = envelope(collider.depths(motion)[:, points].max(axis=1) * shares, EASE_SECONDS * fps)
    if lift.max() < 1e-3:
        return motion
    return place_ankles(collider.body, motion.translate(lift[:, None] * UP), motion.tips[:, collider.body.ankles])


def _find_carried(body: Body) -> Bools:
    """(B, B): each bone, and all that hang from it."""
    carried = np.eye(len(body), dtype=bool)
    for bone in range(len(body) - 1, 0, -1):
        carried[body.parents[bone]] |= carried[bone]
    return carried


def _rotate_bones(body: Body, motion: BodyMotion, bones: Bools, turns: Floats) -> BodyMotion:
    rotations = motion.rotations.copy()
    rotations[:, bones] = from_vectors(turns)[:, None] @ rotations[:, bones]
    return body.forward_kinematics(rotations, motion.hips)


def _forward_turns(collider: Collider, motion: BodyMotion, bone: int, points: Bools, fps: float) -> Floats:
    """A grazing muzzle points straight down, where no way up is the shortest. It swings forward."""
    head = collider.body.locate_heads(motion, bone)
    spokes, depths = collider.points(motion)[:, points] - head[:, None], collider.depths(motion)[:, points]
    forward = unit(motion.rotations[:, 0, :, 2] * HORIZONTAL)
    ahead, above = (spokes * forward[:, None]).sum(axis=-1), spokes[..., 1]
    wanted = np.arcsin(np.clip((above + depths) / (np.hypot(ahead, above) + 1e-9), -1, 0))
    angles = np.clip(wanted - np.arctan2(above, ahead), 0, np.pi / 2) * (depths > 0)
    is_upright = motion.rotations[:, 0, 1, 1] > 0.7
    return cross(forward, UP) * envelope(angles.max(axis=1) * is_upright, EASE_SECONDS * fps)[:, None]


def _lifting_turns(collider: Collider, motion: BodyMotion, bone: int, points: Bools, fps: float) -> Floats:
    """(F, 3): rotation vectors about the bone's head. Its own points are raised whole; those further out, in part."""
    heads, places = motion.tips - rotate(motion.rotations, collider.body.vectors), collider.points(motion)[:, points]
    spokes, owners = places - heads[:, [bone]], collider.bones[points]
    leverage = smoothstep((length(unit(places - heads[:, owners]) * HORIZONTAL) - 0.4) / 0.4) * (owners != bone)
    depths = np.maximum(collider.depths(motion)[:, points], 0) * (1 - LEFT_TO_OWNER * leverage)
    radii = length(spokes) + 1e-9
    angles = np.arcsin(np.clip((spokes[..., 1] + depths) / radii, -1, 0.7)) - np.arcsin(spokes[..., 1] / radii)
    # A bone that points straight down has no way up. Fading the turn out there keeps it from flipping over.
    axes = cross(unit(spokes), UP)
    angles = np.maximum(angles, 0) * np.clip(4 * length(axes) - 0.4, 0, 1)
    direction = gaussian_filter1d((axes * angles[..., None]).sum(axis=1), EASE_SECONDS * fps / 3, axis=0)
    return unit(direction) * envelope(angles.max(axis=1), EASE_SECONDS * fps)[:, None]

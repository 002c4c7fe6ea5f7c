"""Seats a four-legged body on the floor, or lays it there, as the source is.

Angles that seat a cat leave a horse's rump in the air and put its hooves through the floor. So the heights of the hips
and shoulders are carried over instead, and the legs make room.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion, Part, find_sole
from ..anatomy.leg_ik import place_ankles, socket_heights, sockets_of
from ..core.arrays import HORIZONTAL, UP, Floats, cross, length, smoothstep, unit
from ..core.rotations import from_vectors, rotate, rotation_between, scale_angles
from ..models.library.editing import leg_bones

# Heights are shares of those in the neutral stance.
SINKING, DOWN = 0.8, 0.5  # between these the solver takes over
LOW, ON_THE_FLOOR = 0.7, 0.25  # an end of the source's trunk that gets so low is meant to reach the floor
STRAIGHT_FORELEGS = (0.25, 0.5, 0.87, 1, 2), (0.32, 0.5, 0.95, 0.98, 2)  # the source's shoulders, and the target's
STEEPEST, LEAST_SHOULDERS = np.radians(55), 0.85  # a short trunk bends its elbows before it gets steeper
TIGHTEST = 0.4  # of a leg's span, to which it folds
FLAT_ANKLE, FORWARD = 0.05, np.array([0.0, 0.0, 1.0])
EASE, ROUNDS = 2.0, 4


def rest_on_haunches(source: Body, given: BodyMotion, body: Body, poses: BodyMotion) -> BodyMotion:
    """Both motions are in the heading's frame."""
    theirs, ours = socket_heights(source, given), socket_heights(body, poses)
    shares = smoothstep((SINKING - (wanted := _reach_the_floor(theirs))[:, :1]) / (SINKING - DOWN))
    wanted[:, 1] = np.interp(wanted[:, 1], *STRAIGHT_FORELEGS)
    # An end of the trunk that lies on its flank needs no room for its legs.
    ups = given.rotations[:, [source.parents[leg.upper[0]] for leg in source.legs[::2]], 1, 1]
    shares = gaussian_filter1d(shares * smoothstep((ups - 0.1) / 0.3), EASE, axis=0, mode="nearest")
    if not shares.any():
        return poses
    heights = ours + shares.max(axis=1, keepdims=True) * (wanted - ours)
    lowered = _place_trunk(body, poses, heights)
    carried = lowered.tips[:, body.ankles]
    ankles = carried + shares.repeat(2, axis=1)[..., None] * (poses.tips[:, body.ankles] - carried)
    return _place_feet(body, lowered, ankles, shares.repeat(2, axis=1), heights.repeat(2, axis=1))


def _reach_the_floor(heights: Floats) -> Floats:
    """(F, 2). How high a rig's joints are when its skin is on the floor differs from artist to artist."""
    lowest = heights[[0, -1]].min(axis=0)
    gains = np.where(lowest < LOW, (1 - ON_THE_FLOOR) / np.maximum(1 - lowest, 1 - LOW), 1)
    return np.where(heights < 1, np.maximum(1 - (1 - heights) * gains, ON_THE_FLOOR), heights)


def _place_trunk(body: Body, poses: BodyMotion, heights: Floats) -> BodyMotion:
    """Pitches it and lowers it. The legs, the neck and the tail keep their rotations."""
    built = body.heads[[leg.upper[0] for leg in body.legs], 1].reshape(2, 2).mean(axis=1)
    hind, fore = sockets_of(body, poses).reshape(-1, 2, 2, 3).mean(axis=2).swapaxes(0, 1)
    line, (low, high) = fore - hind, (heights * built).T
    span = length(line) + 1e-9
    steepest = np.maximum(now := np.arcsin(line[:, 1] / span), STEEPEST)
    high = np.clip(low + span * np.sin(steepest), LEAST_SHOULDERS * high, high)
    pitch = np.minimum(np.arcsin(np.clip((high - low) / span, -1, 1)), steepest)
    turn = from_vectors(unit(cross(line, UP)) * (pitch - now)[:, None])
    is_kept = leg_bones(body)
    is_kept[[*body.bones_of(Part.NECK), *body.bones_of(Part.HEAD), *body.bones_of(Part.TAIL)]] = True
    rotations = np.where(is_kept[:, None, None], poses.rotations, turn[:, None] @ poses.rotations)
    pitched = body.forward_kinematics(rotations, poses.hips)
    return pitched.translate((high - sockets_of(body, pitched)[:, 2:, 1].mean(axis=1))[:, None] * UP)


def _place_feet(body: Body, poses: BodyMotion, ankles: Floats, shares: Floats, heights: Floats) -> BodyMotion:
    """Where a leg folds no further, or its hock would be in the floor, its foot goes forward along the floor."""
    poses, ankles, levels = _flatten_feet(body, poses, ankles, shares * smoothstep((SINKING - heights) / (1 - DOWN)))
    sockets = sockets_of(body, poses)
    spans = ankles - sockets
    spans[..., 1] = levels - sockets[..., 1]
    least, most = (
        np.sqrt(np.maximum((share * body.leg_spans) ** 2 - spans[..., 1] ** 2, 0)) for share in (TIGHTEST, 1)
    )
    for _ in range(ROUNDS):
        spans[..., 2] = np.clip(spans[..., 2], least, most)
        placed = place_ankles(body, poses, ankles + shares[..., None] * (sockets + spans - ankles))
        lowest = np.stack([placed.tips[:, leg.upper, 1].min(axis=1) for leg in body.legs], axis=1)
        spans[..., 2] += 1.5 * gaussian_filter1d(np.maximum(FLAT_ANKLE / 2 - lowest, 0), EASE, axis=0, mode="nearest")
    return placed


def _flatten_feet(body: Body, poses: BodyMotion, ankles: Floats, shares: Floats) -> tuple[BodyMotion, Floats, Floats]:
    """A long foot is laid down about its paw, which stays as it was built.

    Also returns the ankles, and the heights (F, legs) at which those put the soles on the floor.
    """
    rotations, ankles, levels = poses.rotations.copy(), ankles.copy(), np.zeros(shares.shape)
    for number, leg in enumerate(body.legs):
        built = body.tips[list(leg.soles), 1]
        is_sole, offset = find_sole(built), np.zeros((len(poses), 3))
        levels[:, number] = built[0] if is_sole[0] else FLAT_ANKLE
        for place, bone in enumerate(leg.foot):
            line = rotate(rotations[:, bone], body.vectors[bone])
            wanted = 0 * line + body.vectors[bone] if is_sole[place] else unit(line * HORIZONTAL) + 2 * FORWARD
            turn = scale_angles(rotation_between(line, wanted), shares[:, number])
            rotations[:, bone], offset = turn @ rotations[:, bone], offset + rotate(turn, line)
            ankles[:, number] += (line - rotate(turn, line)) * HORIZONTAL
            if is_sole[place + 1]:
                levels[:, number] = np.maximum(levels[:, number], built[place + 1] - offset[:, 1])
    return body.forward_kinematics(rotations, poses.hips), ankles, levels

"""Retargets an example, and mends what goes wrong between animals of different builds."""

from functools import reduce

import numpy as np

from ..anatomy.body import Body, Part, Plan
from ..anatomy.leg_ik import place_ankles, sockets_of
from ..core.arrays import Floats, smoothstep, unit
from ..core.rotations import from_columns, from_vectors, inverse, rotate, rotation_between, scale_angles, to_columns
from ..models.features import decode_poses, replace_poses
from ..models.library.editing import apply_bends, bends_of
from ..models.library.tracks import Tracks
from .direct import retarget_features
from .haunches import rest_on_haunches

HOVERING = 0.05  # hip heights
HANGING = 0.7  # the sine of a tail's droop
SHORTEST_LEVER, ROUNDS = 0.5, 3


def retarget_example(motion: Floats, source: Body, body: Body, rests: bool = False) -> Floats:
    """`rests`: where the source is low, it sits or lies, and is not creeping or gathering itself to jump."""
    result = _keep_tail_behind(_carry_tail(retarget_features(motion, source, body), source, body), body)
    if not source.plan == body.plan == Plan.FOUR_LEGS:
        return result
    result = _lower_forelegs(_make_room(result, body), body, Tracks(source, motion).clearances[:, 2:].min(axis=1))
    if not rests:
        return result
    rested = rest_on_haunches(source, decode_poses(source, motion), body, decode_poses(body, result))
    return replace_poses(body, result, rested)


def _make_room(motion: Floats, body: Body) -> Floats:
    """A hind leg folds only so far. Where that would push its foot through the floor, the foot goes forward instead."""
    depths = np.maximum(-Tracks(body, motion).clearances, 0) * [1, 1, 0, 0]
    if depths.max() < HOVERING:
        return motion
    poses = decode_poses(body, motion)
    sockets = sockets_of(body, poses)
    spans = poses.tips[:, body.ankles] - sockets
    raised = spans[..., 1] + depths
    ahead = np.sqrt(np.maximum(spans[..., 1] ** 2 + spans[..., 2] ** 2 - raised**2, 0))
    spans[..., 1], spans[..., 2] = raised, spans[..., 2] + (ahead - spans[..., 2]) * smoothstep(depths / HOVERING)
    return replace_poses(body, motion, place_ankles(body, poses, sockets + spans))


def _lower_forelegs(motion: Floats, body: Body, clearances: Floats) -> Floats:
    """A long body that sat as steeply as a short one would hold its forefeet in the air. So it leans to the floor."""
    is_down = np.interp(clearances, [HOVERING, 4 * HOVERING], [1, 0])
    is_kept = body.in_legs(np.array([[1, 1, 0, 0]], bool))[0]
    is_kept[[*body.bones_of(Part.NECK), *body.bones_of(Part.HEAD)]] = True  # or it would gaze at the floor
    for _ in range(ROUNDS):
        tracks = Tracks(body, motion)
        gaps = np.maximum(tracks.clearances[:, 2:].min(axis=1) - clearances.clip(0), 0) * is_down
        if gaps.max() < HOVERING:
            break
        levers = np.maximum(tracks.tips[:, body.ankles[2:], 2].mean(axis=1), SHORTEST_LEVER)
        poses, pitch = decode_poses(body, motion), from_vectors(np.outer(np.minimum(gaps / levers, 0.4), [1, 0, 0]))
        rotations = np.where(is_kept[:, None, None], poses.rotations, pitch[:, None] @ poses.rotations)
        ankles = poses.tips[:, body.ankles] - np.einsum("f,l,c->flc", gaps, [0, 0, 1, 1], [0, 1, 0])
        motion = replace_poses(body, motion, place_ankles(body, body.forward_kinematics(rotations, poses.hips), ankles))
    return motion


def _carry_tail(motion: Floats, source: Body, body: Body) -> Floats:
    """A hanging tail lifts to stream behind a gallop. One that is built straight out is there already, and need not."""
    theirs, ours = (list(each.bones_of(Part.TAIL)) for each in (source, body))
    if not (theirs and ours and body.legs):
        return motion
    their_line, our_line = (unit(each.vectors[bones].sum(axis=0)) for each, bones in ((source, theirs), (body, ours)))
    bends = bends_of(motion, body)
    carried = from_columns(to_columns(bends[:, ours[0]] @ _half_of_the_rest(bends[:, ours[1:]])).mean(axis=0))
    if (needed := rotation_between(our_line, carried @ their_line)).trace() <= carried.trace():
        return motion
    bends[:, ours[0]] = needed @ carried.T @ bends[:, ours[0]]
    return apply_bends(motion, body, bends, np.arange(len(body)) == ours[0])


def _keep_tail_behind(motion: Floats, body: Body) -> Floats:
    """A tail that is built hanging has the hindquarters right in front of it, so it only swings out and back."""
    bones = list(body.bones_of(Part.TAIL))
    if not (bones and body.legs) or unit(body.vectors[bones].sum(axis=0))[1] > -HANGING:
        return motion
    poses = decode_poses(body, motion)
    rotations, hips = poses.rotations.copy(), poses.rotations[:, :1]
    built, lines = unit(body.vectors[bones]), rotate(inverse(hips) @ rotations[:, bones], unit(body.vectors[bones]))
    allowed = lines.copy()
    allowed[..., 2] = np.minimum(lines[..., 2], built[:, 2])
    rotations[:, bones] = hips @ rotation_between(lines, unit(allowed)) @ inverse(hips) @ rotations[:, bones]
    bends = inverse(rotations[:, body.parents]) @ rotations
    return apply_bends(motion, body, bends, np.isin(range(len(body)), bones))


def _half_of_the_rest(bends: Floats) -> Floats:
    """(F, 3, 3): a chain's line turns about half as far as its end."""
    return scale_angles(reduce(np.matmul, bends.swapaxes(0, 1), np.tile(np.eye(3), (len(bends), 1, 1))), 0.5)

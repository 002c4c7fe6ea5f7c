"""Turns the spine, the neck and the head towards a target."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..anatomy.leg_ik import place_ankles
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, cross, length, unit
from ..core.rotations import about_y, from_vectors, inverse, rotate, to_vectors
from ..models.features import heading_of
from ..models.library.editing import leg_bones
from .bending import turn_bones
from .easing import Span, Track

SHARES = {Part.SPINE: 0.25, Part.NECK: 0.35, Part.HEAD: 0.4}  # of the turn, for a person
ANIMAL_SHARES = {Part.SPINE: 0.06, Part.NECK: 0.64, Part.HEAD: 0.3}
# Past the widest turn, the head comes round to the front, so that it does not flip as a target passes behind.
YAWS = np.radians([[-180, -155, -125, 125, 155, 180], [0, -125, -125, 125, 125, 0]])
STEEPEST = np.radians(75)
STEEP = 0.8, 0.95  # sines of the head's own pitch
EYES = 0.2  # of the way along the head


def find_head(body: Body) -> int:
    """Or whatever ends the trunk."""
    return (0, *(bone for part in SHARES for bone in body.bones_of(part)))[-1]


def track_looks(
    body: Body, motion: BodyMotion, spans: Sequence[Span], is_keyed: Bools, fps: float, loop: bool
) -> Track:
    """From one target to the next, the gaze sweeps evenly round the front, wherever the straight line would pass."""
    eyes, facing = _find_eyes(body, motion), about_y(heading_of(motion.rotations[:, 0]))

    def to_angles(span: Span) -> Span:
        x, y, z = rotate(inverse(facing[span.frames]), span.points - eyes[span.frames]).T
        angles = [np.arctan2(x, z), np.arctan2(y, np.hypot(x, z)), np.log(x**2 + y**2 + z**2 + 1e-9) / 2]
        return replace(span, points=np.column_stack(angles))

    track = Track.of(list(map(to_angles, spans)), is_keyed, fps, np.zeros(3) if loop else None)
    yaws, pitches, sizes = track.points.T
    lines = rotate(facing @ about_y(yaws), np.column_stack([0 * pitches, np.sin(pitches), np.cos(pitches)]))
    return replace(track, points=eyes + np.exp(sizes)[:, None] * lines)


def turn_spine(body: Body, motion: BodyMotion, track: Track) -> BodyMotion:
    """Its share alone. Pins are met after this, and then `turn_head` does the rest."""
    shares = _share_out(body, ())
    shares[~np.isin(np.arange(len(body)), body.bones_of(Part.SPINE))] = 0
    turned = _turn(body, motion, *_measure_lacks(body, motion, motion, track), shares)
    if body.plan == Plan.HUMANOID or not body.legs:
        return turned
    rotations, in_legs = turned.rotations.copy(), leg_bones(body)
    rotations[:, in_legs] = motion.rotations[:, in_legs]
    return place_ankles(body, body.forward_kinematics(rotations, motion.hips), motion.tips[:, body.ankles])


def turn_head(body: Body, motion: BodyMotion, track: Track, fixed: Collection[int]) -> BodyMotion:
    """Without the `fixed` bones, which a pin depends on."""
    has_neck = body.bones_of(Part.NECK) or body.bones_of(Part.HEAD)
    shares = _share_out(body, [*fixed, *(body.bones_of(Part.SPINE) if has_neck else ())])
    turned = motion
    for _ in range(3):  # the eyes move as the head turns
        turned = _turn(body, motion, *_measure_lacks(body, motion, turned, track), shares)
    return turned


def measure_gaze_errors(body: Body, motion: BodyMotion, points: Floats) -> Floats:
    """(F,) in degrees."""
    cosines = (unit(points - _find_eyes(body, motion)) * motion.rotations[:, find_head(body), :, 2]).sum(axis=1)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))


def _share_out(body: Body, fixed: Collection[int]) -> Floats:
    shares = np.zeros(len(body))
    for part, share in (SHARES if body.plan == Plan.HUMANOID else ANIMAL_SHARES).items():
        bones = list(body.bones_of(part))
        shares[bones] = share / max(len(bones), 1)
    shares[list(fixed)] = 0
    return shares / (shares.sum() or 1)


def _find_eyes(body: Body, motion: BodyMotion) -> Floats:
    head = (body.bones_of(Part.HEAD) or (find_head(body),))[0]
    return motion.tips[:, head] - (1 - EYES) * rotate(motion.rotations[:, head], body.vectors[head])


def _measure_lacks(body: Body, motion: BodyMotion, turned: BodyMotion, track: Track) -> tuple[Floats, Floats]:
    """Yaws (F,), and pitches as rotation vectors (F, 3), that the motion lacks if its eyes end up as in `turned`."""
    facing = about_y(heading_of(motion.rotations[:, 0]))
    wanted = unit(rotate(inverse(facing), track.points - _find_eyes(body, turned)))
    own_left, _, own = (inverse(facing) @ motion.rotations[:, find_head(body)]).transpose(2, 0, 1)
    # A head that points straight down shows its yaw only by its sides.
    steepness = np.interp(np.abs(own[:, 1:2]), STEEP, (0, 1))
    ahead = unit((1 - steepness) * own * HORIZONTAL + steepness * cross(own_left, UP))
    own_yaw, own_pitch = np.arctan2(ahead[:, 0], ahead[:, 2]), np.arctan2(own[:, 1], (own * ahead).sum(axis=1))
    yaws = np.interp(np.arctan2(wanted[:, 0], wanted[:, 2]), *YAWS) - own_yaw
    pitches = np.arcsin(wanted[:, 1].clip(-1, 1)).clip(-STEEPEST, STEEPEST) - own_pitch
    left = (facing @ about_y(own_yaw))[..., 0]
    return track.weights * yaws, -(track.weights * pitches)[:, None] * left


def _turn(body: Body, motion: BodyMotion, yaws: Floats, pitches: Floats, shares: Floats) -> BodyMotion:
    """Each bone pitches and then yaws by the shares up to it, so that the head stays level."""
    turns, bones = np.zeros((len(motion), len(body), 3)), np.flatnonzero(shares)
    if not len(bones) or not (np.abs(yaws) + length(pitches)).any():
        return motion
    summed = np.append(0, np.cumsum(shares[bones]))[:, None]
    whole = from_vectors(summed * (yaws[:, None] * UP)[:, None]) @ from_vectors(summed * pitches[:, None])
    turns[:, bones] = to_vectors(inverse(whole[:, :-1]) @ whole[:, 1:])
    return body.forward_kinematics(turn_bones(body, motion.rotations, turns), motion.hips)

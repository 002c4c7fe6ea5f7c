"""Motion as the built-in model sees it: (frames, bones, 10) at 30 frames a second, each of about unit size.

Poses are given in the heading's frame, over the hips, as changes from the neutral stance. So features do not
depend on where the body is or which way it faces, and windows can be cut, looped and joined anywhere.

channel  the hips                                  every other bone
0-2      sideways speed, height, forward speed     the position of its tip
3-8      rotation (6D)                             rotation (6D)
9        rate of turning                           soles: 1 while the tip is planted; others: 1 in flight or in water
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..anatomy.leg_ik import measure_bends, place_ankles, sockets_of
from ..core.arrays import HORIZONTAL, Floats, accumulate_steps, length, unit
from ..core.rotations import about_y, from_columns, rotate, to_columns, twist_about_y
from ..network.topology import Topology

FPS = 30
CHANNELS = 10
POSITION, ROTATION, CONTACT = slice(0, 3), slice(3, 9), 9
HEIGHT = 1
PATH = [0, 2, 9]  # the hips' channels that move the body over the floor
MIRROR_SIGNS = np.array([-1, 1, 1, 1, -1, -1, -1, 1, 1, 1])

LEG_UNIT = 0.2  # for positions of the hips and legs, in the body's units
REACH_UNIT = 0.4  # for other positions, as a share of the bone's distance from the hips
ROTATION_UNIT = 0.35
PATH_UNITS = np.array([0.7, 1.3, 1.2]) / FPS  # per frame
UNTURNED = to_columns(np.eye(3))

BENT_DOUBT = 4.0  # a folded leg's rotations have so many times the variance of its ankle's position
HEADING_BLUR = 4.0  # frames; keeps the sway of the hips out of the heading
PLANTED_HEIGHT = 0.06
PLANTED_SPEED = 0.35  # units a second, plus a share of the body's own speed

REST_SIZE = 13
LABEL_SIZE = len(Part) + len(Plan) + 6


@dataclass(frozen=True)
class Trajectory:
    ground: Floats  # (F, 3) the point of the floor under the hips
    heading: Floats  # (F,) radians from +Z towards +X, unwrapped

    def to_channels(self) -> Floats:
        """(F, 3): the step from each frame to the next, the last one repeated."""
        steps = rotate(about_y(-self.heading[:-1]), np.diff(self.ground, axis=0))
        channels = np.stack([steps[:, 0], steps[:, 2], np.diff(self.heading)], axis=1) / PATH_UNITS
        return np.concatenate([channels, channels[-1:]])

    def to_world(self, poses: BodyMotion) -> BodyMotion:
        """From the heading's frame to the world."""
        return poses.rotate(about_y(self.heading)).translate(self.ground)

    def to_heading_frame(self, motion: BodyMotion) -> BodyMotion:
        return motion.translate(-self.ground).rotate(about_y(-self.heading))

    @classmethod
    def of(cls, features: Floats, heading: Floats | None = None) -> "Trajectory":
        """Starts at the origin; facing +Z, unless the steps are to be taken at other headings."""
        sideways, forward, turn = (features[:-1, 0, PATH] * PATH_UNITS).T
        heading = accumulate_steps(turn) if heading is None else heading
        return cls(
            accumulate_steps(rotate(about_y(heading[:-1]), np.stack([sideways, 0 * turn, forward], axis=1))), heading
        )


def encode(body: Body, motion: BodyMotion, path: Trajectory | None = None) -> Floats:
    path = path or Trajectory(motion.hips * HORIZONTAL, heading_of(motion.rotations[:, 0]))
    features = encode_poses(body, path.to_heading_frame(motion))
    features[:, 0, PATH] = path.to_channels()
    features[:, body.soles, CONTACT] = _detect_contacts(body, motion)
    return features


def decode(body: Body, features: Floats, path: Trajectory | None = None) -> BodyMotion:
    """Bones keep their lengths. Legs bend to the features' ankle positions, which rotations alone would miss."""
    stated = decode_poses(body, features)
    poses = body.forward_kinematics(stated.rotations, stated.hips)
    if body.legs:
        poses = place_ankles(body, poses, _reconcile_ankles(body, poses, stated.tips[:, body.ankles]))
    return (path or Trajectory.of(features)).to_world(poses)


def _reconcile_ankles(body: Body, turned: BodyMotion, ankles: Floats) -> Floats:
    """The straighter a leg, the more its rotations say how far it reaches: there a centimetre is 10° at the knee."""
    sockets = sockets_of(body, turned)
    reach, spans = length(turned.tips[:, body.ankles] - sockets), ankles - sockets
    trust = 1 / (1 + BENT_DOUBT * measure_bends(body, reach) ** 2)
    return ankles + (trust * (reach - length(spans)))[..., None] * unit(spans)


def contacts(body: Body, features: Floats) -> Floats:
    return np.clip(features[..., CONTACT], 0, 1) * np.isin(np.arange(len(body)), body.soles)


def flight_flag_bones(body: Body) -> list[int]:
    return [bone for bone in range(1, len(body)) if bone not in body.soles]


def encode_poses(body: Body, poses: BodyMotion) -> Floats:
    """Poses that are already in the heading's frame; no travel and no contacts."""
    features = np.zeros((len(poses), len(body), CHANNELS))
    features[..., POSITION] = (poses.tips - body.tips) / position_units(body)
    features[..., ROTATION] = (to_columns(poses.rotations) - UNTURNED) / ROTATION_UNIT
    return features


def replace_poses(body: Body, features: Floats, poses: BodyMotion) -> Floats:
    """Other poses, with the same travel and contacts."""
    result = encode_poses(body, poses)
    result[..., CONTACT], result[:, 0, PATH] = features[..., CONTACT], features[:, 0, PATH]
    return result


def decode_poses(body: Body, features: Floats) -> BodyMotion:
    """The poses in the heading's frame, exactly as stated: tips and rotations need not agree."""
    return BodyMotion(from_columns(features[..., ROTATION] * ROTATION_UNIT + UNTURNED), decode_tips(body, features))


def decode_tips(body: Body, features: Floats) -> Floats:
    tips = features[..., POSITION] * position_units(body) + body.tips
    tips[:, 0, [0, 2]] = 0
    return tips


def mirror(features: Floats) -> Floats:
    """The same motion on `body.mirrored()`."""
    flipped = features * MIRROR_SIGNS
    flipped[:, 0, PATH[-1]] *= -1
    return flipped


def reverse(features: Floats) -> Floats:
    """The same motion, played from its end."""
    flipped = features[::-1].copy()
    flipped[:, 0, PATH] = -np.roll(flipped[:, 0, PATH], -1, axis=0)
    return flipped


def topology_of(body: Body, eigenvectors: int) -> Topology:
    """Labels come from the anatomy, never from names, so nameless rigs fare the same."""
    labels = np.zeros((len(body), LABEL_SIZE))
    for chain in body.chains:
        last_rank = max(other.rank for other in body.chains if other.part == chain.part)
        foreness = 2 * chain.rank / last_rank - 1 if last_rank else 0
        for bone in chain.bones:
            place = [chain.side, foreness, chain.side * foreness, *(2 * body.spans[bone] - 1), bone in body.soles]
            labels[bone] = [*2 * np.eye(len(Part))[chain.part], *np.eye(len(Plan))[body.plan], *place]
    lengths = length(body.vectors)[:, None]
    rest = np.concatenate([body.heads, body.tips, 2 * body.vectors, unit(body.vectors), 2 * lengths], axis=1)
    return Topology.of_tree(body.parents, np.arcsinh(rest), labels, eigenvectors)


@lru_cache(maxsize=64)
def position_units(body: Body) -> Floats:
    """(B, 1). A long tail swings further than a short one; measured against its length, it swings alike."""
    steps, reach = length(body.tips - body.tips[body.parents]), np.zeros(len(body))
    for bone in range(1, len(body)):
        reach[bone] = reach[body.parents[bone]] + steps[bone]
    units = np.maximum(REACH_UNIT * reach, LEG_UNIT)
    units[[bone for leg in body.legs for bone in (*leg.upper, *leg.foot)]] = LEG_UNIT
    return units[:, None]


def heading_of(hips: Floats, blur: float = HEADING_BLUR) -> Floats:
    """The hips' twist about Y. Upside down it has no meaning, and the blur carries the heading across."""
    twist = twist_about_y(hips)
    sure = np.abs(twist) > 0.6
    sure[np.abs(twist).argmax()] = True
    frames = np.arange(len(hips))
    heading = np.interp(frames, frames[sure], np.unwrap(np.angle(twist[sure])))
    return gaussian_filter1d(heading, blur, mode="reflect") if blur else heading


def _detect_contacts(body: Body, motion: BodyMotion) -> Floats:
    speeds = length(np.gradient(motion.tips, axis=0)) * FPS
    slow = speeds[:, body.soles] < PLANTED_SPEED + 0.35 * speeds[:, :1]
    low = motion.tips[:, body.soles, 1] - body.tips[body.soles, 1] < PLANTED_HEIGHT
    return (slow & low).astype(float)

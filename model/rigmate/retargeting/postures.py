"""Between bodies of different builds, a trunk keeps what its posture means, and not its angles.

Copied as they are, a runner's lean would put a dog's nose in the ground, and a fall would stand it on its tail.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..anatomy.body import Body, BodyMotion, Part, Plan
from ..core.arrays import Floats, smoothstep
from ..core.rotations import from_vectors, inverse, scale_angles, to_vectors

DOWN, UPRIGHT = 0.3, 0.6  # shares of their heights at which both ends of a trunk count as fallen, and as up
LEAN = 1.3  # radians that an upright trunk leans, for a chest that has sunk by its whole height
STEEPEST = 0.9  # sine
FLANK = 0.85  # a stout body that has tipped over lies higher
TIPPING, LYING = np.radians([15, 85])
SWAY, BEND, NOD = 0.4, 0.3, 0.5  # how much is kept of the hips' twist and roll, the spine's bend and the head's
EASE_SECONDS = 0.06


def differ_in_build(source: Body, target: Body) -> bool:
    return bool(source.legs and target.legs and source.plan != target.plan)


def measure_fall(body: Body, poses: BodyMotion) -> Floats:
    """(F,): from 0 on its legs to 1 on the floor."""
    if not body.legs:
        return np.zeros(len(poses))
    height, tilt = 1 + np.maximum(*_rises(body, poses)), np.arccos(np.clip(poses.rotations[:, 0, 1, 1], -1, 1))
    on_its_flank = smoothstep((tilt - TIPPING) / (LYING - TIPPING)) * smoothstep((FLANK - height) / (FLANK - UPRIGHT))
    return np.maximum(smoothstep((UPRIGHT - height) / (UPRIGHT - DOWN)), on_its_flank)


def adapt_posture(source: Body, given: BodyMotion, target: Body, fps: float) -> BodyMotion:
    """The source's poses, in the heading's frame, with its trunk held as the target would hold its own."""
    fallen = gaussian_filter1d(measure_fall(source, given), EASE_SECONDS * fps, mode="nearest")
    hips, attitude = given.rotations[:, 0], _attitude(source, given, target, fallen)
    turn = scale_angles(attitude @ inverse(hips), fallen)  # on its feet, the legs stay where they are
    result = given.translate(-given.hips).rotate(turn).translate(given.hips)
    rotations = result.rotations.copy()
    for chain in source.chains:
        if chain.part not in (Part.LEG, Part.FOOT):
            own = inverse(hips)[:, None] @ given.rotations[:, chain.bones]
            if chain.part in (Part.NECK, Part.HEAD):  # a head is held against the world, while its body is up
                own = scale_angles(
                    inverse(attitude)[:, None] @ result.rotations[:, chain.bones], NOD * (1 - fallen[:, None])
                )
            elif chain.part == Part.SPINE:  # its pitch is in the attitude already
                own = from_vectors(BEND * to_vectors(own) * [0, 1, 1])
            rotations[:, chain.bones] = attitude[:, None] @ own
    return BodyMotion(rotations, result.tips)


def _attitude(source: Body, given: BodyMotion, target: Body, fallen: Floats) -> Floats:
    """(F, 3, 3) for the target's hips."""
    hips_rise, chest_rise = _rises(source, given)
    _, chest_height, ahead = target.tips[_chest(target)] - target.tips[0] * [1, 0, 1]
    if target.plan == Plan.HUMANOID:
        pitch = LEAN * (hips_rise - chest_rise)
    else:
        pitch = np.arcsin(np.clip((hips_rise - chest_rise) * chest_height / max(ahead, 0.5), -STEEPEST, STEEPEST))
    sway = SWAY * to_vectors(given.rotations[:, 0]) * [0, 1, 1]
    standing = from_vectors(sway * (1 - fallen[:, None])) @ from_vectors(np.outer(pitch * (1 - fallen), [1, 0, 0]))

    # One way for the whole clip, or a body that rocks as it lands would flip over.
    sideways, _, backwards = fallen @ given.rotations[:, 0, 1] / (fallen.sum() + 1e-9)
    way = [0, 0, 1 if sideways >= 0 else -1]
    if target.plan == Plan.HUMANOID and abs(sideways) < 0.5:
        way = [-1 if backwards > 0.5 else 1, 0, 0]
    elif target.plan != Plan.HUMANOID and max(abs(sideways), abs(backwards)) < 0.5 and source.plan != Plan.HUMANOID:
        way = [0, 0, 0]  # it lies on its belly
    return from_vectors(np.outer(LYING * fallen, way)) @ standing


def _rises(body: Body, poses: BodyMotion) -> tuple[Floats, Floats]:
    """Of the hips and of the chest: -1 on the floor, 0 as built, and above that in the body's unit."""
    rest = np.maximum(body.tips[[0, _chest(body)], 1], 0.1)
    rises = poses.tips[:, [0, _chest(body)], 1] - body.tips[[0, _chest(body)], 1]
    hips, chest = np.where(rises < 0, rises / rest, rises).T
    return hips, chest


def _chest(body: Body) -> int:
    return (body.bones_of(Part.SPINE) or (0,))[-1]

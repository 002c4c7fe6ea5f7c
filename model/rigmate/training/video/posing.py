"""Poses for a figure. The corpus has few poses of animals, so they are varied."""

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Body, Part, Plan
from ...core.arrays import Floats, length
from ...core.rotations import from_vectors, inverse, scale_angles
from ...models import features
from ...models.library.clip import Clip
from ...retargeting.matching import Matching

# Spreads of each bone's bend about X, Y and Z, in radians.
PERSON_BENDS = {Part.ARM: (0.35, 0.3, 0.35), Part.LEG: (0.2, 0.1, 0.15), Part.HEAD: (0.2, 0.35, 0.1)}
ANIMAL_BENDS = {
    Part.HIPS: (0.12, 0.03, 0.05),
    Part.SPINE: (0.1, 0.08, 0.03),
    Part.NECK: (0.3, 0.18, 0.05),
    Part.HEAD: (0.3, 0.2, 0.1),
    Part.TAIL: (0.3, 0.25, 0.1),
    Part.LEG: (0.4, 0.04, 0.06),
    Part.FOOT: (0.4, 0.05, 0.05),
    Part.ARM: (0.15, 0.3, 0.35),
}
SWIMMER_BENDS = {Part.SPINE: (0.06, 0.15, 0.03), Part.TAIL: (0.1, 0.3, 0.05), Part.ARM: (0.3, 0.35, 0.35)}
SLIGHT_BEND = (0.08, 0.08, 0.08)
BEND_CHANCE, OTHER_FRAME_CHANCE = 0.55, 0.25
ROLL_CHANCE, ROLL = 0.06, (0.35, 0.0, 1.4)  # an animal that lies, rears or banks; spreads as above


def draw_poses(clip: Clip, body: Body, count: int, rng: Generator) -> Floats:
    """(count, B, 3, 3) from the clip, in the heading's frame; more often those that are far from its mean."""
    source, motion = clip.body, clip.features.astype(np.float32)
    rarity = 0.1 + length(motion[:, 1:, features.POSITION] - motion[:, 1:, features.POSITION].mean(axis=0)).mean(axis=1)
    motion = motion[rng.choice(len(motion), 2 * count, p=rarity / rarity.sum())].astype(float)
    if rng.random() < 0.5:
        motion, source = features.mirror(motion), source.mirror()
    rotations = Matching.by_anatomy(source, body).rotations(features.decode_poses(source, motion), lag=0)
    bends = inverse(rotations[:, body.parents]) @ rotations
    bends[:, 0] = rotations[:, 0]
    bends, others = bends[:count], bends[count:]

    table = PERSON_BENDS if body.plan == Plan.HUMANOID else ANIMAL_BENDS if body.legs else SWIMMER_BENDS
    angles = np.zeros((count, len(body), 3))
    for chain in body.chains:
        bones, spread = list(chain.bones), np.array(table.get(chain.part, SLIGHT_BEND))
        is_swapped = np.flatnonzero(rng.random(count) < OTHER_FRAME_CHANCE * (chain.side != 0))[:, None]
        bends[is_swapped, bones] = others[is_swapped, bones]
        shared = rng.normal(size=(count, 1, 3)) * (chain.side == 0)  # a neck or a tail curves as a whole
        angles[:, bones] = spread * (rng.normal(size=(count, len(bones), 3)) + shared) / (1 + (chain.side == 0)) ** 0.5
    angles *= (rng.random((count, 1, 1)) < BEND_CHANCE) * rng.uniform(0.3, 1.1, (count, 1, 1))
    if body.plan != Plan.HUMANOID:
        angles[:, 0] += (rng.random((count, 1)) < ROLL_CHANCE) * rng.normal(0, ROLL, (count, 3))
    rotations = from_vectors(angles) @ scale_angles(bends, rng.uniform(0.9, 1.15))
    for bone in range(1, len(body)):
        rotations[:, bone] = rotations[:, body.parents[bone]] @ rotations[:, bone]
    return rotations

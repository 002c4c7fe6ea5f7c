"""Invents bodies that the corpus lacks: other proportions, postures and bone counts."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..anatomy.body import MIRROR, Body, Chain, Part, Plan
from ..anatomy.understand import body_unit
from ..core.arrays import length
from ..core.rotations import from_vectors, rotate

# Spreads of a part's length (as a logarithm) and of its bones' pitch (in radians).
LENGTH_SPREAD = {Part.NECK: 0.3, Part.HEAD: 0.3, Part.TAIL: 0.35, Part.FOOT: 0.25, Part.COLLAR: 0.25, Part.HAND: 0.3}
PITCH_SPREAD = {Part.NECK: 0.2, Part.HEAD: 0.25, Part.TAIL: 0.3, Part.FOOT: 0.15, Part.SPINE: 0.08}
DROP_CHANCE = {Part.COLLAR: 0.15, Part.HAND: 0.12, Part.NECK: 0.1, Part.TAIL: 0.15}


def reshaped(body: Body, rng: Generator) -> Body:
    for part, chance in DROP_CHANCE.items():
        if rng.random() < chance and body.legs:
            body = _without(body, part)
    if body.plan == Plan.FOUR_LEGS:
        for rank in (0, 1):
            if len(body.bones_of(Part.LEG, 1, rank)) == 2 and rng.random() < 0.5:
                body = _with_jointed_legs(body, rank, rng)
    return _standing(_with_other_proportions(body, rng))


def _without(body: Body, part: Part) -> Body:
    kept = [bone for chain in body.chains if chain.part != part for bone in chain.bones]
    numbers = np.full(len(body), -1)
    for bone in range(len(body)):
        numbers[bone] = kept.index(bone) if bone in kept else numbers[body.parents[bone]]
    chains = tuple(replace(c, bones=tuple(numbers[list(c.bones)].tolist())) for c in body.chains if c.part != part)
    parents = np.concatenate([[-1], numbers[body.parents[kept[1:]]]])
    return Body(body.plan, chains, parents, body.heads[kept], body.tips[kept])


def _with_jointed_legs(body: Body, rank: int, rng: Generator) -> Body:
    """Splits the upper bones of a pair of legs: knees point forwards and elbows back."""
    along, bend = rng.uniform(0.4, 0.6), rng.uniform(0.05, 0.3) * (-1 if rank else 1)
    for side in (1, -1):
        bone = body.bones_of(Part.LEG, side, rank)[0]
        joint = body.heads[bone] + along * body.vectors[bone] + [0, 0, bend * length(body.vectors[bone])]

        def renumbered(chain: Chain, bone: int = bone) -> Chain:
            first, last = chain.bones[0], chain.bones[-1]
            return replace(chain, bones=tuple(range(first + (first > bone), last + (last >= bone) + 1)))

        parents = np.insert(body.parents + (body.parents >= bone), bone + 1, bone)
        heads, tips = np.insert(body.heads, bone + 1, joint, axis=0), np.insert(body.tips, bone, joint, axis=0)
        body = Body(body.plan, tuple(map(renumbered, body.chains)), parents, heads, tips)
    return body


def _with_other_proportions(body: Body, rng: Generator) -> Body:
    stretches, pitches = np.ones(len(body)), np.zeros(len(body))
    by_part = {part: rng.normal(0, LENGTH_SPREAD.get(part, 0.15)) for part in Part}
    for chain in body.chains:
        bones, twin = list(chain.bones), list(body.bones_of(chain.part, 1, chain.rank))
        if chain.side < 0 and len(twin) == len(bones):
            stretches[bones], pitches[bones] = stretches[twin], pitches[twin]
            continue
        animal_leg = chain.part == Part.LEG and body.plan != Plan.HUMANOID
        stretches[bones] = np.exp(by_part[chain.part] + rng.normal(0, 0.15 if animal_leg else 0.07, len(bones)))
        spread = 0.1 if animal_leg else PITCH_SPREAD.get(chain.part, 0.0)
        pitches[bones] = rng.normal(0, spread) * (not animal_leg) + rng.normal(0, spread, len(bones))
    turns = from_vectors(pitches[:, None] * [1, 0, 0]) * stretches[:, None, None]
    vectors = rotate(turns, body.vectors)
    sockets = rotate(turns[body.parents], body.heads - body.heads[body.parents])
    heads = body.heads.copy()
    for bone in range(1, len(body)):
        heads[bone] = heads[body.parents[bone]] + sockets[bone]
    width = np.where(MIRROR < 0, np.exp(rng.normal(0, 0.15)), 1)
    return replace(body, heads=heads * width, tips=heads * width + vectors * width)


def _standing(body: Body) -> Body:
    """Stretches the legs to one floor, and restores the body's unit."""
    heads, tips = body.heads.copy(), body.tips.copy()
    floor = tips[:, 1].min()
    if body.legs:
        lowest = [tips[list(leg.soles), 1].min() for leg in body.legs]
        floor = np.mean(lowest)
        for leg, low in zip(body.legs, lowest, strict=True):
            bones = [*leg.upper, *leg.foot]
            top = heads[bones[0], 1]
            stretch = np.clip((top - floor) / max(top - low, 1e-6), 0.6, 1.6)
            for points in (heads, tips):
                points[bones, 1] = top + stretch * (points[bones, 1] - top)
    unit = body_unit(replace(body, heads=heads, tips=tips), np.ptp(np.concatenate([heads, tips]), axis=0).max())
    return replace(body, heads=(heads - [0, floor, 0]) / unit, tips=(tips - [0, floor, 0]) / unit)

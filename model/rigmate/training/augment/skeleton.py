"""Invents bodies that the corpus lacks: other proportions, postures and bone counts."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...anatomy.body import MIRROR, Body, Chain, Part, Plan
from ...anatomy.understand import body_unit
from ...core.arrays import length
from ...core.rotations import from_vectors, rotate
from .bone_edits import add_chain, pool_bones, remove_chains, split_bone

# Spreads of a part's length (as a logarithm) and of its bones' pitch (in radians).
LENGTH_SPREAD = {Part.NECK: 0.3, Part.HEAD: 0.3, Part.TAIL: 0.35, Part.FOOT: 0.25, Part.COLLAR: 0.25, Part.HAND: 0.3}
PITCH_SPREAD = {Part.NECK: 0.2, Part.HEAD: 0.25, Part.TAIL: 0.3, Part.FOOT: 0.15, Part.SPINE: 0.08}
DROP_CHANCE = {Part.COLLAR: 0.15, Part.HAND: 0.12, Part.NECK: 0.1, Part.TAIL: 0.15, Part.FOOT: 0.06}
RECOUNT_CHANCE = 0.2  # of one bone more in a chain, and of one fewer
TAIL_CHANCE, WINGS_CHANCE = 0.08, 0.03


def reshape_body(body: Body, rng: Generator) -> Body:
    chances = DROP_CHANCE if body.legs else {Part.ARM: 0.2 * bool(body.bones_of(Part.TAIL))}  # a fish keeps its tail
    for part in [part for part, chance in chances.items() if rng.random() < chance]:
        parts = (Part.COLLAR, Part.ARM, Part.HAND) if part == Part.ARM else (part,)
        body = remove_chains(body, [chain for chain in body.chains if chain.part in parts])
    for part in (Part.SPINE, Part.NECK, Part.TAIL, Part.FOOT, Part.ARM):
        if not (part == Part.ARM and body.plan == Plan.HUMANOID):
            body = _vary_bone_count(body, part, rng)
    for rank in range(len(body.legs) // 2):
        if body.plan != Plan.HUMANOID and len(body.bones_of(Part.LEG, 1, rank)) < 3 and rng.random() < 0.5:
            body = _add_leg_joints(body, rank, rng)
    if body.plan == Plan.HUMANOID:
        body = _add_appendages(body, rng)
    return _stand_on_floor(_vary_proportions(body, rng))


def make_legless(person: Body, rng: Generator) -> Body:
    """A ghost, which keeps the person's arms; or a stalk, bent like a lamp, which does not."""
    if rng.random() < 0.3:
        legless = remove_chains(
            person, [c for c in person.chains if c.part in (Part.LEG, Part.FOOT, Part.NECK, Part.TAIL)]
        )
        return _stand_on_floor(replace(legless, plan=Plan.LEGLESS))
    count = int(rng.integers(2, 10))
    pitches = rng.normal(0, rng.uniform(0, 0.7 if count < 6 else 0.3), count) + np.linspace(
        0, rng.uniform(0, 1.5), count
    )
    bones = np.exp(rng.normal(0, 0.25, (count, 1))) * np.stack([0 * pitches, np.cos(pitches), np.sin(pitches)], axis=1)
    points = np.cumsum([[0, rng.uniform(0.1, 1), 0], *bones], axis=0)
    base = Body(Plan.LEGLESS, person.chains[:1], person.parents[:1], np.zeros((1, 3)), np.zeros((1, 3)))
    stalk = add_chain(base, Chain(Part.SPINE, ()), 0, points[:-1])
    return _stand_on_floor(add_chain(stalk, Chain(Part.HEAD, ()), len(stalk) - 1, points[-2:]))


def _vary_bone_count(body: Body, part: Part, rng: Generator) -> Body:
    """One bone more or fewer in the part, alike on both sides."""
    change, place, along = rng.random(), rng.random(), rng.uniform(0.35, 0.65)
    for number in (number for number, chain in enumerate(body.chains) if chain.part == part):
        bones = body.chains[number].bones
        if change < RECOUNT_CHANCE and len(bones) > 1:
            body = pool_bones(body, bones[int(place * (len(bones) - 1))])
        elif change > 1 - RECOUNT_CHANCE and part != Part.FOOT:
            bone = max(bones, key=lambda bone: float(length(body.vectors[bone])))
            body = split_bone(body, bone, body.heads[bone] + along * body.vectors[bone])
    return body


def _add_leg_joints(body: Body, rank: int, rng: Generator) -> Body:
    """Splits the upper bones of a pair of legs: knees point forwards, elbows back, and a bug's joints up."""
    along, bend = rng.uniform(0.4, 0.6), rng.uniform(0.05, 0.3)
    outwards = np.array([0, 1, 0] if body.plan == Plan.MANY_LEGS else [0, 0, -1 if rank else 1])
    for side in (1, -1):
        bones = body.bones_of(Part.LEG, side, rank)
        if body.plan != Plan.MANY_LEGS or len(bones) == 1:
            vector = body.vectors[bones[0]]
            body = split_bone(body, bones[0], body.heads[bones[0]] + along * vector + bend * length(vector) * outwards)
    return body


def _add_appendages(body: Body, rng: Generator) -> Body:
    if rng.random() < TAIL_CHANCE and not body.bones_of(Part.TAIL):
        end = rng.uniform(0.3, 1) * np.array([0, rng.uniform(-0.7, 0.3), -1])
        body = add_chain(
            body, Chain(Part.TAIL, ()), 0, body.heads[0] + np.linspace([0, 0, -0.1], end, rng.integers(3, 6))
        )
    if rng.random() < WINGS_CHANCE and (spine := body.bones_of(Part.SPINE)) and not body.bones_of(Part.ARM, 1, 1):
        line = np.linspace([0.08, -0.1, -0.12], rng.uniform(0.6, 1.3) * np.array([0.6, -0.8, -0.1]), 3)
        for side in (1, -1):
            body = add_chain(body, Chain(Part.ARM, (), side, 1), spine[-1], body.tips[spine[-1]] + line * [side, 1, 1])
    return body


def _vary_proportions(body: Body, rng: Generator) -> Body:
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
        spread *= 1 if body.legs else 0.4  # snakes and fish are built nearly straight
        pitches[bones] = rng.normal(0, spread) * (not animal_leg) + rng.normal(
            0, spread / len(bones) ** 0.25, len(bones)
        )
    turns = from_vectors(pitches[:, None] * [1, 0, 0]) * stretches[:, None, None]
    vectors = rotate(turns, body.vectors)
    sockets = rotate(turns[body.parents], body.heads - body.heads[body.parents])
    heads = body.heads.copy()
    for bone in range(1, len(body)):
        heads[bone] = heads[body.parents[bone]] + sockets[bone]
    width = np.where(MIRROR < 0, np.exp(rng.normal(0, 0.15)), 1)
    return replace(body, heads=heads * width, tips=heads * width + vectors * width)


def _stand_on_floor(body: Body) -> Body:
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

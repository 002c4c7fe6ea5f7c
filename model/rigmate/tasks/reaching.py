"""Completes keys that hold a joint but not what it hangs from, such as a hand alone, by reaching for them."""

from itertools import takewhile

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.tree import NO_PARENT
from ..core.arrays import HORIZONTAL, Bools, Floats, length
from ..core.motion import GroundPath, Motion
from ..core.rotations import about_y, from_quaternions, from_vectors, inverse, rotate
from ..core.skeleton import ancestors_of
from .held import Held

ROUNDS = 40
LONGEST_PULL = 0.15  # in hip heights, for each round
LIMB_GIVE, TRUNK_GIVE = 1.0, 0.08  # how readily each turns; and the hips slide:
HIPS_GIVE = np.array([0.03, 0.005, 0.03])


def is_loose(binding: Binding, held: Held) -> Bools:
    """(K,): the keys that say nothing until the rest of the body is known."""
    links = binding.links
    return (held.is_held & ~held.is_held[:, links] & (links != NO_PARENT)).any(axis=1) | ~held.is_held[:, binding.top]


def completed(binding: Binding, held: Held, made: Motion, ground: GroundPath) -> Held:
    """The joints between the hips and each held one are held too: as they were `made`, and bent to reach it."""
    rotations, positions, is_held = held.rotations.copy(), held.positions.copy(), held.is_held.copy()
    loose = is_loose(binding, held)
    for pattern in np.unique(held.is_held[loose], axis=0):
        keys = np.flatnonzero((held.is_held == pattern).all(axis=1))
        frames = held.frames[keys]
        turns, places = from_quaternions(made.rotations[frames]), made.positions[frames]
        chains = {joint: _loose_chain(binding, pattern, joint) for joint in np.flatnonzero(pattern).tolist()}
        above = [joint for joint in binding.skeleton.ancestors(binding.top) if pattern[joint]]
        if above and not pattern[binding.top]:  # a keyed root carries the body
            rest, root = binding.skeleton.positions, above[0]
            carry = rotations[keys, root] @ inverse(about_y(ground.headings[frames]))
            spokes = rotate(carry[:, None], places - ground.positions[frames, None])
            base = positions[keys, root] + rotate(rotations[keys, root], binding.origin - rest[root])
            turns, places = carry[:, None] @ turns, base[:, None] + spokes
            chains[binding.top] = []
        turns[:, pattern] = rotations[keys][:, pattern]
        _reach(binding, turns, places, {j: (chain, positions[keys, j]) for j, chain in chains.items() if chain})

        added = [joint for joint in {*chains, *(j for chain in chains.values() for j in chain)} if not pattern[joint]]
        own = np.ix_(keys, np.array(added, int))
        rotations[own], positions[own], is_held[own] = turns[:, added], places[:, added], True
    return Held(held.frames, rotations, positions, is_held)


def _loose_chain(binding: Binding, is_held: Bools, joint: int) -> list[int]:
    """The joints above it, up to the first that is held."""
    return list(takewhile(lambda each: not is_held[each], ancestors_of(binding.links, joint)))


def _reach(binding: Binding, turns: Floats, places: Floats, goals: dict[int, tuple[list[int], Floats]]) -> None:
    """Damped least squares, for all frames at once and each goal in turn. It changes `turns` and `places`."""
    core, links, unit = binding.core, binding.links, binding.unit
    offsets = rotate(inverse(turns[:, links]), places - places[:, links])
    loose = [joint for joint in binding.leaders if any(joint in chain for chain, _ in goals.values())]
    in_limbs = {joint for joint, bone in core.bone_of.items() if core.chain_of[bone].side}
    below = {joint: [each for each in loose if each == joint or joint in ancestors_of(links, each)] for joint in loose}

    def follow() -> None:
        for joint in binding.leaders:
            if (joint in below or joint in goals) and (link := links[joint]) != NO_PARENT:
                places[:, joint] = places[:, link] + rotate(turns[:, link], offsets[:, joint])

    free = [goal - places[:, joint] for joint, (chain, goal) in goals.items() if chain[-1] == binding.top]
    if free:  # the body goes most of the way on foot
        way = np.mean(free, axis=0) * HORIZONTAL
        places[:, binding.top] += way * np.clip(1 - 0.3 * unit / (length(way) + 1e-12), 0, 1)[:, None]
    for _ in range(ROUNDS):
        for joint, (chain, goal) in goals.items():
            follow()
            miss = (goal - places[:, joint]) / unit
            miss *= np.minimum(1, LONGEST_PULL / (length(miss) + 1e-12))[:, None]
            spokes = (places[:, [joint]] - places[:, chain]) / unit
            gives = np.array([LIMB_GIVE if each in in_limbs else TRUNK_GIVE for each in chain])
            slide = HIPS_GIVE * (links[chain[-1]] == NO_PARENT)
            swings = length(spokes)[..., None, None] ** 2 * np.eye(3) - spokes[..., None] * spokes[..., None, :]
            softness = np.einsum("c,kcij->kij", gives, swings) + np.diag(slide + 2e-3)
            force = np.linalg.solve(softness, miss[..., None])[..., 0]
            for place, each in enumerate(chain):
                turn = from_vectors(gives[place] * np.cross(spokes[:, place], force))
                turns[:, below[each]] = turn[:, None] @ turns[:, below[each]]
            places[:, chain[-1]] += unit * slide * force
    follow()

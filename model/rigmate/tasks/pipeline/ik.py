"""Completes keys on a joint but not on its parents, such as a hand alone, by inverse kinematics."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.local_poses import to_local
from ...anatomy.tree import NO_PARENT
from ...core.arrays import HORIZONTAL, Bools, Floats, length
from ...core.motion import GroundPath, Motion
from ...core.progress import Progress, part_of
from ...core.rotations import about_y, from_quaternions, from_vectors, inverse, rotate
from ...core.skeleton import ancestors_of
from .keyframes import Keyframes

ROUNDS = 40
LONGEST_PULL = 0.15  # in hip heights, for each round
ARMS_LENGTH = 0.3  # a body that is free goes on foot until it is this near
LIMB_GIVE, TRUNK_GIVE = 1.0, 0.08  # how readily each turns; and the hips slide:
HIPS_GIVE = np.array([0.03, 0.005, 0.03])


def find_partial_keys(binding: Binding, keyframes: Keyframes) -> Bools:
    """(K,): the keys that leave out a keyed joint's parent, or the hips."""
    links, is_keyed = binding.links, keyframes.is_keyed
    return (is_keyed & ~is_keyed[:, links] & (links != NO_PARENT)).any(axis=1) | ~is_keyed[:, binding.top]


def complete_keys(
    binding: Binding, keyframes: Keyframes, made: Motion, ground: GroundPath, progress: Progress
) -> Keyframes:
    """The joints between the hips and each keyed one are keyed too: as they were `made`, and bent to reach it."""
    rotations, positions, is_keyed = keyframes.rotations.copy(), keyframes.positions.copy(), keyframes.is_keyed.copy()
    patterns = np.unique(keyframes.is_keyed[find_partial_keys(binding, keyframes)], axis=0)
    for number, pattern in enumerate(patterns):
        keys = np.flatnonzero((keyframes.is_keyed == pattern).all(axis=1))
        frames, given = keyframes.frames[keys], (keyframes.rotations[keys], keyframes.positions[keys])
        turns, places = from_quaternions(made.rotations[frames]), made.positions[frames]
        chains = {joint: _find_unkeyed_chain(binding, pattern, joint) for joint in np.flatnonzero(pattern).tolist()}
        added = {joint for chain in chains.values() for joint in chain}
        root = next((joint for joint in binding.skeleton.ancestors(binding.top) if pattern[joint]), None)
        if root is not None and not pattern[binding.top]:  # a keyed root carries the body
            turn, place = (each[:, [root]] for each in given)
            carry = turn @ inverse(about_y(ground.headings[frames, None]))
            base = place + rotate(turn, binding.origin - binding.skeleton.positions[root])
            turns, places = carry @ turns, base + rotate(carry, places - ground.positions[frames, None])
            added.add(binding.top)

        poses = _Poses.of(binding, turns, places, pattern, *given)
        poses.reach(
            {joint: chain for joint, chain in chains.items() if chain}, part_of(progress, number, len(patterns))
        )
        own = np.ix_(keys, np.array(list(added), int))
        rotations[own], positions[own], is_keyed[own] = poses.turns[:, list(added)], poses.places[:, list(added)], True
    return Keyframes(keyframes.frames, rotations, positions, is_keyed)


def _find_unkeyed_chain(binding: Binding, is_keyed: Bools, joint: int) -> list[int]:
    """The joints above it, up to the first that is keyed."""
    return list(takewhile(lambda each: not is_keyed[each], ancestors_of(binding.links, joint)))


@dataclass(frozen=True, eq=False)
class _Poses:
    """K poses in which the keyed joints are where they must be, and the others hang from their links."""

    binding: Binding
    turns: Floats
    places: Floats
    offsets: Floats

    @classmethod
    def of(
        cls, binding: Binding, turns: Floats, places: Floats, is_keyed: Bools, keyed_turns: Floats, keyed_places: Floats
    ) -> "_Poses":
        own_turns, offsets = to_local(binding.links, turns, places)
        poses = cls(binding, turns.copy(), places.copy(), offsets)
        for joint in binding.leaders:
            if is_keyed[joint]:
                poses.turns[:, joint], poses.places[:, joint] = keyed_turns[:, joint], keyed_places[:, joint]
            elif (link := binding.links[joint]) != NO_PARENT:
                poses.turns[:, joint] = poses.turns[:, link] @ own_turns[:, joint]
                poses.places[:, joint] = poses._hanging(joint)
        return poses

    def reach(self, chains: dict[int, list[int]], progress: Progress) -> None:
        """Damped least squares, for each keyed joint in turn, on the unkeyed chain above it."""
        top, below = self.binding.top, dict[int, set[int]]()
        for chain in chains.values():
            for place, joint in enumerate(chain):
                below.setdefault(joint, set()).update(chain[: place + 1])
        if misses := [self._miss(joint, chain) for joint, chain in chains.items() if chain[-1] == top]:
            way = np.mean(misses, axis=0) * HORIZONTAL
            self.places[:, top] += (
                self.binding.unit * way * np.clip(1 - ARMS_LENGTH / (length(way) + 1e-12), 0, 1)[:, None]
            )
        for number in range(ROUNDS):
            progress("Reaching for keys", number / ROUNDS)
            for joint, chain in chains.items():
                self._pull(joint, chain, below)
        for chain in chains.values():
            self._hang(chain)

    def _pull(self, joint: int, chain: list[int], below: dict[int, set[int]]) -> None:
        core, unit, miss = self.binding.core, self.binding.unit, self._miss(joint, chain)
        miss *= np.minimum(1, LONGEST_PULL / (length(miss) + 1e-12))[:, None]
        spokes = (self._hanging(joint)[:, None] - self.places[:, chain]) / unit
        in_limb = [each in core.bone_of and core.chain_of[core.bone_of[each]].side != 0 for each in chain]
        gives = np.where(in_limb, LIMB_GIVE, TRUNK_GIVE)
        slide = HIPS_GIVE * (self.binding.links[chain[-1]] == NO_PARENT)
        swings = length(spokes)[..., None, None] ** 2 * np.eye(3) - spokes[..., None] * spokes[..., None, :]
        softness = np.einsum("c,kcij->kij", gives, swings) + np.diag(slide + 2e-3)
        force = np.linalg.solve(softness, miss[..., None])[..., 0]
        turns = from_vectors(gives[:, None] * np.cross(spokes, force[:, None]))
        for place, carried in enumerate(list(below[each]) for each in chain):
            self.turns[:, carried] = turns[:, [place]] @ self.turns[:, carried]
        self.places[:, chain[-1]] += unit * slide * force

    def _miss(self, joint: int, chain: list[int]) -> Floats:
        self._hang(chain)
        return (self.places[:, joint] - self._hanging(joint)) / self.binding.unit

    def _hang(self, chain: list[int]) -> None:
        for joint in reversed(chain[:-1]):
            self.places[:, joint] = self._hanging(joint)

    def _hanging(self, joint: int) -> Floats:
        link = self.binding.links[joint]
        return self.places[:, link] + rotate(self.turns[:, link], self.offsets[:, joint])

"""What is unsure in the reading of a rig, in words for the animator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from .beliefs import Beliefs
from .corrections import Declared
from .kinds import FORELIMBS, LIMBS, Kind
from .limbs import LimbPair, Limbs, find_chains
from .tree import Tree
from .trunk import Trunk

# What has less probability is a doubt. A twin vouches for a limb, and where a limb hangs matters less than what it is.
SURE, SURE_OF_A_PAIR, SURE_WITHOUT_A_TWIN, SURE_OF_A_LINK = 0.8, 0.7, 0.95, 0.3
SURE_OF_AN_AXIS = 0.9  # a wrong one spoils every motion, and the labeller is seldom less sure of a right one
SURE_OF_THE_HIPS, SURE_AT_FIRST_SIGHT = 0.65, 0.45
NEARER = 0.005  # of the rig's size
UNLIKE_STARTS = 0.1  # of a limb's length
NOTICEABLE = 0.1  # of the rig's size: a shorter chain would hardly show as a limb
MOST_NAMED = 3
NOUNS = {Kind.LEG: "a leg", Kind.ARM: "an arm", Kind.WING: "a wing", Kind.FIN: "a fin"}
LIMB_NEEDS = "a limb needs a length, a trunk to hang from, and the same kind as its twin"
NEEDS = {
    Declared.TAIL: "a body has one tail, which hangs from its trunk",
    Declared.NECK: "a body has one neck, between its hips and its head",
    Declared.HEAD: "a body has one head, apart from its hips",
}


class Topic(StrEnum):
    POSE = "pose"
    UP = "up"
    FACING = "facing"
    BASE = "base"
    LIMB = "limb"
    HEAD = "head"
    HIPS = "hips"
    BODIES = "bodies"


@dataclass(frozen=True)
class Doubt:
    topic: Topic
    message: str
    joints: tuple[int, ...] = ()


def doubt_rest_pose(unposed: float) -> Iterator[Doubt]:
    if unposed > 0.5:
        yield Doubt(
            Topic.POSE, "This rig's bones seem to rest along their own axes. Give it a pose or clip that stands."
        )


def doubt_orientation(up: float, facing: float, base: float, is_fixed: bool) -> Iterator[Doubt]:
    """From how sure each choice is."""
    if up < SURE_OF_AN_AXIS:
        yield Doubt(Topic.UP, "It is unclear which way up this rig rests. If it moves lying down, correct its up axis.")
    if facing < SURE_OF_AN_AXIS and not is_fixed:
        yield Doubt(Topic.FACING, "Little shows which way this rig faces. If it moves backwards, correct its facing.")
    if base < SURE:
        taken = "an object on a fixed base" if is_fixed else "free to move"
        yield Doubt(
            Topic.BASE, f"This rig is taken to be {taken}, but that is a guess. If it is not, correct its base."
        )


def doubt_parts(
    tree: Tree, beliefs: Beliefs, at_first: Beliefs, limbs: Limbs, trunk: Trunk, names: Sequence[str]
) -> Iterator[Doubt]:
    """`at_first` is what was believed before loose pieces were joined. A wrong link can make a wrong limb look sure."""

    def doubt(chains: list[list[int]], text: str) -> Iterator[Doubt]:
        if chains:
            joints = tuple(joint for chain in chains for joint in chain)
            yield Doubt(Topic.LIMB, text.format(_list_names([chain[0] for chain in chains], names)), joints)

    def chains_of(pairs: list[LimbPair]) -> list[list[int]]:
        return [run.joints for pair in pairs for run in pair.sides.values()]

    undeclared = [pair for pair in limbs.pairs if not beliefs.is_declared[pair.joints].any()]
    unsure = [pair for pair in undeclared if not _is_sure(beliefs, at_first, pair)]
    for kind, noun in NOUNS.items():
        pairs = [pair for pair in unsure if pair.kind == kind]
        yield from doubt(
            chains_of(pairs), f"The chain from {{}} is taken for {noun}, but may not be one. Declare what it is."
        )
    lone = [pair for pair in undeclared if pair.kind == Kind.LEG and len(pair.sides) == 1 and pair not in unsure]
    yield from doubt(chains_of(lone), "No twin was found for the leg from {}. If it has one, declare it.")
    yield from doubt(
        chains_of([pair for pair in undeclared if _start_unlike(pair) and pair not in unsure]),
        "The twin limbs from {} do not start alike, so one may have a bone too many or too few. Declare their bones.",
    )
    yield from doubt(
        chains_of(limbs.left_over), "The limbs from {} are more than the model can move, so they stay still."
    )

    found = {joint for chain in chains_of(limbs.pairs + limbs.left_over) for joint in tree.descendants(chain[0])}
    found |= {joint for chain in chains_of(limbs.pairs) for joint in tree.ancestors(chain[0])}
    missed = find_chains(tree, beliefs, beliefs.of(*LIMBS) - (1 - SURE), found | set(trunk.to_head))
    missed = [
        chain
        for chain in missed
        if sum(map(tree.bone_length, chain)) > NOTICEABLE * tree.size or beliefs.of(*LIMBS)[chain].max() > 0.5
    ]
    yield from doubt(missed, "The chain from {} is not taken for a limb, but may be one. Declare what it is.")

    head, heads = trunk.to_head[-1], beliefs.of(Kind.HEAD)
    beside = [joint for joint in tree.parents if tree.distance(joint, head) < NOTICEABLE * tree.size]
    if limbs.legs and len(trunk.to_head) > 2 and 0.1 < heads[beside].sum() < 0.5:
        message = f"The head is taken to be {_list_names([head], names)}, but that is a guess. If not, declare it."
        yield Doubt(Topic.HEAD, message, (head,))


def doubt_declarations(
    tree: Tree, declared: Mapping[int, str], limbs: Limbs, trunk: Trunk, names: Sequence[str]
) -> Iterator[Doubt]:
    """Of those that the body has no place for."""
    found = {
        Declared.TAIL: set(trunk.to_tail[1:]),
        Declared.NECK: set(trunk.to_head),
        Declared.HEAD: {trunk.to_head[-1]},
    }
    for pair in limbs.pairs + limbs.left_over:
        lines = (tree.path(run.joints[0], run.joints[-1]) for run in pair.sides.values())
        found.setdefault(Declared[pair.kind.name], set()).update(*lines)
    for word in (word for word in Declared if word != Declared.NONE):
        of_word = [joint for joint, own in declared.items() if own == word]
        has_a_place = {
            each for joint in found.get(word, ()) for each in tree.ancestors(joint) + tree.descendants(joint)
        }
        if unused := [joint for joint in of_word if joint not in has_a_place or joint == trunk.hips]:
            message = (
                f"{_list_names(unused, names)} cannot be used as the declared {word}: {NEEDS.get(word, LIMB_NEEDS)}."
            )
            yield Doubt(Topic.LIMB, message, tuple(unused))


def doubt_links(
    tree: Tree, guesses: dict[int, float], limbs: Limbs, trunk: Trunk, names: Sequence[str]
) -> Iterator[Doubt]:
    """Of limbs that the rig's own hierarchy leaves loose."""
    if unsure := [joint for pair in limbs.pairs for joint in pair.joints if guesses.get(joint, 1) < SURE_OF_A_LINK]:
        message = f"It is a guess what {_list_names(unsure, names)} hangs from. If it comes loose, give it a parent."
        yield Doubt(Topic.LIMB, message, tuple(unsure))
    for hind in limbs.legs[:1]:
        gaps = tree.gaps(trunk.to_head + trunk.to_tail, hind.start)
        paths = (tree.path(run.joints[0], trunk.hips)[:-1] for run in hind.sides.values())
        chances = [guesses[joint] for path in paths for joint in path if joint in guesses]
        if chances and (min(chances) < SURE_OF_THE_HIPS or gaps[0] > gaps.min() + NEARER * tree.size):
            message = (
                f"The hips are taken to be {_list_names([trunk.hips], names)}, but that is a guess. If not, mark them."
            )
            yield Doubt(Topic.HIPS, message, (trunk.hips,))


def doubt_other_bodies(bodies: list[list[int]], hips: int, names: Sequence[str]) -> Iterator[Doubt]:
    if bodies:
        others = _list_names([piece[0] for piece in bodies], names)
        message = (
            f"This rig seems to hold more than one body. The one at {_list_names([hips], names)} moves, and {others} "
            "stays. To move another, mark its hips."
        )
        yield Doubt(Topic.BODIES, message, tuple(joint for piece in bodies for joint in piece))


def _is_sure(beliefs: Beliefs, at_first: Beliefs, pair: LimbPair) -> bool:
    """Where a limb starts and ends matters little, so its middle joints count."""
    kinds, runs = [Kind.LEG] if pair.kind == Kind.LEG else FORELIMBS, pair.sides.values()
    if min(at_first.of(*kinds)[run.joints].mean() for run in runs) < SURE_AT_FIRST_SIGHT:
        return False
    belief = np.mean([np.quantile(beliefs.of(*kinds)[run.joints], 0.6) for run in runs])
    return bool(belief > (SURE_OF_A_PAIR if len(pair.sides) > 1 else SURE_WITHOUT_A_TWIN))


def _start_unlike(pair: LimbPair) -> bool:
    """No pose changes the length of a first bone, and a missing hand does not either."""
    return bool(np.ptp([run.lengths[0] for run in pair.sides.values()]) > UNLIKE_STARTS * pair.length)


def _list_names(joints: list[int], names: Sequence[str]) -> str:
    quoted = [repr(names[joint]) if names[joint] else f"joint {joint}" for joint in joints]
    if len(quoted) > MOST_NAMED + 1:
        quoted[MOST_NAMED:] = [f"{len(quoted) - MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))

"""How likely each joint is to be of each kind: by the labeller, by a standard's names, and as the animator declared."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats
from .corrections import Declared
from .kinds import LIMBS, Kind
from .labeller.network import Prediction
from .name_hints import Hint
from .tree import Tree

CERTAIN = np.eye(len(Kind))
TRUST_IN_ALIASES, TRUST_IN_CLOTH_NAMES = 0.95, 0.8
OF_THE_BODY = Hint.TAIL | Hint.LEG | Hint.FOOT | Hint.ARM | Hint.SHOULDER | Hint.HAND | Hint.WING | Hint.FIN
# The bones of a VRM's humanoid map.
ALIASES = {
    Kind.TRUNK: re.compile("hips|spine|chest|upperChest|neck"),
    Kind.HEAD: re.compile("head"),
    Kind.LEG: re.compile("(left|right)(UpperLeg|LowerLeg|Foot|Toes)"),
    Kind.ARM: re.compile("(left|right)(Shoulder|UpperArm|LowerArm|Hand)"),
}
KINDS = {Declared.NECK: Kind.TRUNK, Declared.NONE: Kind.DETAIL}


@dataclass(frozen=True, eq=False)
class Beliefs:
    """For the skeleton's J joints.

    kinds        (J, len(Kind)) probabilities
    is_declared  (J,)
    neck         the joints that are declared to be the neck
    """

    kinds: Floats
    is_declared: Bools
    neck: frozenset[int]

    def of(self, *kinds: Kind) -> Floats:
        """(J,) that it is any of them."""
        return self.kinds[:, list(kinds)].sum(axis=1)


def gather_beliefs(
    tree: Tree, predictions: Sequence[Prediction], aliases: Sequence[str], declared: Mapping[int, str]
) -> Beliefs:
    kinds = CERTAIN[np.full(len(aliases), Kind.HELPER)]
    kinds[predictions[0].joints] = np.mean([np.exp(each.kinds) for each in predictions], axis=0)
    for joint in tree.parents:
        if tree.hints[joint] & (Hint.HAIR | Hint.CLOTH) and not tree.hints[joint] & OF_THE_BODY:
            kinds[joint, Kind.TAIL :] *= 1 - TRUST_IN_CLOTH_NAMES  # by its shape, a flap of cloth is as good as a tail
            kinds[joint, Kind.ACCESSORY] += 1 - kinds[joint].sum()
        for kind in (kind for kind, pattern in ALIASES.items() if pattern.fullmatch(aliases[joint])):
            kinds[joint] += TRUST_IN_ALIASES * (CERTAIN[kind] - kinds[joint])

    chains = _complete_chains(tree, kinds, {j: Declared(kind) for j, kind in declared.items() if j in tree.parents})
    for kind in (Kind.HEAD, Kind.TAIL):  # there is only one of each
        if kind.name.lower() in chains.values():
            kinds[:, Kind.DETAIL] += kinds[:, kind]
            kinds[:, kind] = 0
    limbs = [joint for joint, word in chains.items() if word.name in {kind.name for kind in LIMBS}]
    below = list({each for joint in limbs for each in tree.descendants(joint)})
    kinds[below, Kind.DETAIL] += kinds[below, Kind.LEG :].sum(axis=1)  # a declared limb has no other course
    kinds[below, Kind.LEG :] = 0
    for joint, word in chains.items():
        kinds[joint] = CERTAIN[KINDS[word] if word in KINDS else Kind[word.name]]
    neck = frozenset(joint for joint, word in chains.items() if word == Declared.NECK)
    return Beliefs(kinds, np.isin(np.arange(len(kinds)), list(chains)), neck)


def _complete_chains(tree: Tree, kinds: Floats, declared: dict[int, Declared]) -> dict[int, Declared]:
    """With the joints that the declared ones stand for."""
    chains = dict(declared)
    for joint, word in declared.items():
        below = [each for each in tree.descendants(joint)[1:] if each not in declared]
        same = [each for each in tree.descendants(joint)[1:] if declared.get(each) == word]
        if word == Declared.NONE:
            chains = dict.fromkeys(below, word) | chains
        elif same:
            chains |= {each: word for end in same for each in tree.path(joint, end) if each not in declared}
        elif word == Declared.NECK and Declared.HEAD not in declared.values():
            heads = [each for each in below if kinds[each, Kind.HEAD] > 0.5]
            is_last = any(declared.get(each) == word for each in tree.ancestors(joint)[1:])
            onward = _follow_chain(tree, kinds, joint, declared)[: 2 if is_last else None]
            *neck, head = tree.path(joint, heads[0]) if heads else onward
            chains |= dict.fromkeys(neck, word) | {head: Declared.HEAD}
        elif word not in (Declared.NECK, Declared.HEAD) and word not in map(declared.get, tree.ancestors(joint)[1:]):
            chains |= dict.fromkeys(_follow_chain(tree, kinds, joint, declared), word)
    return chains


def _follow_chain(tree: Tree, kinds: Floats, start: int, declared: dict[int, Declared]) -> list[int]:
    """To its end; or, if the labeller knows it for some limb, to where that ends in fingers or a weapon."""
    chain, in_a_limb = [start], kinds[:, [*LIMBS, Kind.TAIL]].sum(axis=1)
    while children := [child for child in tree.children[chain[-1]] if child not in declared]:
        onward = max(children, key=lambda child: (in_a_limb[child] > 0.5, tree.reach[child]))
        if in_a_limb[onward] < 0.2 and kinds[chain, Kind.LEG :].sum(axis=1).min() > 0.8:
            break
        chain.append(onward)
    return chain

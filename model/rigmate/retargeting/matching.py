"""Which of a source body's bones each bone of a target body follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..anatomy.body import Body, BodyMotion, Chain, Part
from ..anatomy.groups import IN_LEGS
from ..core.arrays import Floats, Ints, length
from ..core.rotations import from_columns, to_columns

NO_MATCH = -1
TAIL_LAG = 3  # frames by which each bone of a tail that the source lacks trails the one before it


@dataclass(frozen=True, eq=False)
class Matching:
    """shares  (target's bones, source's bones); a bone without any moves with its parent"""

    source: Body
    target: Body
    shares: Floats

    @classmethod
    def by_anatomy(cls, source: Body, target: Body) -> "Matching":
        """Each bone follows the same place of the same part."""
        shares = np.zeros((len(target), len(source)))
        for chain in target.chains:
            if theirs := _find_counterpart(source, target, chain):
                shares[np.ix_(chain.bones, theirs)] = _spread(source, theirs, target, chain.bones)
        return cls(source, target, shares)

    def complete(self, likeness_of_bones: Callable[[], Floats]) -> "Matching":
        """A limb that the source lacks follows the one on its side whose bones are most like its own."""
        shares, likeness = self.shares.copy(), cache(likeness_of_bones)
        for chain in self.target.chains:
            others = [each for each in self.source.chains if each.part in (Part.LEG, Part.ARM)]
            others = [each for each in others if each.side == chain.side]
            if chain.part in (Part.LEG, Part.ARM) and others and not shares[list(chain.bones)].any():
                own = likeness()[list(chain.bones)]
                theirs = others[int(np.argmax([own[:, each.bones].max(axis=1).mean() for each in others]))].bones
                shares[np.ix_(chain.bones, theirs)] = _spread(self.source, theirs, self.target, chain.bones)
        return Matching(self.source, self.target, shares)

    def override(self, pairs: Mapping[int, int]) -> "Matching":
        """From the target's bones to the source's, or to NO_MATCH. A leg is solved whole, so it changes whole."""
        shares = self.shares.copy()
        for ours, theirs in pairs.items():
            own_leg, their_leg = _leg_with(self.target, ours), _leg_with(self.source, theirs)
            if own_leg is not None and (their_leg is not None or (theirs == NO_MATCH and ours not in self._in_feet)):
                self._follow_leg(shares, own_leg, their_leg)
            else:
                shares[ours] = np.arange(len(self.source)) == theirs
        return Matching(self.source, self.target, shares)

    @property
    def bones(self) -> Ints:
        """For each of the target's, the one that it follows most."""
        return np.where(self.shares.any(axis=1), self.shares.argmax(axis=1), NO_MATCH)

    @property
    def legs(self) -> dict[int, int]:
        """For each of the target's legs that follows a leg, that leg's number."""
        bones = self.bones
        found = (_leg_with(self.source, int(bones[leg.upper[0]])) for leg in self.target.legs)
        return {ours: theirs for ours, theirs in enumerate(found) if theirs is not None}

    def rotations(self, given: BodyMotion, lag: int = TAIL_LAG) -> Floats:
        """(F, B, 3, 3) for the target."""
        columns = self.shares @ to_columns(given.rotations)
        if not self.shares[0].any():
            columns[:, 0] = to_columns(np.eye(3))
        for chain in self.target.chains[1:]:
            earlier = np.maximum(np.arange(len(given)) - lag * (chain.part == Part.TAIL), 0)
            for bone in (bone for bone in chain.bones if not self.shares[bone].any()):
                columns[:, bone] = columns[earlier, self.target.parents[bone]]
        return from_columns(columns)

    @property
    def _in_feet(self) -> list[int]:
        return [bone for leg in self.target.legs for bone in leg.foot]

    def _follow_leg(self, shares: Floats, own: int, other: int | None) -> None:
        ours = self.target.legs[own]
        shares[[*ours.upper, *ours.foot]] = 0
        if other is not None:
            theirs = self.source.legs[other]
            for own_bones, their_bones in ((ours.upper, theirs.upper), (ours.foot, theirs.foot)):
                if own_bones and their_bones:
                    shares[np.ix_(own_bones, their_bones)] = _spread(self.source, their_bones, self.target, own_bones)


def _find_counterpart(source: Body, target: Body, chain: Chain) -> tuple[int, ...]:
    side, rank, pairs = chain.side, chain.rank, len(source.legs) // 2
    if chain.part in IN_LEGS and pairs:  # neighbouring legs step by turns, which makes a trot or a tripod gait
        side, rank = side * (-1) ** (rank - rank % pairs), rank % pairs
    theirs = source.bones_of(chain.part, side, rank)
    if chain.part == Part.SPINE and not target.legs:  # a legless body has no neck but its spine
        theirs += source.bones_of(Part.NECK)
    return theirs


def _spread(source: Body, theirs: Sequence[int], target: Body, ours: Sequence[int]) -> Floats:
    """(ours, theirs), by the bones' places along their chains."""
    if len(theirs) == len(ours):
        return np.eye(len(ours))
    lengths = length(source.vectors[list(theirs)]) + 1e-9
    middles = (np.cumsum(lengths) - lengths / 2) / lengths.sum()
    return np.array([np.interp(target.spans[list(ours)].mean(axis=1), middles, one) for one in np.eye(len(theirs))]).T


def _leg_with(body: Body, bone: int) -> int | None:
    return next((number for number, leg in enumerate(body.legs) if bone in (*leg.upper, *leg.foot)), None)

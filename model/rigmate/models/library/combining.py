"""Decides how the phrases of one clause go together: as one action, one on top of another, or in turn."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..language.clauses import is_description
from ..language.reading import Reading
from ..language.side_phrases import split_limb, split_participles
from ..language.stems import list_stems
from .keywords import list_keywords
from .library import Library
from .request import COMMON, Match
from .signals import BLOWS

ONE_ACTION = 0.7  # the likeness of two phrases together to an action, at which they name that action
RESTS = {"crouch": "crouch idle", "sit down": "sit idle"}  # "while crouching" means the posture, not the way into it

_GOAL = re.compile(r"\b(?:(?:up |over )?to|towards?) (?:an?|the) (?!left|right|side)|\b(?:in|up|over)$", re.IGNORECASE)

Combined = tuple[list[Match], list[Match]]  # actions in turn, and gestures on top of them


def is_a_blow(match: Match) -> bool:
    """Two words for other actions say one thing twice, but a jab and a cross are two punches."""
    return match.action.kind == "event" and match.action.signal in BLOWS


@dataclass(frozen=True)
class Combiner:
    library: Library
    match: Callable[[str], Match]

    def combine(self, phrases: tuple[str, ...], reading: Reading) -> Combined:
        """A phrase that is not known stays among the actions, so that it gets its warning."""
        if len(phrases) == 2 and phrases[0].lower().endswith(" after"):
            phrases = phrases[1], phrases[0].rpartition(" ")[0]
        parts = [self._split(phrase) for phrase in phrases]
        mains = [main for main, *_ in parts]
        actions, gestures = self._pair(mains[0], mains[1], reading) if len(mains) == 2 else (mains, [])
        for side in (side for _, *sides in parts for side in sides):
            shown = [each.action for each in (*actions, *gestures) if each.is_known]
            if side.is_known and side.action in shown:
                continue
            is_free = side.action.bones and all(each.bones != side.action.bones for each in shown)
            (gestures if side.is_known and is_free else actions).append(side)
        return actions, gestures

    def _split(self, phrase: str) -> list[Match]:
        """The main phrase, then those that go on beside it. They stay one if they name an action together."""
        whole, (first, *sides) = self.match(phrase), split_participles(phrase)
        if limb := split_limb(first):
            first, sides = limb[0], [limb[1], *sides]
        if not sides:
            return [whole]
        if not (main := self.match(first)).is_known:  # if the whole is only known for its limb, the rest is missed
            return [main, whole] if limb and whole.is_known and whole.action == self.match(limb[1]).action else [whole]
        if whole.is_known and whole.keywords > main.keywords and whole.action != main.action and not whole.action.bones:
            return [whole]
        # A guess is better than no action at all, but it would spoil one that is right.
        others = [
            replace(each, is_known=False, is_guess=False) if each.is_guess else each for each in map(self.match, sides)
        ]
        if limb and self._takes_up(main, limb[1]):
            main, others = whole if len(sides) == 1 and whole.action == main.action else main, others[1:]
        return [main, *others]

    def _takes_up(self, main: Match, limb: str) -> bool:
        """Whether the limb has its part in the action already, as a zombie's arms have in its walk."""
        wanted = {word for key in list_keywords([limb]) for word in key.split()}
        is_said = any(wanted.issubset(key) for key in self._keywords_of(main))
        return is_said or bool(main.action.bones) or main.action.kind == "event"

    def _pair(self, first: Match, second: Match, reading: Reading) -> Combined:
        if first.action == second.action and first.is_known == second.is_known:
            return [first, second] if first.is_known and is_a_blow(first) else [first], []
        if both := self._as_either(first, second):
            return [both], []
        for base, gesture in ((first, second), (second, first)):
            if not (gesture.action.bones and gesture.is_known) or gesture.action.bones == base.action.bones:
                continue
            if reading.is_simultaneous:
                return [self._at_rest(base)], [gesture]
            # One waves during a walk, but reaches out only at the end of a walk to the door.
            is_beside = gesture.action.kind == "cycle" or base is first
            if base.action.kind == "cycle" and is_beside and not (base.action.travel and _GOAL.search(base.phrase)):
                return [base], [gesture]
        if both := self._as_one(first, second):
            return [both], []
        for gait, turn in ((first, second), (second, first))[: 1 + reading.is_simultaneous]:
            if gait.action.travel and (turn.action.signal == "turning" or (reading.turn_side and not turn.is_known)):
                return [gait], []  # the reading has the turn
        if first.is_known and second.is_known and second.action.kind == "cycle":
            if (
                reading.is_simultaneous
                and first.action.kind == "cycle"
                and first.action.travel
                and second.action.travel
            ):
                return [min(first, second, key=lambda each: each.action.weight)], []  # the rarer gait is the style
            if is_description(second.phrase, lambda words: self.match(words).is_known):
                return [first], []
        return [first, second], []

    def _as_either(self, first: Match, second: Match) -> Match | None:
        """One of the two, if it has a wording with the other in it: "rears and neighs"."""
        both = self.match(f"{first.phrase} and {second.phrase}")
        together, *alone = (list_stems(each.phrase.lower()) for each in (both, first, second))
        keys = (key for key in self._keywords_of(both) if "and" in key and together.issuperset(key))
        is_worded = any(not any(stems.issuperset(key) for stems in alone) for key in keys)
        return both if both.is_known and is_worded and both.action in (first.action, second.action) else None

    def _keywords_of(self, match: Match) -> list[list[str]]:
        return [key.split() for key in self.library.keywords.get(match.action.name, ())]

    def _as_one(self, first: Match, second: Match) -> Match | None:
        """A third action that the two name together, such as a running turn."""
        both = self.match(f"{first.phrase} and {second.phrase}")
        if not both.is_sure or both.action in (first.action, second.action):
            return None
        if not (first.is_known and second.is_known):  # a part that means nothing alone may colour the other
            return both
        # A rare action is one stretch of one clip, with whatever else happens in it. Two common ones do better.
        return both if both.closeness > ONE_ACTION and both.action.weight >= COMMON else None

    def _at_rest(self, match: Match) -> Match:
        name = RESTS.get(match.action.name) if match.is_known else None
        return Match.exactly(self.library, name, match.phrase) if name and match.can_be(self.library, name) else match

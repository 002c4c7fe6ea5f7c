"""Whether an action moves the part of the body that a phrase names. Embeddings tell "arm" from "arms" poorly."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ...core.arrays import Floats
from .signals import SIDED
from .traits import Traits

# The part is what the verb acts on: "turns its head", but not "lifts a box over his head".
_HEAD = re.compile(
    r"^(?!.* (?:with|over|above|on|in|at|to|behind) (?:\w+ )?head\b).*\w (?:his|her|its|their|the) head\b"
)
_BOTH_ARMS = re.compile(r"\b(?:both|two)[ -](?:\w+ )?(?:arms|hands|handed)\b")
_ARMS_UP = re.compile(
    r"\b(?:arms|hands) (?:raised|up|overhead|in the air)\b|\b(?:rais|lift)\w+ (?:\w+ )?(?:arms|hands)\b"
)
_CLUTCHING = re.compile(r"\bhold\w* (?:his|her|its|their|the) (?:\w+ )?(?:belly|stomach|side|chest|head|arm|back)\b")
_UP_OR_DOWN = re.compile(r"\b(?:look|glanc|star|gaz)\w* (?:up|down)(?:wards?)?\b")
_BREACHING = re.compile(r"\b(?:out of|from|above) the (?:water|sea|ocean|waves|surface)\b|\bbreach")

# Words, and the actions that they rule out.
_RULES: tuple[tuple[re.Pattern[str], Callable[[Traits], bool]], ...] = (
    (_HEAD, lambda action: not action.bones),
    (_BOTH_ARMS, lambda action: action.signal in SIDED),
    (_ARMS_UP, lambda action: action.signal == "one hand overhead"),
    (_CLUTCHING, lambda action: action.name == "hold"),
    (_UP_OR_DOWN, lambda action: action.signal == "head turned"),
    (_BREACHING, lambda action: action.signal == "airborne"),
)


def measure_agreement(phrase: str, actions: Sequence[Traits]) -> Floats:
    """(A,): -1 for an action that moves something else, and 0 for the others."""
    tests = [rules_out for words, rules_out in _RULES if words.search(phrase.lower())]
    if not tests:
        return np.zeros(len(actions))
    return -np.array([any(rules_out(action) for rules_out in tests) for action in actions], float)

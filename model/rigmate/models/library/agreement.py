"""Whether an action moves the part of the body that a phrase names. Embeddings tell "arm" from "arms" poorly."""

import re
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats
from .signals import SIDED
from .traits import Traits

# The part is what the verb acts on: "turns its head", but not "lifts a box over his head".
_HEAD = re.compile(
    r"^(?!.* (?:with|over|above|on|in|at|to|behind) (?:\w+ )?head\b).*\w (?:his|her|its|their|the) head\b"
)
_BOTH_ARMS = re.compile(r"\b(?:both|two)[ -](?:\w+ )?(?:arms|hands|handed)\b")


def measure_agreement(phrase: str, actions: Sequence[Traits]) -> Floats:
    """(A,): -1 for an action that moves something else, and 0 for the others."""
    has_head, has_both = (bool(pattern.search(phrase.lower())) for pattern in (_HEAD, _BOTH_ARMS))
    return -np.array(
        [(has_head and not action.bones) or (has_both and action.signal in SIDED) for action in actions], float
    )

"""The kinds of creature that footage may show."""

from ...anatomy.body import Body, Part, Plan
from ..library.measures import is_blocky

KINDS = ("people", "quadrupeds", "fish", "birds", "theropods", "snakes", "bugs on 6 legs", "bugs on 8 legs")
TITLES = (
    "a person",
    "a four-legged animal",
    "a fish",
    "a bird",
    "a two-legged animal",
    "a snake",
    "an insect",
    "a spider",
)
FOUR_LEGGED = ("cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
KIND_OF_LABEL = {"person": "people", "bird": "birds", **dict.fromkeys(FOUR_LEGGED, "quadrupeds")}  # the detector's


def is_of_kind(body: Body, kind: str) -> bool:
    """Whether its joints can be found on such a subject. A fish, a snake and a lamp may be built alike, so none is."""
    has_arms = bool(body.bones_of(Part.ARM, 1))
    fits = {
        "people": body.plan == Plan.HUMANOID and has_arms,
        "quadrupeds": body.plan == Plan.FOUR_LEGS,
        "birds": body.plan == Plan.TWO_LEGS and has_arms,
        "theropods": body.plan == Plan.TWO_LEGS,
    }
    return fits.get(kind, False) and not is_blocky(body)

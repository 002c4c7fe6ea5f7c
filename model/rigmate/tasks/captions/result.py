"""What a clip was found to show."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Direction: TypeAlias = Literal["forward", "backward", "left", "right"]

POSE = "pose"  # the action of a clip in which the body does not move
UNKNOWN = "unknown"  # that of a vision model's description which names none
FROM_MOTION = "motion"
SURE = 0.7


@dataclass(frozen=True)
class CaptionStep:
    """One action of a clip, from `start` to `end` in seconds. `direction` is that of travel, against the facing."""

    prompt: str
    name: str
    action: str
    direction: Direction | None
    confidence: float
    start: float
    end: float


@dataclass(frozen=True)
class Caption:
    """`action` and `direction` are those of the longest step.

    alternatives  the prompts of the next likeliest actions
    model         "motion", or the vision model's name
    description   a vision model's own words
    """

    prompt: str
    name: str
    action: str
    direction: Direction | None
    confidence: float
    is_sure: bool
    steps: tuple[CaptionStep, ...]
    alternatives: tuple[str, ...] = ()
    model: str = FROM_MOTION
    description: str = ""
    labelled_by: Literal["model"] = "model"

"""What the animator asks for. The enums are named as the panel's properties name them."""

from dataclasses import dataclass
from enum import Enum


class RootMotion(Enum):
    HIPS = "HIPS"
    ROOT = "ROOT"
    OBJECT = "OBJECT"
    IN_PLACE = "IN_PLACE"


class Fingers(Enum):
    AUTO = "AUTO"  # a hand that is posed keeps its pose, and a flat one relaxes
    KEEP = "KEEP"
    RELAXED = "RELAXED"
    FIST = "FIST"

    @property
    def on_the_wire(self) -> str:
        return {Fingers.KEEP: "rest", Fingers.FIST: "fist"}.get(self, "relaxed")


@dataclass(frozen=True)
class Options:
    prompt: str
    seconds: float
    seed: int
    root_motion: RootMotion = RootMotion.HIPS
    fingers: Fingers = Fingers.AUTO
    arm_spacing: float = 0.0  # radians

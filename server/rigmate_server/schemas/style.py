"""How a take is finished, whether it is generated or transferred."""

from typing import Literal

from pydantic import Field

from rigmate.core import limits

from .base import StrictModel


class StyleSettings(StrictModel):
    in_place: bool = False
    fingers: Literal["auto", "rest", "relaxed", "fist"] = "auto"
    overlap: float = Field(default=1.0, ge=0, le=limits.MAX_OVERLAP, description="How far loose chains lag.")
    arm_spacing: float = Field(
        default=0.0,
        ge=limits.MIN_ARM_SPACING,
        le=limits.MAX_ARM_SPACING,
        description="Degrees by which hanging arms are swung away from the body.",
    )

"""Requests for a locomotion set."""

from typing import Literal

from pydantic import Field

from rigmate.core import limits
from rigmate.tasks.locomotion import clips

from .skeleton import InspectRequest
from .style import StyleSettings


class LocomotionSettings(StyleSettings):
    """Named as the arguments of `rigmate.locomotion_set`. The command line checks its options with this too."""

    style: str = Field(default="", max_length=clips.MAX_STYLE_CHARACTERS, description='Such as "tired".')
    directions: Literal[4, 8] = 4
    walk_speed: float | None = Field(default=None, gt=0, le=limits.MAX_COORDINATE, description="Forward, a second.")
    run_speed: float | None = Field(default=None, gt=0, le=limits.MAX_COORDINATE, description="Forward, a second.")
    fps: float = Field(default=30.0, ge=clips.MIN_FPS, le=clips.MAX_FPS)
    seed: int | None = Field(default=None, ge=0, le=limits.MAX_SEED, description="Null draws one at random.")
    root_bone: bool = Field(default=False, description="The rig's root bone, if it has one, carries the travel.")

    def check(self) -> None:
        """What the fields' own limits cannot."""
        clips.SetOptions(self.style, self.directions, self.walk_speed, self.run_speed, self.fps).check(self.seed)


class LocomotionRequest(LocomotionSettings, InspectRequest):
    model: str | None = Field(default=None, max_length=255, description="One of health's models; null is the first.")

    def to_settings(self) -> LocomotionSettings:
        """A copy without the joints, which are bulky to keep in a queue."""
        return LocomotionSettings(**self.model_dump(include=set(LocomotionSettings.model_fields)))

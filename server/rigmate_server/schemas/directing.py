"""Places that direct a clip."""

from typing import Annotated

from pydantic import Field

from rigmate.core import limits
from rigmate.core.directing import Ground, LookAt, Pin, Seat

from .base import ByFrame, JointIndex, StrictModel, Vector

Triangle = Annotated[list[int], Field(min_length=3, max_length=3)]


class LookAtBody(StrictModel):
    position: Vector | ByFrame[Vector] = Field(description="One point, or one for each of the frames.")
    frames: list[int] = Field(min_length=2, max_length=2, description="The first and the last.")

    def to_look(self) -> LookAt:
        return LookAt(self.position, self.frames)


class PinBody(LookAtBody):
    joint: JointIndex

    def to_pin(self) -> Pin:
        return Pin(self.joint, self.position, self.frames)


class GroundBody(StrictModel):
    vertices: list[Vector] = Field(max_length=3 * limits.MAX_GROUND_TRIANGLES, fail_fast=True)
    triangles: list[Triangle] = Field(max_length=limits.MAX_GROUND_TRIANGLES, fail_fast=True)

    def to_ground(self) -> Ground:
        return Ground(self.vertices, self.triangles)


class SeatBody(StrictModel):
    position: Vector = Field(description="The middle of the surface to sit on.")
    facing: Vector | None = Field(default=None, description="Null faces where the body comes from.")

    def to_seat(self) -> Seat:
        return Seat(self.position, self.facing)

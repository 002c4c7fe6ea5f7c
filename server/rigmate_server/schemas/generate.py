"""Requests to generate."""

from pydantic import Field

from rigmate.core import limits
from rigmate.core.constraints import Constraints, Key, Path, Step, Variation
from rigmate.core.directing import Travel
from rigmate.core.errors import InputError
from rigmate.core.motion import Motion
from rigmate.core.parsing import parse_numbers
from rigmate.core.skeleton import Skeleton
from rigmate.tasks.pipeline.steps import count_frames, parse_steps

from .base import ByFrame, ByJoint, JointIndex, Quaternion, StrictModel, Vector
from .directing import GroundBody, LookAtBody, PinBody, SeatBody
from .skeleton import InspectRequest
from .style import StyleSettings

MAX_BATCH_REQUESTS = 16


class KeyBody(StrictModel):
    """A pose to pass through: a value for every joint, or for those listed in `joints`."""

    frame: int = Field(ge=0)
    rotations: ByJoint[Quaternion]
    positions: ByJoint[Vector]
    joints: ByJoint[JointIndex] | None = None

    def to_key(self) -> Key:
        return Key(self.frame, self.rotations, self.positions, self.joints)


class StepBody(StrictModel):
    prompt: str = Field(default="", max_length=limits.MAX_PROMPT_CHARACTERS)
    seconds: float = Field(gt=0, le=limits.MAX_SECONDS)


class RouteBody(StrictModel):
    """A line to follow, or one point to go to."""

    points: list[Vector] = Field(min_length=1, max_length=limits.MAX_PATH_POINTS)
    own_pace: bool = Field(default=False, description="The clip is as long as the gait takes.")


class VariationBody(StrictModel):
    """A clip to make another take of, frame for frame."""

    rotations: ByFrame[ByJoint[Quaternion]]
    positions: ByFrame[ByJoint[Vector]]
    strength: float = Field(default=0.5, ge=0, le=1)

    def to_variation(self, fps: float) -> Variation:
        arrays = (parse_numbers(each, "The poses of the variation") for each in (self.rotations, self.positions))
        return Variation(Motion(fps, *arrays), self.strength)


class TakeSettings(StyleSettings):
    """What applies both to a prompt and to a video. Named as the library's arguments."""

    prompt: str = Field(default="", max_length=limits.MAX_PROMPT_CHARACTERS)
    fps: float = Field(default=30.0, ge=limits.MIN_FPS, le=limits.MAX_FPS)
    seed: int | None = Field(default=None, ge=0, le=limits.MAX_SEED, description="Null draws one at random.")
    loop: bool = Field(default=False, description="The last frame is the first, a lap further on.")


class Settings(TakeSettings):
    """What to generate, apart from the rig. The command line checks its options with this too."""

    seconds: float = Field(default=2.5, gt=0, le=limits.MAX_SECONDS)
    speed: float | None = Field(default=None, ge=0, le=limits.MAX_COORDINATE, description="Units a second.")
    direction: float | None = Field(default=None, ge=-360, le=360, description="Against the facing: 90 strafes left.")
    turn: float | None = Field(
        default=None, ge=-limits.MAX_TURN, le=limits.MAX_TURN, description="The whole clip's change of facing."
    )

    @property
    def travel(self) -> Travel:
        return Travel(self.speed, self.direction, self.turn)

    def to_plain_constraints(self) -> Constraints:
        return Constraints(loop=self.loop, in_place=self.in_place, travel=self.travel)


class GenerateRequest(Settings, InspectRequest):
    sequence: list[StepBody] = Field(default=[], max_length=limits.MAX_STEPS, description="For prompt and seconds.")
    model: str | None = Field(default=None, max_length=255, description="One of health's models; null is the first.")
    keys: ByFrame[KeyBody] = Field(default=[])
    path: RouteBody | None = None
    variation: VariationBody | None = None
    pins: list[PinBody] = Field(default=[], max_length=limits.MAX_TARGETS, fail_fast=True)
    look_at: list[LookAtBody] = Field(default=[], max_length=limits.MAX_TARGETS, fail_fast=True)
    ground: GroundBody | None = None
    seat: SeatBody | None = None

    def to_steps(self) -> list[Step]:
        if self.sequence and (clash := sorted(self.model_fields_set & {"prompt", "seconds"})):
            raise InputError(f"A sequence has its own prompts and seconds. Leave '{clash[0]}' out.")
        return parse_steps([Step(each.prompt, each.seconds) for each in self.sequence] or self.prompt, self.seconds)

    def to_constraints(self, skeleton: Skeleton, steps: list[Step]) -> Constraints:
        constraints = Constraints(
            keys=[key.to_key() for key in self.keys],
            path=Path(self.path.points, self.path.own_pace) if self.path else None,
            variation=self.variation.to_variation(self.fps) if self.variation else None,
            loop=self.loop,
            in_place=self.in_place,
            travel=self.travel,
            pins=[pin.to_pin() for pin in self.pins],
            look_at=[look.to_look() for look in self.look_at],
            ground=self.ground.to_ground() if self.ground else None,
            seat=self.seat.to_seat() if self.seat else None,
        )
        constraints.check(len(skeleton), count_frames(steps, self.fps))
        return constraints

    def to_settings(self) -> Settings:
        """A copy without the joints, which are bulky to keep in a queue."""
        return Settings(**self.model_dump(include=set(Settings.model_fields)))


class BatchRequest(StrictModel):
    requests: list[GenerateRequest] = Field(min_length=1, max_length=MAX_BATCH_REQUESTS, fail_fast=True)

"""The routes that bring an animator's own clips."""

from typing import Literal

from pydantic import BaseModel, Field

from rigmate.core import limits
from rigmate.core.errors import InputError
from rigmate.core.motion import Motion
from rigmate.core.parsing import parse_numbers
from rigmate.tasks.source import Source

from .base import MAX_NAME_CHARACTERS, ByFrame, ByJoint, JointIndex, Quaternion, StrictModel, Vector
from .skeleton import InspectRequest
from .style import StyleSettings

Part = Literal["head", "spine", "tail", "arms", "left_arm", "right_arm", "legs"]


class GivenMotion(StrictModel):
    """As in a reply."""

    fps: float = Field(ge=limits.MIN_FPS, le=limits.MAX_FPS)
    rotations: ByFrame[ByJoint[Quaternion]]
    positions: ByFrame[ByJoint[Vector]]


class SourceBody(InspectRequest):
    motion: GivenMotion

    def to_source(self, name: str, is_any_length: bool = False) -> Source:
        try:
            skeleton = self.skeleton.to_skeleton()
            corrections = self.corrections.to_corrections(skeleton)
        except InputError as error:
            raise type(error)(f"In {name}: {error}") from error
        arrays = (
            parse_numbers(each, f"The poses of {name}") for each in (self.motion.rotations, self.motion.positions)
        )
        source = Source(skeleton, Motion(self.motion.fps, *arrays), corrections)
        source.check(name, is_any_length)
        return source


class PairBody(StrictModel):
    target: JointIndex
    source: JointIndex | None = Field(description="Null lets the joint move with its parent.")


class MixBody(SourceBody):
    parts: list[Part] = Field(min_length=1, max_length=16, description="The target's parts that follow this clip.")


class TransferSettings(StyleSettings):
    method: Literal["auto", "direct", "parts"] = "auto"


class TransferRequest(TransferSettings, InspectRequest):
    """`skeleton` is the target."""

    source: SourceBody
    bone_map: ByJoint[PairBody] = Field(default=[], description="Corrections. They call for the direct method.")
    mix: MixBody | None = None


class MatchRequest(InspectRequest):
    source: InspectRequest
    features_only: bool = Field(default=False, description="By the model's inner features, whatever the anatomy says.")


class FoundPair(BaseModel):
    target: int
    source: int | None
    by: Literal["anatomy", "features", "name"] | None


class MatchReply(BaseModel):
    pairs: list[FoundPair]


class PhasesRequest(SourceBody):
    count: int | None = Field(default=None, ge=1, le=limits.MAX_PHASES, description="Null for as many as stand out.")


class PhaseBody(BaseModel):
    frame: int
    kind: int = Field(description="Phases that are alike are of one kind.")


class PhasesReply(BaseModel):
    phases: list[PhaseBody]


class LessonBody(StrictModel):
    name: str = Field(default="", max_length=MAX_NAME_CHARACTERS)
    prompt: str = Field(default="", max_length=limits.MAX_PROMPT_CHARACTERS, description="Empty to go by the name.")
    motion: GivenMotion


class LearnRequest(InspectRequest):
    clips: list[LessonBody] = Field(min_length=1, max_length=limits.MAX_LESSONS, fail_fast=True)
    minutes: float = Field(
        default=limits.LEARNING_MINUTES,
        gt=0,
        le=limits.MAX_LEARNING_MINUTES,
        description="No effect: learning takes seconds.",
    )

    def to_sources(self) -> list[Source]:
        bodies = (SourceBody(skeleton=self.skeleton, corrections=self.corrections, motion=c.motion) for c in self.clips)
        return [body.to_source(f"clip {number}") for number, body in enumerate(bodies)]

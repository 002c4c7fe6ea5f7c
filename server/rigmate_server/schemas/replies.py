"""Takes, jobs and errors."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from rigmate.anatomy.report import Understanding

from .base import Quaternion, Vector
from .captions import CaptionReply


class MotionBody(BaseModel):
    fps: float
    rotations: list[list[Quaternion]] = Field(description="[frame][joint]: the change from rest, in world axes.")
    positions: list[list[Vector]] = Field(description="[frame][joint]: the world position.")


class PathBody(BaseModel):
    positions: list[Vector] = Field(description="[frame]: the point of the floor under the hips, without their sway.")
    headings: list[float] = Field(description="[frame]: the turn since the first frame, in radians about +Y.")


class GenerateReply(BaseModel):
    motion: MotionBody
    path: PathBody
    understanding: Understanding
    seed: int
    model: str
    warnings: list[str]
    examples: list[str] = Field(description="The stored clips that the network was given.")
    loop: bool = Field(description="The last pose is the first, as the field or the prompt asked.")


class VideoReply(GenerateReply):
    video_range: list[float] = Field(description="The file's seconds that the first frame and the last show.")


class FootfallBody(BaseModel):
    frame: int
    foot: str = Field(description='Such as "Left Foot" or "Right Hind Foot".')
    joint: int = Field(description="The last of that leg.")


class LocomotionClipBody(BaseModel):
    name: str
    kind: Literal["idle", "walk", "run", "gallop", "start", "stop", "turn", "jump"]
    loop: bool
    speed: float = Field(description="A second, even if it is in place. Of a start or a stop, that of the walk.")
    direction: float
    turn: float
    footfalls: list[FootfallBody]
    motion: MotionBody
    path: PathBody


class LocomotionReply(BaseModel):
    clips: list[LocomotionClipBody]
    understanding: Understanding
    seed: int
    model: str
    warnings: list[str]
    examples: list[str] = Field(description="The stored clips that the network was given.")


class ErrorBody(BaseModel):
    code: str
    message: str


class ErrorReply(BaseModel):
    error: ErrorBody


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class JobReply(BaseModel):
    id: str
    state: JobState
    stage: str
    progress: float = Field(description="The finished share of the stage, 0 to 1.")
    error: ErrorBody | None
    result: GenerateReply | VideoReply | LocomotionReply | CaptionReply | None


class JobsReply(BaseModel):
    jobs: list[JobReply]

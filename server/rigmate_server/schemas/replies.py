"""Takes, jobs and errors."""

from enum import StrEnum

from pydantic import BaseModel, Field

from rigmate.anatomy.report import Understanding

from .base import Quaternion, Vector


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
    result: GenerateReply | None


class JobsReply(BaseModel):
    jobs: list[JobReply]

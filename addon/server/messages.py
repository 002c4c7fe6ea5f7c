"""What crosses the wire. Points are in world space: right-handed, Y up."""

from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any, Self

import numpy as np

from ..arrays import Floats

Json = dict[str, Any]


@dataclass(frozen=True)
class Joint:
    name: str
    parent: int | None
    position: list[float]
    tip: list[float]
    can_translate: bool
    weight: float | None  # total skin weight, where known

    def to_json(self) -> Json:
        fields = asdict(self)
        if self.weight is None:
            del fields["weight"]
        return fields


@dataclass(frozen=True)
class Request:
    joints: list[Joint]
    prompt: str
    seconds: float
    fps: float
    seed: int

    def to_json(self) -> Json:
        skeleton = {"joints": [joint.to_json() for joint in self.joints]}
        return {
            "skeleton": skeleton,
            "prompt": self.prompt,
            "seconds": self.seconds,
            "fps": self.fps,
            "seed": self.seed,
        }


@dataclass(frozen=True, eq=False)
class Reply:
    """F poses of the request's J joints.

    rotations  (F, J, 4) each joint's change from rest in world axes, as unit quaternions (w, x, y, z)
    positions  (F, J, 3)
    """

    rotations: Floats
    positions: Floats
    seed: int
    model: str
    warnings: list[str]

    @classmethod
    def from_json(cls, data: Json) -> Self:
        rotations = np.array(data["motion"]["rotations"], dtype=float)
        positions = np.array(data["motion"]["positions"], dtype=float)
        if positions.shape[2:] != (3,) or rotations.shape != (*positions.shape[:2], 4):
            raise ValueError("the motion's arrays have the wrong shape")
        norms = np.linalg.norm(rotations, axis=-1, keepdims=True)
        if not (np.isfinite(positions).all() and np.allclose(norms, 1, atol=0.01)):
            raise ValueError("the motion holds values that are not poses")
        rotations = np.roll(rotations / norms, 1, axis=-1)  # the wire has w last
        return cls(rotations, positions, int(data["seed"]), str(data["model"]), list(map(str, data["warnings"])))


class JobState(Enum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Job:
    id: str
    state: JobState
    stage: str
    progress: float
    reply: Reply | None
    error: str | None

    @property
    def is_pending(self) -> bool:
        return self.state in (JobState.QUEUED, JobState.RUNNING)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        reply = Reply.from_json(data["result"]) if data["result"] else None
        error = str(data["error"]["message"]) if data["error"] else None
        return cls(str(data["id"]), JobState(data["state"]), str(data["stage"]), float(data["progress"]), reply, error)


@dataclass(frozen=True)
class Health:
    version: str
    device: str

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(str(data["version"]), str(data["device"]))

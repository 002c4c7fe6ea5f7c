"""Requests to generate."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

from ...arrays import Floats
from .directing import Directions
from .skeleton import DECIMALS, Json, Poses, Skeleton

MOST_SECONDS = 120
MOST_STEPS = 64
SEEDS = 2**31  # how many there are
MOST_JOINT_POSES = 64_000_000 // (7 * (DECIMALS + 4))  # that fit in a request


@dataclass(frozen=True)
class Key:
    frame: int
    pose: Poses  # of every joint
    joints: list[int] | None = None  # those that are held, if not all

    def to_json(self, size: float) -> Json:
        if self.joints is None:
            return {"frame": self.frame, **self.pose.to_json(size)}
        return {"frame": self.frame, "joints": self.joints, **self.pose[self.joints].to_json(size)}


@dataclass(frozen=True)
class Step:
    prompt: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Path:
    points: Floats  # (N, 3); one alone is a target
    own_pace: bool


@dataclass(frozen=True)
class Variation:
    poses: Poses
    strength: float


@dataclass(frozen=True)
class Request:
    route: ClassVar[str] = "/v1/jobs"

    skeleton: Skeleton
    prompt: str
    seconds: float
    fps: float
    seed: int
    in_place: bool
    fingers: str
    arm_spacing: float  # degrees
    loop: bool = False
    sequence: Sequence[Step] = ()  # sent in place of the prompt and the seconds
    keys: Sequence[Key] = ()
    path: Path | None = None
    variation: Variation | None = None
    model: str = ""  # empty for the server's own
    overlap: float = 1.0
    directions: Directions | None = None

    def to_json(self) -> Json:
        data = self.skeleton.to_json()
        data |= {name: getattr(self, name) for name in ("fps", "seed", "in_place", "fingers", "arm_spacing", "loop")}
        data["overlap"], size = self.overlap, self.skeleton.size
        if self.sequence:
            data["sequence"] = list(map(asdict, self.sequence))
        else:
            data |= {"prompt": self.prompt, "seconds": self.seconds}
        if self.model:
            data["model"] = self.model
        if self.keys:
            data["keys"] = [key.to_json(size) for key in self.keys]
        if self.path:
            data["path"] = {"points": self.path.points.tolist(), "own_pace": self.path.own_pace}
        if self.variation:
            data["variation"] = {**self.variation.poses.to_json(size), "strength": self.variation.strength}
        return data | (self.directions.to_json(size) if self.directions else {})

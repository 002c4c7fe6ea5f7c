"""The routes that bring an animator's own clips."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

from .requests import Request
from .skeleton import Json, Poses, Skeleton


@dataclass(frozen=True)
class Clip:
    skeleton: Skeleton
    poses: Poses
    fps: float

    @property
    def motion(self) -> Json:
        return {"fps": self.fps, **self.poses.to_json(self.skeleton.size)}

    def to_json(self) -> Json:
        return self.skeleton.to_json() | {"motion": self.motion}


@dataclass(frozen=True, kw_only=True)
class TransferRequest(Request):
    """Its prompt, length and seed are not sent."""

    route: ClassVar[str] = "/v1/transfers"

    source: Clip
    method: str
    bone_map: dict[int, int | None] = field(default_factory=dict)
    mix: tuple[Clip, list[str]] | None = None

    def to_json(self) -> Json:
        data = self.skeleton.to_json() | {"source": self.source.to_json()}
        data |= {name: getattr(self, name) for name in ("method", "in_place", "fingers", "arm_spacing", "overlap")}
        data["bone_map"] = [{"target": target, "source": source} for target, source in self.bone_map.items()]
        return data | ({"mix": self.mix[0].to_json() | {"parts": self.mix[1]}} if self.mix else {})


@dataclass(frozen=True)
class Pair:
    target: int
    source: int | None
    by: str

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(int(data["target"]), None if data["source"] is None else int(data["source"]), str(data["by"] or ""))


@dataclass(frozen=True)
class Phase:
    frame: int
    kind: int


@dataclass(frozen=True)
class Caption:
    prompt: str
    name: str
    confidence: float
    is_sure: bool
    is_pose: bool
    is_named: bool  # the action's own name says something

    @classmethod
    def from_json(cls, data: Json) -> Self:
        found = data["caption"]
        flags = bool(found["is_sure"]), found["action"] == "pose", bool(data["is_named"])
        return cls(str(found["prompt"]), str(found["name"]), float(found["confidence"]), *flags)


@dataclass(frozen=True)
class Lesson:
    name: str
    prompt: str
    clip: Clip


@dataclass(frozen=True)
class LearningPlan:
    """What the server has begun to learn."""

    prompts: list[str]
    warnings: list[str]

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(list(map(str, data["prompts"])), list(map(str, data["warnings"])))

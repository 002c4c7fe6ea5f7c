"""What crosses the wire. Points are in world space: right-handed, Y up."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum
from math import floor, log10
from typing import Any, ClassVar, Self

import numpy as np

from ..arrays import Floats

Json = dict[str, Any]

DECIMALS = 6  # of a quaternion, or of the rig's size
MOST_SECONDS = 120
SEEDS = 2**31  # how many there are
MOST_JOINT_POSES = 64_000_000 // (7 * (DECIMALS + 4))  # that fit in a request


@dataclass(frozen=True)
class Joint:
    name: str
    parent: int | None
    position: list[float]
    tip: list[float] | None
    can_translate: bool
    weight: float | None  # total skin weight, where known

    def to_json(self) -> Json:
        return {name: value for name, value in asdict(self).items() if value is not None or name == "parent"}


@dataclass(frozen=True, eq=False)
class Poses:
    """As in a `Reply`, with any leading axes."""

    rotations: Floats
    positions: Floats

    def __getitem__(self, index: Any) -> "Poses":
        return Poses(self.rotations[index], self.positions[index])

    def to_json(self, size: float) -> Json:
        decimals = DECIMALS - floor(log10(size))
        rotations = np.roll(self.rotations, -1, axis=-1).round(DECIMALS)
        return {"rotations": rotations.tolist(), "positions": self.positions.round(decimals).tolist()}


@dataclass(frozen=True)
class Corrections:
    """What the animator says about the rig. None leaves the matter to the server."""

    forward: list[float] | None = None
    hips: int | None = None
    excluded: list[int] = field(default_factory=list)
    fixed: bool | None = None
    limbs: dict[int, str] = field(default_factory=dict)
    up: list[float] | None = None
    floor: float | None = None

    def to_json(self) -> Json:
        data = asdict(self) | {"limbs": [{"joint": joint, "kind": kind} for joint, kind in self.limbs.items()]}
        unsaid = [name for name in ("limbs", "up", "floor") if data[name] in (None, [])]  # an older server refuses them
        return {name: value for name, value in data.items() if name not in unsaid}


@dataclass(frozen=True)
class Skeleton:
    joints: list[Joint]
    corrections: Corrections
    aliases: list[str] | None = None  # each joint's name in a VRM's humanoid map
    poses: Poses | None = None  # a few of the rig's own, which show how it stands
    bind_pose: Poses | None = None  # the one that it was modelled in, if it rests otherwise

    @property
    def size(self) -> float:
        return float(np.ptp([joint.position for joint in self.joints], axis=0).max()) or 1.0

    def to_json(self) -> Json:
        skeleton: Json = {"joints": [joint.to_json() for joint in self.joints]}
        if self.aliases:
            skeleton["aliases"] = self.aliases
        if self.poses:
            skeleton["poses"] = self.poses.to_json(self.size)
        if self.bind_pose:
            skeleton["bind_pose"] = self.bind_pose.to_json(self.size)
        return {"skeleton": skeleton, "corrections": self.corrections.to_json()}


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

    def to_json(self) -> Json:
        data = self.skeleton.to_json()
        data |= {name: getattr(self, name) for name in ("fps", "seed", "in_place", "fingers", "arm_spacing", "loop")}
        size = self.skeleton.size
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
        return data


@dataclass(frozen=True)
class Limb:
    kind: str
    side: str | None
    joints: list[int]


@dataclass(frozen=True)
class Doubt:
    message: str
    joints: list[int]


@dataclass(frozen=True)
class Understanding:
    """How the server read a skeleton. `roles` and `animated` have an entry for each joint.

    `stance` is how the rig stands, if not in its rest pose. `forward` and `floor` are then those of the stance.
    """

    summary: str
    plan: str
    forward: list[float]
    floor: float
    hips: int
    root: int | None
    roles: list[str]
    animated: list[bool]
    limbs: list[Limb]
    warnings: list[str]
    up: list[float]
    doubts: list[Doubt]
    stance: Poses | None

    @property
    def is_fixed(self) -> bool:
        return self.plan == "fixed"

    @classmethod
    def from_json(cls, data: Json) -> Self:
        joints = data["joints"]

        def joint(index: int) -> int:
            return range(len(joints)).index(index)

        if stance := data.get("stance"):
            rotations = np.array(stance["rotations"], dtype=float).reshape(len(joints), 4)
            positions = np.array(stance["positions"], dtype=float).reshape(len(joints), 3)
            stance = Poses(np.roll(rotations, 1, axis=-1), positions)
        return cls(
            summary=str(data["summary"]),
            plan=str(data["plan"]),
            forward=np.array(data["forward"], dtype=float).reshape(3).tolist(),
            floor=float(data["floor"]),
            hips=joint(data["hips"]),
            root=None if data["root"] is None else joint(data["root"]),
            roles=[str(each["role"]) for each in joints],
            animated=[bool(each["animated"]) for each in joints],
            limbs=[Limb(str(each["kind"]), each["side"], list(map(joint, each["joints"]))) for each in data["limbs"]],
            warnings=list(map(str, data["warnings"])),
            up=np.array(data.get("up", (0, 1, 0)), dtype=float).reshape(3).tolist(),
            doubts=[Doubt(str(each["message"]), list(map(joint, each["joints"]))) for each in data.get("doubts", ())],
            stance=stance or None,
        )


@dataclass(frozen=True, eq=False)
class Reply:
    """F poses of the request's J joints.

    rotations  (F, J, 4) each joint's change from rest in world axes, as unit quaternions (w, x, y, z)
    positions  (F, J, 3)
    path       (F, 3) the point of the floor under the hips, without their sway
    headings   (F) the turn about Y since the first frame
    examples   the stored clips that the network was given; an older server names none
    """

    rotations: Floats
    positions: Floats
    path: Floats
    headings: Floats
    understanding: Understanding
    seed: int
    model: str
    warnings: list[str]
    examples: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        rotations, positions = (np.array(data["motion"][name], dtype=float) for name in ("rotations", "positions"))
        path, headings = (np.array(data["path"][name], dtype=float) for name in ("positions", "headings"))
        understanding = Understanding.from_json(data["understanding"])
        frames, joints = len(headings), len(understanding.roles)
        shapes = [array.shape for array in (rotations, positions, path, headings)]
        if shapes != [(frames, joints, 4), (frames, joints, 3), (frames, 3), (frames,)]:
            raise ValueError("the motion's arrays have the wrong shape")
        norms = np.linalg.norm(rotations, axis=-1, keepdims=True)
        if not (
            all(np.isfinite(each).all() for each in (positions, path, headings)) and np.allclose(norms, 1, atol=0.01)
        ):
            raise ValueError("the motion holds values that are not poses")
        rotations = np.roll(rotations / norms, 1, axis=-1)  # the wire has w last
        seed, model = int(data["seed"]), str(data["model"])
        warnings, examples = list(map(str, data["warnings"])), list(map(str, data.get("examples", ())))
        return cls(rotations, positions, path, headings, understanding, seed, model, warnings, examples)


class JobState(Enum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class JobInfo:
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
        data |= {name: getattr(self, name) for name in ("method", "in_place", "fingers", "arm_spacing")}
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

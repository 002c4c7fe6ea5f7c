"""Takes, readings of rigs, and jobs."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Self

import numpy as np

from ...arrays import Floats
from .skeleton import Json, Poses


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
    parts: dict[str, list[int]] | None  # the joints of each that an edit can choose; an older server names none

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
        parts = {str(each["name"]): list(map(joint, each["joints"])) for each in data.get("parts", ())}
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
            parts=parts if "parts" in data else None,
        )


@dataclass(frozen=True, eq=False)
class Reply:
    """F poses of the request's J joints.

    rotations  (F, J, 4) each joint's change from rest in world axes, as unit quaternions (w, x, y, z)
    positions  (F, J, 3)
    path       (F, 3) the point of the floor under the hips, without their sway
    headings   (F) the turn about Y since the first frame
    examples   the stored clips that the network was given; an older server names none
    loop       the last pose is the first, as the options or the prompt asked

    Of a video, `video_range` is the file's seconds that the first pose and the last show.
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
    video_range: tuple[float, float] | None = None
    loop: bool = False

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
        shown = (float(seconds[0]), float(seconds[1])) if (seconds := data.get("video_range")) else None
        loop = bool(data.get("loop"))
        return cls(rotations, positions, path, headings, understanding, seed, model, warnings, examples, shown, loop)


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

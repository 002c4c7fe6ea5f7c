"""A rig, its poses, and what the animator says about it."""

from dataclasses import asdict, dataclass, field
from math import floor, log10
from typing import Any

import numpy as np

from ...arrays import Floats

Json = dict[str, Any]

DECIMALS = 6  # of a quaternion, or of the rig's size


@dataclass(frozen=True)
class Joint:
    name: str
    parent: int | None
    position: list[float]
    tip: list[float] | None
    can_translate: bool
    weight: float | None  # total skin weight, where known
    hull: list[list[float]] | None = None  # the outermost vertices of its skin
    can_swing: bool = True  # false where the animator has posed it

    def to_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if value is not None or name == "parent"}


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

"""What the animator asks to have remade. Frames are the action's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from math import ceil, floor

from bpy.types import Object

from ..errors import RigError, RigmateError
from ..rig.actions import keyed_range
from ..rig.selection import selected_bones


class Task(Enum):
    """With what the summary says was done."""

    INBETWEEN = "In-betweened"
    FROM_POSE = "Keyed"
    EXTEND = "Extended"
    EDIT = "Edited"


@dataclass(frozen=True)
class Scope:
    task: Task
    poses: list[float]  # held whatever the type of their keys; the first is where it starts
    last: float | None = None  # None: as long as the options say
    bones: frozenset[str] = field(default_factory=frozenset)  # empty for the whole body
    strength: float | None = None  # of a variation

    @property
    def first(self) -> float:
        return self.poses[0]

    @property
    def goes_on(self) -> bool:
        return self.task in (Task.FROM_POSE, Task.EXTEND)


def between(frames: Sequence[float]) -> Scope:
    if len(frames) < 2:
        raise RigmateError("Select keys on two or more frames, in the timeline, dope sheet or graph editor.")
    return Scope(Task.INBETWEEN, list(frames), frames[-1])


def from_pose(frame: int) -> Scope:
    return Scope(Task.FROM_POSE, [frame])


def extension(rig: Object) -> Scope:
    return Scope(Task.EXTEND, [_keyed_range(rig, "extend")[1]])


def edit(rig: Object, frames: tuple[int, int] | None, only_selected: bool, strength: float | None) -> Scope:
    start, end = _keyed_range(rig, "edit")
    first, last = frames or (floor(start), ceil(end))
    if last - first < 2:
        raise RigmateError("An edit needs a range of at least three frames.")
    if first >= end or last <= start:
        raise RigmateError(f"Frames {first} to {last} are outside the action, which runs from {start:g} to {end:g}.")
    scope = Scope(Task.EDIT, [first], last, strength=strength)
    if not only_selected:
        return scope
    if not (names := frozenset(bone.name for bone in selected_bones(rig))):
        raise RigmateError("Select the bones to regenerate, in Pose Mode.")
    return replace(scope, bones=names)


def _keyed_range(rig: Object, verb: str) -> tuple[float, float]:
    if not (frames := keyed_range(rig)):
        raise RigError(f"'{rig.name}' has no action to {verb}.")
    return frames

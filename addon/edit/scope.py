"""What the animator asks to have remade. Frames are the action's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import groupby
from math import ceil, floor

import numpy as np
from bpy.types import Object

from ..client.messages.requests import Step
from ..errors import RigError, RigmateError
from ..rig.actions import keyed_range
from ..rig.selection import selected_bones
from ..rig.span import Span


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
    bones: frozenset[str] = field(default_factory=frozenset)  # the selected ones, if only they are to change
    strength: float | None = None  # of a variation
    prompts: Sequence[str] = ()  # one for each gap between `poses`, or none
    part: str | None = None  # by the server's name, in place of `bones`

    @property
    def first(self) -> float:
        return self.poses[0]

    @property
    def is_partial(self) -> bool:
        return bool(self.bones or self.part)

    @property
    def keeps_some(self) -> bool:
        """Of the present motion: the other bones, or its likeness."""
        return self.is_partial or self.strength is not None

    @property
    def goes_on(self) -> bool:
        return self.task in (Task.FROM_POSE, Task.EXTEND)

    def gap_steps(self, span: Span, shared: str, fps: float) -> list[Step]:
        """A gap without a prompt has the shared one. Neighbours with the same prompt are one step."""
        lengths = np.diff(np.interp(self.poses, span.frames, span.steps)) / fps
        gaps = zip((prompt.strip() or shared.strip() for prompt in self.prompts), lengths.tolist(), strict=True)
        return [Step(prompt, sum(each[1] for each in same)) for prompt, same in groupby(gaps, key=lambda gap: gap[0])]


def between(frames: Sequence[float], prompts: Sequence[str] = ()) -> Scope:
    if len(frames) < 2:
        raise RigmateError("Select keys on two or more frames, in the timeline, dope sheet or graph editor.")
    if prompts and len(prompts) != len(frames) - 1:
        raise RigmateError(f"Give one prompt for each gap. There are {len(frames) - 1}, and not {len(prompts)}.")
    return Scope(Task.INBETWEEN, list(frames), frames[-1], prompts=tuple(prompts))


def from_pose(frame: int) -> Scope:
    return Scope(Task.FROM_POSE, [frame])


def extension(rig: Object) -> Scope:
    return Scope(Task.EXTEND, [_keyed_range(rig, "extend")[1]])


def edit(
    rig: Object, frames: tuple[int, int] | None, part: str | None, only_selected: bool, strength: float | None
) -> Scope:
    if part and only_selected:
        raise RigmateError("Choose either a part or the selected bones, not both.")
    start, end = _keyed_range(rig, "edit")
    first, last = frames or (floor(start), ceil(end))
    if last - first < 2:
        raise RigmateError("An edit needs a range of at least three frames.")
    if first >= end or last <= start:
        raise RigmateError(f"Frames {first} to {last} are outside the action, which runs from {start:g} to {end:g}.")
    scope = Scope(Task.EDIT, [first], last, strength=strength, part=part)
    if not only_selected:
        return scope
    if not (names := frozenset(bone.name for bone in selected_bones(rig))):
        raise RigmateError("Select the bones to regenerate, in Pose Mode.")
    return replace(scope, bones=names)


def _keyed_range(rig: Object, verb: str) -> tuple[float, float]:
    if not (frames := keyed_range(rig)):
        raise RigError(f"'{rig.name}' has no action to {verb}.")
    return frames

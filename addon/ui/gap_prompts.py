# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""A prompt for each gap between the selected keys. The rig keeps it by the frame on which its gap starts."""

from collections.abc import Sequence
from itertools import pairwise
from uuid import uuid4

import bpy
import numpy as np
from bpy.props import CollectionProperty, FloatProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup, UILayout, WindowManager

from ..client.messages.requests import MOST_STEPS
from ..curves.keys import SAME_FRAME
from ..generate.corrections import OVERRIDABLE, record_format
from ..rig.nla import StripTime
from ..rig.selection import active_rig


class RigmateGapPrompt(PropertyGroup):
    frame: FloatProperty(name="Frame", description="The action's frame on which the gap starts", **OVERRIDABLE)
    prompt: StringProperty(name="Prompt", update=record_format, **OVERRIDABLE)

    @classmethod
    def register(cls) -> None:
        Object.rigmate_gap_prompts = CollectionProperty(type=cls, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})

    @classmethod
    def unregister(cls) -> None:
        del Object.rigmate_gap_prompts


def _entry_at(rig: Object | None, frame: float) -> PropertyGroup | None:
    return (
        next((each for each in rig.rigmate_gap_prompts if abs(each.frame - frame) < SAME_FRAME), None) if rig else None
    )


def read_gap_prompts(rig: Object, frames: Sequence[float]) -> list[str]:
    """Those that the panel shows for these frames of the action."""
    entries = [_entry_at(rig, frame) for frame in frames[:-1]] if _are_listed(frames) else []
    return [entry.prompt if entry else "" for entry in entries]


def _are_listed(frames: Sequence[float]) -> bool:
    """A single gap needs only the shared prompt."""
    return 2 < len(frames) <= MOST_STEPS + 1


def _get_prompt(row: PropertyGroup) -> str:
    return entry.prompt if (entry := _entry_at(active_rig(bpy.context), row.frame)) else ""


def _set_prompt(row: PropertyGroup, prompt: str) -> None:
    if rig := active_rig(bpy.context):
        if (entry := _entry_at(rig, row.frame)) is None:
            entry = rig.rigmate_gap_prompts.add()
            entry.name, entry.frame = uuid4().hex, row.frame  # a library override tells its entries apart by name
        entry.prompt = prompt


class RigmateGapRow(PropertyGroup):
    """The field for one gap. It is on the window manager, the only place that a panel may change as it draws."""

    frame: FloatProperty()
    prompt: StringProperty(
        name="Prompt",
        description="What happens in this gap. If empty, the prompt above",
        get=_get_prompt,
        set=_set_prompt,
    )

    @classmethod
    def register(cls) -> None:
        WindowManager.rigmate_gap_rows = CollectionProperty(type=cls)

    @classmethod
    def unregister(cls) -> None:
        del WindowManager.rigmate_gap_rows


def draw_gap_prompts(layout: UILayout, context: Context, rig: Object, frames: Sequence[float]) -> None:
    """`frames` are the action's."""
    if not _are_listed(frames):
        return
    rows, column = context.window_manager.rigmate_gap_rows, layout.column(align=True)
    while len(rows) < MOST_STEPS:  # all at once, since adding one may move the others while they are being edited
        rows.add()
    shown, shared = StripTime.of(rig).in_scene(np.array(frames)), context.scene.rigmate.inbetween_prompt
    for row, frame, (start, end) in zip(rows, frames, pairwise(shown), strict=False):
        if row.frame != frame:
            row.frame = frame
        line = column.split(factor=0.32, align=True)
        line.label(text=f"{round(start, 2):g} to {round(end, 2):g}")
        line.prop(row, "prompt", text="", placeholder=shared)


CLASSES = (RigmateGapPrompt, RigmateGapRow)

# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""What a rig carries beside its corrections: its part in a batch, and its list of takes."""

from contextlib import suppress

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Context, Object, PropertyGroup

from ..client.messages.requests import MOST_SECONDS
from ..errors import RigmateError
from ..generate.corrections import OVERRIDABLE, record_format
from ..generate.takes import TakeList, follow_keep
from ..rig.selection import animatable_rig

CLIP_LENGTH = {"unit": "TIME_ABSOLUTE", "default": 2.5, "min": 0.1, "soft_max": 10.0, "max": MOST_SECONDS, "step": 10}


class RigmateTake(PropertyGroup):
    action: PointerProperty(type=Action, override=OVERRIDABLE["override"])
    slot_handle: IntProperty(**OVERRIDABLE)
    digest: StringProperty(**OVERRIDABLE)  # of the action as Rigmate made it; empty for any other
    replaced: StringProperty(**OVERRIDABLE)  # the name of the entry that played before it
    is_kept: BoolProperty(
        name="Keep", description="A take that is kept is not discarded", update=follow_keep, **OVERRIDABLE
    )
    gave_fake_user: BoolProperty(**OVERRIDABLE)


def shown_take(_settings: PropertyGroup) -> int:
    with suppress(RigmateError):
        if (number := TakeList(animatable_rig(bpy.context.view_layer.objects.active)).shown) is not None:
            return number
    return -1


def show_take(_settings: PropertyGroup, number: int) -> None:
    with suppress(RigmateError):  # a property has nowhere to report to
        TakeList(animatable_rig(bpy.context.view_layer.objects.active)).show(number)


def _use_seconds(rig: Object, _context: Context) -> None:
    rig.rigmate_use_seconds = True


def _use_seed(rig: Object, _context: Context) -> None:
    rig.rigmate_use_seed = True


def register_properties() -> None:
    """Setting a length or a seed also ticks its box."""
    saved = {"update": record_format, **OVERRIDABLE}
    Object.rigmate_prompt = StringProperty(
        name="Own Prompt", description="What this rig does in a batch. If empty, the shared prompt", **saved
    )
    Object.rigmate_use_seconds = BoolProperty(
        name="Own Length", description="In a batch, give this rig a length of its own", **saved
    )
    Object.rigmate_seconds = FloatProperty(
        name="Length",
        description="Length of this rig's clip in a batch",
        **CLIP_LENGTH,
        update=_use_seconds,
        **OVERRIDABLE,
    )
    Object.rigmate_use_seed = BoolProperty(
        name="Own Seed",
        description="In a batch, give this rig a seed of its own, and not one made from the shared seed and its name",
        **saved,
    )
    Object.rigmate_seed = IntProperty(
        name="Seed", description="This rig's seed in a batch", min=0, update=_use_seed, **OVERRIDABLE
    )
    Object.rigmate_takes = CollectionProperty(type=RigmateTake, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})
    Object.rigmate_baseline = StringProperty(**OVERRIDABLE)


def unregister_properties() -> None:
    del Object.rigmate_prompt, Object.rigmate_use_seconds, Object.rigmate_seconds
    del Object.rigmate_use_seed, Object.rigmate_seed, Object.rigmate_takes, Object.rigmate_baseline


CLASSES = (RigmateTake,)

# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type, attr-defined"
"""The Takes panel's buttons. All but the first act on the take that the rig plays."""

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Operator, OperatorProperties, PropertyGroup

from ..controls.readback import listed
from ..rig.selection import animatable_rig
from ..state import Level, state
from ..stored import Recipe, recipe_of
from ..takes.shortlist import Shortlist
from .running import OnIdleRig, told

NONE_SHOWN = "Choose a take in the list."


def takes_of(context: Context) -> Shortlist:
    return Shortlist(animatable_rig(context.active_object))


def shown_recipe(takes: Shortlist) -> Recipe | None:
    return recipe_of(takes.rig.animation_data and takes.rig.animation_data.action)


class OnTakes(OnIdleRig):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if obstacle := super().obstacle(context):
            return obstacle
        takes = takes_of(context)
        return takes.obstacle or cls.lack(takes)

    @classmethod
    def lack(cls, takes: Shortlist) -> str | None:
        return NONE_SHOWN if takes.shown is None else None


class RIGMATE_OT_flip_take(OnTakes, Operator):
    """Play another of the rig's takes"""

    bl_idname = "rigmate.flip_take"
    bl_label = "Flip Take"

    step: IntProperty(name="Step", description="How far down the list, which wraps round", default=1)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Play the {'previous' if properties.step < 0 else 'next'} take on the rig"

    @classmethod
    def lack(cls, takes: Shortlist) -> str | None:
        return None if set(takes.playable) - {takes.shown} else "The rig has no other take."

    def execute(self, context: Context) -> set[str]:
        takes = takes_of(context)
        numbers, shown = takes.playable, takes.shown
        start = numbers.index(shown) if shown is not None else -1 if self.step > 0 else 0
        takes.show(numbers[(start + self.step) % len(numbers)])
        return {"FINISHED"}


class RIGMATE_OT_push_take(OnTakes, Operator):
    """Keep this take as a strip on a new NLA track"""

    bl_idname = "rigmate.push_take"
    bl_label = "Push to NLA"

    def execute(self, context: Context) -> set[str]:
        return told(self, Level.INFO, f"Pushed '{takes_of(context).push_to_nla()}' to the NLA.")


class RIGMATE_OT_discard_take(OnTakes, Operator):
    """Delete this take. One that you have changed, or that is in use, only leaves the list"""

    bl_idname = "rigmate.discard_take"
    bl_label = "Discard"

    @classmethod
    def lack(cls, takes: Shortlist) -> str | None:
        if (shown := takes.shown) is None:
            return NONE_SHOWN
        return "This take is kept. Click its shield to let it go." if takes.entries[shown].is_kept else None

    def execute(self, context: Context) -> set[str]:
        takes = takes_of(context)
        return _discard(self, takes, [] if takes.shown is None else [takes.shown])


class RIGMATE_OT_keep_take(OnTakes, Operator):
    """Keep this take, and discard the others that are not kept"""

    bl_idname = "rigmate.keep_take"
    bl_label = "Keep, Discard the Rest"

    def execute(self, context: Context) -> set[str]:
        takes = takes_of(context)
        takes.entries[takes.shown].is_kept = True
        return _discard(self, takes, [number for number, entry in enumerate(takes.entries) if not entry.is_kept])


def _discard(operator: Operator, takes: Shortlist, numbers: list[int]) -> set[str]:
    spared = takes.discard(numbers)
    text = f"Discarded {len(numbers)} {'take' if len(numbers) == 1 else 'takes'}."
    if spared:
        text += f" Still in the file, being changed or in use: {listed(spared)}."
    return told(operator, Level.INFO, text)


class RIGMATE_OT_reuse_settings(OnTakes, Operator):
    """Set the panel's prompt, length, seed, model and options to those that made this take"""

    bl_idname = "rigmate.reuse_settings"
    bl_label = "Reuse Settings"

    @classmethod
    def lack(cls, takes: Shortlist) -> str | None:
        return None if shown_recipe(takes) else "The rig's action was not made by Generate."

    def execute(self, context: Context) -> set[str]:
        recipe, panel = shown_recipe(takes_of(context)), context.scene.rigmate
        if recipe is None:
            return {"CANCELLED"}
        try:
            _fill_in(panel, recipe)
        except (KeyError, TypeError, ValueError):
            return told(self, Level.WARNING, "Some of the take's settings are damaged, and were left out.")
        if (guide := recipe.settings.get("follow")) and not panel.follow:
            return told(self, Level.WARNING, f"The take followed '{guide}', and no object has that name now.")
        return {"FINISHED"}


def _fill_in(panel: PropertyGroup, recipe: Recipe) -> None:
    catalogue, settings = state.server.catalogue, recipe.settings
    panel.model = "" if catalogue and catalogue.own.name == recipe.model else recipe.model
    panel.seed, panel.takes, panel.use_sequence = recipe.seed, 1, "steps" in settings
    if panel.use_sequence:
        panel.steps.clear()
        for stored in settings["steps"]:
            step = panel.steps.add()
            step.prompt, step.seconds = stored["prompt"], stored["seconds"]
    else:
        panel.prompt, panel.seconds = recipe.prompt, recipe.seconds
    if settings:
        panel.reduce_keys, panel.follow = "tolerance" in settings, bpy.data.objects.get(settings.get("follow", ""))
    for name in settings.keys() & {"root_motion", "fingers", "arm_spacing", "loop", "tolerance", "own_pace"}:
        setattr(panel, name, settings[name])


CLASSES = (
    RIGMATE_OT_flip_take,
    RIGMATE_OT_keep_take,
    RIGMATE_OT_push_take,
    RIGMATE_OT_discard_take,
    RIGMATE_OT_reuse_settings,
)

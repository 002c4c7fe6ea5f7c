# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Help with the fields at the top: example prompts, and a new seed."""

import random

from bpy.props import StringProperty
from bpy.types import Context, Operator, Panel, UILayout

from ..client.messages.replies import Understanding
from ..generate.inspection import Inspection
from ..rig.selection import active_rig
from ..state import state
from .rig import draw_inspected
from .widgets import SubPanel, draw_text

# Only what the built-in model does well is offered.
PEOPLE = (
    "walks forward",
    "runs",
    "stands idle",
    "jumps",
    "sneaks forward",
    "strafes left",
    "turns right 90 degrees",
    "waves",
    "walks while waving",
    "claps three times",
    "dances",
    "sits down",
    "picks something up",
)
QUADRUPEDS = ("walks forward", "trots", "runs", "stands idle", "jumps", "attacks", "grazes", "sits down")
INSECTS = ("walks forward", "stands idle")


def examples_for(understanding: Understanding) -> list[str]:
    plan, limbs = understanding.plan, {limb.kind for limb in understanding.limbs}
    if plan == "humanoid":
        return list(PEOPLE)
    if plan == "fixed":
        return []
    flight = ["flies"] if "wing" in limbs else []
    if plan == "legless":
        return flight or (["swims"] if "fin" in limbs else ["slithers", "swims"])
    return [*flight, *{"four_legs": QUADRUPEDS, "many_legs": INSECTS}.get(plan, ())]


SHORT_SEEDS = 100_000  # few enough digits to note down


class RIGMATE_OT_use_prompt(Operator):
    """Put this in the prompt field, or in the chosen step of a sequence"""

    bl_idname = "rigmate.use_prompt"
    bl_label = "Use Prompt"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    prompt: StringProperty(name="Prompt")

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.rigmate
        if not settings.use_sequence:
            settings.prompt = self.prompt
        elif 0 <= settings.active_step < len(settings.steps):
            settings.steps[settings.active_step].prompt = self.prompt
        else:
            settings.steps.add().prompt = self.prompt
        return {"FINISHED"}


class RIGMATE_OT_new_seed(Operator):
    """Pick another seed at random, for other takes"""

    bl_idname = "rigmate.new_seed"
    bl_label = "New Seed"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.rigmate
        settings.seed = (settings.seed + random.randrange(1, SHORT_SEEDS)) % SHORT_SEEDS
        return {"FINISHED"}


class RIGMATE_PT_examples(SubPanel, Panel):
    bl_label = "Example Prompts"
    bl_order = 0

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_rig(context) is not None

    def draw(self, context: Context) -> None:
        self.layout.enabled = state.job is None
        draw_inspected(self.layout, context, _draw_examples)


def _draw_examples(layout: UILayout, context: Context, inspection: Inspection) -> None:
    if not (examples := examples_for(inspection.understanding.result())):
        draw_text(layout, context, "There are none: the built-in model is weak on this kind of body.", "INFO")
        return
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for prompt in examples:
        grid.operator(RIGMATE_OT_use_prompt.bl_idname, text=prompt, translate=False).prompt = prompt


CLASSES = (RIGMATE_OT_use_prompt, RIGMATE_OT_new_seed, RIGMATE_PT_examples)

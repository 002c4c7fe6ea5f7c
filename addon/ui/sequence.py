# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The list of prompts with their lengths."""

import re
from collections.abc import Iterator

from bpy.props import EnumProperty
from bpy.types import Context, Operator, OperatorProperties, PropertyGroup, Scene, UILayout, UIList

CHANGES = (
    ("ADD", "Add", "Add a step"),
    ("REMOVE", "Remove", "Remove the chosen step"),
    ("UP", "Up", "Move the chosen step earlier"),
    ("DOWN", "Down", "Move the chosen step later"),
)
ICONS = {"ADD": "ADD", "REMOVE": "REMOVE", "UP": "TRIA_UP", "DOWN": "TRIA_DOWN"}
UNNAMED = re.compile(r"(F_-?\d+)?")  # Blender names a new marker after its frame


class RIGMATE_UL_steps(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, item: PropertyGroup, icon: int, owner: object, name: str
    ) -> None:
        row = layout.split(factor=0.68, align=True)
        row.prop(item, "prompt", text="", emboss=False, placeholder="What does it do?")
        row.prop(item, "seconds", text="")


def draw_steps(layout: UILayout, settings: PropertyGroup) -> None:
    layout.template_list(RIGMATE_UL_steps.__name__, "", settings, "steps", settings, "active_step", rows=3)
    row = layout.row(align=True)
    for change, icon in ICONS.items():
        row.operator(RIGMATE_OT_change_steps.bl_idname, text="", icon=icon).change = change
    row.operator(RIGMATE_OT_steps_from_markers.bl_idname)


class RIGMATE_OT_change_steps(Operator):
    """Change the sequence"""

    bl_idname = "rigmate.change_steps"
    bl_label = "Change Steps"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    change: EnumProperty(name="Change", items=CHANGES)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return next(text for name, _, text in CHANGES if name == properties.change)

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.rigmate
        steps, active = settings.steps, settings.active_step
        if self.change == "ADD":
            steps.add().prompt = "" if len(steps) > 1 else settings.prompt
            active = len(steps)
        elif not 0 <= active < len(steps):
            return {"CANCELLED"}
        elif self.change == "REMOVE":
            steps.remove(active)
        else:
            active = min(max(active + (1 if self.change == "DOWN" else -1), 0), len(steps) - 1)
            steps.move(settings.active_step, active)
        settings.active_step = max(min(active, len(steps) - 1), 0)
        return {"FINISHED"}


class RIGMATE_OT_steps_from_markers(Operator):
    """Make a step of each named timeline marker, lasting until the next, and put the playhead on the first"""

    bl_idname = "rigmate.steps_from_markers"
    bl_label = "From Markers"
    bl_options = {"UNDO"}  # noqa: RUF012

    def execute(self, context: Context) -> set[str]:
        scene, settings = context.scene, context.scene.rigmate
        if not (marked := list(_marked_steps(scene))):
            self.report({"ERROR"}, 'Add timeline markers and name them after what happens, such as "jumps".')
            return {"CANCELLED"}
        settings.steps.clear()
        for _, prompt, seconds in marked:
            step = settings.steps.add()
            step.prompt, step.seconds = prompt, seconds
        settings.use_sequence, settings.active_step, scene.frame_current = True, 0, marked[0][0]
        return {"FINISHED"}


def _marked_steps(scene: Scene) -> Iterator[tuple[int, str, float]]:
    """The last ends at an unnamed marker after it, or else it has the panel's length."""
    markers = [(each.frame, each.name.strip()) for each in scene.timeline_markers if each.camera is None]
    named = dict(sorted((frame, name) for frame, name in markers if not UNNAMED.fullmatch(name)))
    fps = scene.render.fps / scene.render.fps_base
    for frame, prompt in named.items():
        later = [each for each in named if each > frame] or [each for each, _ in markers if each > frame]
        yield frame, prompt, (min(later) - frame) / fps if later else scene.rigmate.seconds


CLASSES = (RIGMATE_UL_steps, RIGMATE_OT_change_steps, RIGMATE_OT_steps_from_markers)

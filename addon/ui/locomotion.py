# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""The Locomotion Set sub-panel: its fields, its button and its export."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Event, Operator, Panel, PropertyGroup

from ..errors import RigmateError
from ..generate.base_job import Job
from ..generate.options import Fingers, Options, RootMotion
from ..locomotion.export import SUFFIXES, export_set
from ..locomotion.job import LocomotionJob, SetOptions
from ..locomotion.record import ClipRecord, find_set
from ..rig.actions import own_action
from ..rig.selection import active_rig, animatable_rig
from ..state import Level, state
from .arguments import FROM_THE_PANEL, Arguments
from .connection import server_address
from .job_operator import JobOperator
from .reports import enable_unless, obstacle_to_generating, report
from .settings import SAVED
from .widgets import SubPanel, draw_text

# Files store an item's place in its list, so new ones go last.
DIRECTIONS = (
    ("4", "4", "Forward, backward, left and right"),
    ("8", "8", "The diagonals too, which blend more closely"),
)
ROOT_MOTIONS = (
    ("ROOT", "Root Bone", "The root bone travels, as game engines expect. Without one, the hips do until the export"),
    ("HIPS", "Hips", "The hips travel, and a root bone stays where it is"),
    ("IN_PLACE", "In Place", "Nothing travels, and the engine moves the character at each clip's speed"),
)
FORMATS = ((".glb", "GLB", "Binary glTF"), (".fbx", "FBX", "Binary FBX"))
SPEED = {"unit": "VELOCITY", "min": 0.0, "soft_max": 10.0, "step": 10, **SAVED}


class RigmateLocomotionSettings(PropertyGroup):
    style: StringProperty(name="Style", description="A word or two for the manner, such as tired", **SAVED)
    directions: EnumProperty(name="Directions", description="Of the walk and of the run", items=DIRECTIONS, **SAVED)
    walk_speed: FloatProperty(name="Walk Speed", description="Forward. At 0, the walk's own", **SPEED)
    run_speed: FloatProperty(name="Run Speed", description="Forward. At 0, the run's own", **SPEED)
    root_motion: EnumProperty(
        name="Root Motion", description="What carries the character over the floor", items=ROOT_MOTIONS, **SAVED
    )
    add_root: BoolProperty(
        name="Add Root Bone",
        description="If the rig has none, the exported file gets one that carries the travel. The rig is not changed",
        default=True,
        **SAVED,
    )


def _get(operator: Operator, context: Context, name: str) -> Any:
    """The argument, or else this sub-panel's field."""
    is_given = Arguments(operator, context).is_given(name)
    return getattr(operator if is_given else context.scene.rigmate_locomotion, name)


class RIGMATE_OT_locomotion(JobOperator):
    """Make an idle, walks, runs, a start, a stop, turns and a jump in one style, each as a new action"""

    bl_idname = "rigmate.locomotion"
    bl_label = "Make Set"

    style: StringProperty(name="Style", **FROM_THE_PANEL)
    directions: IntProperty(name="Directions", **FROM_THE_PANEL)
    walk_speed: FloatProperty(name="Walk Speed", **FROM_THE_PANEL)
    run_speed: FloatProperty(name="Run Speed", **FROM_THE_PANEL)
    root_motion: EnumProperty(name="Root Motion", items=ROOT_MOTIONS, **FROM_THE_PANEL)
    seed: IntProperty(name="Seed", **FROM_THE_PANEL)
    model: StringProperty(name="Model", **FROM_THE_PANEL)

    def begin(self, context: Context) -> Job:
        rig, arguments, panel = animatable_rig(context.active_object), Arguments(self, context), context.scene.rigmate
        options = Options(
            prompt="",
            seconds=0.0,
            seed=arguments.get("seed"),
            root_motion=RootMotion(_get(self, context, "root_motion")),
            fingers=Fingers(panel.fingers),
            arm_spacing=panel.arm_spacing,
            model=arguments.get("model"),
            overlap=panel.overlap,
        )
        walk, run = (round(_get(self, context, name), 5) or None for name in ("walk_speed", "run_speed"))
        asked = SetOptions(_get(self, context, "style").strip(), int(_get(self, context, "directions")), walk, run)
        return LocomotionJob(context, rig, server_address(context), options, asked)


class RIGMATE_OT_export_locomotion(Operator):
    """Write the character and every clip of its locomotion set to one GLB or FBX file"""

    bl_idname = "rigmate.export_locomotion"
    bl_label = "Export Set"

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.glb;*.fbx", options={"HIDDEN"})
    file_format: EnumProperty(name="Format", description="For a name without an ending", items=FORMATS)
    add_root: BoolProperty(name="Add Root Bone", description="Defaults to the panel's", options={"HIDDEN", "SKIP_SAVE"})
    overwrite: BoolProperty(name="Overwrite", description="Replace a file of that name", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        obstacle = obstacle_to_generating(context)
        return enable_unless(cls, obstacle or (None if find_set(active_rig(context)) else "Make a set first."))

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = (
            f"{bpy.path.clean_name(animatable_rig(context.active_object).name)}_locomotion{self.file_format}"
        )
        self._format = self.file_format
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """In the file browser, the name follows a change of format."""
        if self.file_format == getattr(self, "_format", self.file_format) or not Path(self.filepath).name:
            return False
        self.filepath, self._format = str(Path(self.filepath).with_suffix(self.file_format)), self.file_format
        return True

    def execute(self, context: Context) -> set[str]:
        path = Path(bpy.path.abspath(self.filepath))
        if not path.name:
            return report(self, Level.ERROR, f"Name a file that ends in {' or '.join(SUFFIXES)}.")
        try:
            path = path if path.suffix else path.with_suffix(self.file_format)
            rig, adds_root = animatable_rig(context.active_object), _get(self, context, "add_root")
            return report(self, Level.INFO, export_set(context, rig, path, adds_root, self.overwrite))
        except RigmateError as error:
            return report(self, Level.ERROR, str(error))


class RIGMATE_PT_locomotion(SubPanel, Panel):
    bl_label = "Locomotion Set"
    bl_order = 2

    def draw(self, context: Context) -> None:
        layout, settings, rig = self.layout, context.scene.rigmate_locomotion, active_rig(context)
        layout.enabled = state.job is None
        layout.prop(settings, "style", text="", placeholder="Style, such as tired")
        fields = layout.column()
        fields.use_property_split, fields.use_property_decorate = True, False
        fields.row().prop(settings, "directions", expand=True)
        for name in ("walk_speed", "run_speed", "root_motion"):
            fields.prop(settings, name)
        layout.operator(RIGMATE_OT_locomotion.bl_idname, icon="ARMATURE_DATA")
        action = own_action(rig)[0] if rig else None
        if action and (record := ClipRecord.of(action)) and record.notes["speed"]:
            draw_text(layout, context, f"{action.name}: {record.notes['speed']:.3g} a second", "INFO")
        layout.prop(settings, "add_root")
        layout.operator(RIGMATE_OT_export_locomotion.bl_idname, icon="EXPORT")


def register_properties() -> None:
    bpy.types.Scene.rigmate_locomotion = PointerProperty(type=RigmateLocomotionSettings)


def unregister_properties() -> None:
    del bpy.types.Scene.rigmate_locomotion


CLASSES = (RigmateLocomotionSettings, RIGMATE_OT_locomotion, RIGMATE_OT_export_locomotion, RIGMATE_PT_locomotion)

"""Operators' arguments. One that a script leaves out takes the panel's value."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator

from ..client.messages.requests import Step
from ..errors import RigmateError
from ..generate.options import Fingers, Options, RootMotion
from .settings import FINGERS, ROOT_MOTIONS

OperatorClass = TypeVar("OperatorClass", bound=type)

# No limits on arguments: Blender would clamp a script's value in silence, whereas the server says what is wrong.
FROM_THE_PANEL = {"description": "Defaults to the panel's", "options": {"SKIP_SAVE"}}
KEYING_ARGUMENTS = {
    "model": StringProperty(name="Model", **FROM_THE_PANEL),
    "seed": IntProperty(name="Seed", **FROM_THE_PANEL),
    "root_motion": EnumProperty(name="Root Motion", items=ROOT_MOTIONS, **FROM_THE_PANEL),
    "overlap": FloatProperty(name="Overlap", **FROM_THE_PANEL),
    "reduce_keys": BoolProperty(name="Reduce Keys", **FROM_THE_PANEL),
    "tolerance": FloatProperty(name="Tolerance", subtype="DISTANCE", **FROM_THE_PANEL),
}
PROMPT_ARGUMENTS = {
    "prompt": StringProperty(name="Prompt", **FROM_THE_PANEL),
    "seconds": FloatProperty(name="Length", **FROM_THE_PANEL),
    "fingers": EnumProperty(name="Fingers", items=FINGERS, **FROM_THE_PANEL),
    "arm_spacing": FloatProperty(name="Arm Spacing", subtype="ANGLE", **FROM_THE_PANEL),
    "loop": BoolProperty(name="Loop", **FROM_THE_PANEL),
    "use_sequence": BoolProperty(name="Sequence", **FROM_THE_PANEL),
}


def with_arguments(*groups: dict[str, Any]) -> Callable[[OperatorClass], OperatorClass]:
    """Gives an operator these properties beside its own. Blender reads them from the class's annotations."""

    def add(operator: OperatorClass) -> OperatorClass:
        shared = {name: definition for group in groups for name, definition in group.items()}
        operator.__annotations__ = shared | operator.__annotations__
        return operator

    return add


class Arguments:
    """Those of one call."""

    def __init__(self, operator: Operator, context: Context) -> None:
        self._operator, self._panel = operator, context.scene.rigmate

    def is_given(self, name: str) -> bool:
        properties = self._operator.properties
        return name in properties.bl_rna.properties and bool(properties.is_property_set(name))

    def get(self, name: str, in_panel: str = "") -> Any:
        return getattr(self._operator, name) if self.is_given(name) else getattr(self._panel, in_panel or name)

    def keying_options(self, prompt: str) -> Options:
        """From `KEYING_ARGUMENTS`."""
        is_reduced = self.get("reduce_keys") or (self.is_given("tolerance") and not self.is_given("reduce_keys"))
        tolerance = self.get("tolerance") if is_reduced else None
        if tolerance is not None and not tolerance > 0:
            raise RigmateError("The tolerance of key reduction must be more than 0.")
        root_motion = RootMotion(self.get("root_motion"))
        options = Options(prompt, 0.0, self.get("seed"), root_motion, tolerance=tolerance, model=self.get("model"))
        return replace(options, overlap=self.get("overlap"))

    def prompt_options(self) -> Options:
        """From those and `PROMPT_ARGUMENTS`."""
        return replace(
            self.keying_options(self.get("prompt")),
            seconds=self.get("seconds"),
            fingers=Fingers(self.get("fingers")),
            arm_spacing=self.get("arm_spacing"),
            loop=self.get("loop"),
            sequence=self._sequence(),
        )

    def _sequence(self) -> tuple[Step, ...]:
        if not self.get("use_sequence") or (self.is_given("prompt") and not self.is_given("use_sequence")):
            return ()
        if not self._panel.steps:
            raise RigmateError("The sequence is empty. Add a step, or switch it off.")
        return tuple(Step(step.prompt, step.seconds) for step in self._panel.steps)

# Blender reads property definitions from annotations, which are not types.
# mypy: disable-error-code="valid-type"
"""Batch, and its retry."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Object, Operator, OperatorProperties

from ..batch.cast import Reach, rigs_within
from ..batch.crowd import Batch
from ..errors import RigmateError
from ..state import state
from .connection import server_address
from .running import ALREADY_RUNNING, FROM_THE_PANEL, Prompting
from .settings import REACHES


def rigs_in_panel(context: Context) -> list[Object]:
    settings = context.scene.rigmate
    return rigs_within(context, Reach(settings.batch_rigs), settings.batch_collection)


class RIGMATE_OT_batch(Prompting, Operator):
    """Animate many rigs, each as a new action that starts at the current frame"""

    bl_idname = "rigmate.batch"
    bl_label = "Batch"

    rigs: EnumProperty(name="Rigs", items=REACHES, **FROM_THE_PANEL)
    collection: StringProperty(name="Collection", **FROM_THE_PANEL)
    retry: BoolProperty(
        name="Retry", description="Only the rigs that the last batch left undone", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if properties.retry:
            return "Go back to the last batch's first frame, and animate the rigs that failed or were cancelled"
        try:
            rigs_in_panel(context)
        except RigmateError as error:
            return str(error)
        return str(cls.__doc__)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """Not the lack of rigs: a script may name others than the panel does."""
        return ALREADY_RUNNING if state.generation else None

    def begin(self, context: Context) -> Batch:
        options, address, last = self.prompted_options(context), server_address(context), state.batch
        if not self.retry:
            state.batch = Batch(context, self._rigs(context), address, options)
            return state.batch
        if last is None or not (rigs := last.unfinished_rigs):
            raise RigmateError("There is no failed or cancelled rig to retry.")
        if context.scene.frame_current != last.first_frame:
            context.scene.frame_set(last.first_frame)
        again = {rig.session_uid for rig in rigs}
        state.batch = Batch(
            context, rigs, address, options, [each for each in last.results if each.rig_uid not in again]
        )
        return state.batch

    def _rigs(self, context: Context) -> list[Object]:
        if self.is_given("collection") and (self.rigs == "COLLECTION" or not self.is_given("rigs")):
            if (collection := bpy.data.collections.get(self.collection)) is None:
                raise RigmateError(f"There is no collection named '{self.collection}'.")
            return rigs_within(context, Reach.COLLECTION, collection)
        reach = Reach(self.setting(context, "rigs", "batch_rigs"))
        try:
            return rigs_within(context, reach, context.scene.rigmate.batch_collection)
        except RigmateError:
            if reach is not Reach.SELECTED or self.is_given("rigs"):
                raise
        # The panel's button is disabled by now, so this is a script, on a file where no rig happens to be selected.
        return rigs_within(context, Reach.SCENE, None)

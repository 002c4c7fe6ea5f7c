"""Promote and Clear."""

from bpy.types import Context, Operator

from ..controls.readback import listed
from ..errors import RigmateError
from ..revisions.upkeep import clear, promote
from ..rig.layers import Clock
from ..rig.selection import animatable_rig
from ..state import Level
from .key_choice import shown_curves
from .running import OnIdleRig, told


class RIGMATE_OT_promote(OnIdleRig, Operator):
    """Make the selected generated keys, or else those at the playhead, your own. The next run holds their pose"""

    bl_idname = "rigmate.promote"
    bl_label = "Promote"

    def execute(self, context: Context) -> set[str]:
        try:
            rig = animatable_rig(context.active_object)
            count = promote(rig, shown_curves(context, rig), Clock.of(rig).in_action(context.scene.frame_current))
        except RigmateError as error:
            return told(self, Level.ERROR, str(error))
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return told(self, Level.INFO, f"Promoted {count} {'key' if count == 1 else 'keys'}.")


class RIGMATE_OT_clear_inbetweens(OnIdleRig, Operator):
    """Remove all in-betweens from the current action, and give your keys their handles and interpolation back"""

    bl_idname = "rigmate.clear_inbetweens"
    bl_label = "Clear"

    def execute(self, context: Context) -> set[str]:
        try:
            locked, own_keys = clear(animatable_rig(context.active_object))
        except RigmateError as error:
            return told(self, Level.ERROR, str(error))
        if locked:
            text = f"The locked curves of {listed(locked)} kept their in-betweens. Unlock them and press Clear again."
            return told(self, Level.WARNING, text)
        left = f" {own_keys} {'key of yours stays' if own_keys == 1 else 'keys of yours stay'}, being new or changed."
        return told(self, Level.INFO, f"Cleared the in-betweens.{left * bool(own_keys)}")

"""One prompt for one rig, from reading its bones to writing its keys."""

from dataclasses import dataclass

import bpy
from bpy.types import Context, Object, Scene

from .errors import RigError, RigmateError
from .rig.actions import new_action
from .rig.channels import channels_for
from .rig.readback import pose_warnings
from .rig.rest import RestPose
from .rig.skin import skin_weights
from .rig.space import Placement
from .server.client import Address
from .server.messages import Request
from .server.workers import RemoteJob
from .stored import Take


@dataclass(frozen=True)
class Outcome:
    summary: str
    warnings: list[str]


class Generation:
    """Starts on creation, and changes nothing in Blender until `finish`.

    The animator keeps working meanwhile, so it holds no reference to Blender data: undo would leave it dangling.
    """

    def __init__(self, context: Context, rig: Object, address: Address, prompt: str, seconds: float, seed: int) -> None:
        if not prompt.strip():
            raise RigmateError('Type a prompt first, such as "walks forward".')
        require_animatable(rig)
        context.view_layer.update()  # matrix_world is stale after a script moves the object
        self._rig_uid, self._rig_name = rig.session_uid, rig.name
        self._rest, self._placement = RestPose.of(rig), Placement(rig)
        self._first_frame = context.scene.frame_current
        joints = self._placement.joints(self._rest, skin_weights(rig))
        fps = context.scene.render.fps / context.scene.render.fps_base
        self.request = Request(joints, prompt.strip(), seconds, fps, seed)
        self.job = RemoteJob(address, self.request)

    def finish(self, scene: Scene) -> Outcome:
        """Wait for the reply and key it, wholly or not at all."""
        reply, request = self.job.reply.result(), self.request
        rig, rest = self._unchanged_rig()
        poses = self._placement.poses(reply)
        name = " ".join(request.prompt.split())
        with new_action(rig, name, channels_for(rig, rest, poses), self._first_frame) as action:
            Take(request.prompt, reply.seed, reply.model, request.seconds, request.fps).store_in(action)
            warnings = reply.warnings + pose_warnings(rig, scene, rest, poses, self._first_frame)
        if self._placement.is_stretched:
            warnings.append(f"'{rig.name}' is scaled unevenly, which distorts the motion. Apply its scale.")
        last_frame = self._first_frame + len(poses) - 1
        return Outcome(f"Keyed '{action.name}' on frames {self._first_frame} to {last_frame}.", warnings)

    def _unchanged_rig(self) -> tuple[Object, RestPose]:
        rig = next((each for each in bpy.data.objects if each.session_uid == self._rig_uid), None)
        if rig is None or not rig.users_collection:
            raise RigError(f"'{self._rig_name}' is gone, so its motion was dropped.")
        require_animatable(rig)
        rest = RestPose.of(rig)
        if not rest.has_same_joints(self._rest):
            raise RigError(f"The bones of '{rig.name}' changed while its motion was being made. Generate again.")
        return rig, rest


def require_animatable(rig: Object | None) -> None:
    if rig is None or rig.type != "ARMATURE":
        raise RigError("Select an armature.")
    if rig.mode == "EDIT":
        raise RigError(f"'{rig.name}' is in Edit Mode. Switch to Object or Pose Mode.")
    if not rig.data.bones:
        raise RigError(f"'{rig.name}' has no bones.")
    if rig.library:
        raise RigError(f"'{rig.name}' is linked from another file. Make a library override of it.")
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        raise RigError(f"'{rig.name}' is tweaking an NLA strip. Leave tweak mode.")

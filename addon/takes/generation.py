"""One prompt for one rig, from reading its bones to writing its keys."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import degrees

import bpy
from bpy.types import Context, Object, Scene

from ..controls.readback import listed, pose_warnings
from ..controls.solver import Solution, solve
from ..controls.wiring import Wiring
from ..errors import RigError, RigmateError
from ..rig.actions import new_action
from ..rig.channels import Curve, bone_curves, object_curves
from ..rig.rest import RestPose
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..rig.skin import Skin
from ..server.client import Address
from ..server.messages import Request
from ..server.workers import RemoteJob
from ..stored import Take
from .options import Options, RootMotion
from .reading import Reading
from .stance import Stance
from .travel import Placed, place


@dataclass(frozen=True)
class Outcome:
    summary: str
    warnings: list[str]


class Generation:
    """Starts on creation, and changes nothing in Blender until `finish`.

    The animator keeps working meanwhile, so it holds no reference to Blender data: undo would leave it dangling.
    """

    def __init__(self, context: Context, chosen: Object | None, address: Address, options: Options) -> None:
        if not options.prompt.strip():
            raise RigmateError('Type a prompt first, such as "walks forward".')
        rig, scene = animatable_rig(chosen), context.scene
        self._rig_uid, self._rig_name, self._options = rig.session_uid, rig.name, options
        with out_of_edit_mode(rig):
            context.view_layer.update()  # matrices are stale after a script moves the object or a bone
            self._reading = Reading.of(rig, Skin.of(rig))
            self._stance = Stance.of(rig, self._reading.rest, scene.frame_current)
        self.request = Request(
            skeleton=self._reading.skeleton,
            prompt=options.prompt.strip(),
            # Blender's floats are single precision: 2.1 arrives as 2.0999999.
            seconds=round(options.seconds, 5),
            arm_spacing=round(degrees(options.arm_spacing), 3),
            fps=scene.render.fps / scene.render.fps_base,
            seed=options.seed,
            in_place=options.root_motion is RootMotion.IN_PLACE,
            fingers=options.fingers.on_the_wire,
        )
        self.job = RemoteJob(address, self.request)

    def finish(self, scene: Scene) -> Outcome:
        """Wait for the reply and key it, wholly or not at all."""
        self.job.reply.result()
        rig = next((each for each in bpy.data.objects if each.session_uid == self._rig_uid), None)
        if rig is None or not rig.users_collection:
            raise RigError(f"'{self._rig_name}' is gone, so its motion was dropped.")
        with out_of_edit_mode(animatable_rig(rig)):
            return self._key(rig, scene)

    def _key(self, rig: Object, scene: Scene) -> Outcome:
        reply, request, body, first = self.job.reply.result(), self.request, self._reading.body, self._stance.frame
        rest = RestPose.of(rig)
        if not rest.has_same_joints(self._reading.rest):
            raise RigError(f"The bones of '{rig.name}' changed while its motion was being made. Generate again.")
        wiring = Wiring(rig, rest)
        placed = place(rig, self._reading, self._stance, reply, self._options)
        solution = solve(rig, scene, wiring, body, placed.clip)
        curves = self._curves(rig, rest, placed, solution)
        with new_action(rig, " ".join(request.prompt.split()), curves, first) as action:
            sway = placed.first_sway.ravel().tolist()
            take = Take(request.prompt, reply.seed, reply.model, request.seconds, request.fps, sway, placed.heights)
            take.store_in(action)
            warnings = reply.warnings + placed.warnings + pose_warnings(rig, scene, wiring, body, placed.clip, first)
        if solution.unmatched:
            names = listed(rest.names[bone] for bone in solution.unmatched)
            warnings.append(f"IK cannot give the pose of {names}, so switching that limb from FK would change it.")
        if self._reading.placement.is_stretched:
            warnings.append(f"'{rig.name}' is scaled unevenly, which distorts the motion. Apply its scale.")
        return Outcome(f"Keyed '{action.name}' on frames {first} to {first + len(placed.clip) - 1}.", warnings)

    def _curves(self, rig: Object, rest: RestPose, placed: Placed, solution: Solution) -> Iterator[Curve]:
        if placed.object_bases is not None:
            yield from object_curves(rig, placed.object_bases)
        for bone, bases in solution.bases.items():
            yield from bone_curves(rig.pose.bones[bone], bases, solution.scales[bone], rest.size)
        # Or these would stay wherever another action last left them.
        yield from self._stance.held

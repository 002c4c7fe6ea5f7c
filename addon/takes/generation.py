"""One prompt for one rig, from reading its bones to writing a new action."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from bpy.types import Context, Object, Scene

from ..arrays import transform
from ..controls.readback import listed, pose_warnings
from ..controls.solver import Solution, solve
from ..controls.wiring import Wiring
from ..curves.imprints import imprint
from ..curves.sheet import Sheet
from ..rig.actions import active_owner, mark_as_cycle, new_action
from ..rig.channels import Curve, bone_curves, object_curves
from ..rig.rest import RestPose
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..rig.skin import Skin
from ..rig.stage import bring_up_to_date
from ..server.client import Address
from ..server.dispatch import Dispatch
from ..server.messages import Reply, Request
from ..server.workers import inspect
from ..stored import Take
from .credits import Credit, store_credits
from .cues import note_steps
from .options import Options
from .reading import Reading
from .reduction import Reduction
from .run import Outcome, Run
from .shortlist import Shortlist
from .stance import Stance
from .travel import Placed, footing_for, place


class Generation(Run):
    action_uid = 0  # of its action, once that is written

    def __init__(
        self,
        context: Context,
        chosen: Object | None,
        address: Address,
        options: Options,
        dispatch: Dispatch | None = None,
    ) -> None:
        rig, scene = animatable_rig(chosen), context.scene
        with out_of_edit_mode(rig):
            bring_up_to_date(context, rig)
            reading = Reading.of(rig, Skin.of(rig))
            self._options, self._stance = options, Stance.of(rig, reading.rest, scene.frame_current)
            request = self._request_for(reading, scene.render.fps / scene.render.fps_base)
            if options.path:
                # The server starts from the rest pose's place, so it is given the way as seen from there.
                understanding = inspect(address, reading.skeleton).result()
                onset = footing_for(rig, reading, self._stance, understanding).onset(options.path, understanding)
                points = transform(np.linalg.inv(onset), options.path.points)
                request = replace(request, path=replace(options.path, points=points))
        super().__init__(rig, reading, address, request, dispatch)

    def with_seed(self, seed: int, dispatch: Dispatch) -> Self:
        """Another take, without reading the rig again."""
        other = copy(self)
        other.request = replace(self.request, seed=seed)
        other.job = dispatch.add(other.request)
        return other

    def _request_for(self, reading: Reading, fps: float) -> Request:
        self._options.require_prompt()
        return self._options.request(reading.skeleton, fps)

    def _credits(self) -> list[Credit]:
        return [self._credit]

    def _model_of(self, reply: Reply) -> str:
        return reply.model

    def _manner(self, reply: Reply) -> str:
        """For the summary."""
        return ""

    def _key(self, rig: Object, scene: Scene, rest: RestPose) -> Outcome:
        reply, request, body, first = self.job.reply.result(), self.request, self._reading.body, self._stance.frame
        wiring = Wiring(rig, rest)
        placed = place(rig, self._reading, self._stance, reply, self._options)
        solution = solve(rig, scene, wiring, body, placed.clip)
        curves, last = self._curves(rig, rest, placed, solution), first + len(placed.clip) - 1
        frames, reduced = np.arange(first, last + 1.0), ""
        seconds = (last - first) / request.fps if request.path and request.path.own_pace else request.seconds
        name = ": ".join(filter(None, [self._options.label, " ".join(request.prompt.split())]))
        sway, settings = placed.first_sway.ravel().tolist(), self._options.settings
        take = Take(
            request.prompt, reply.seed, self._model_of(reply), seconds, request.fps, sway, placed.heights, settings
        )
        with Shortlist(rig).adding(), new_action(rig, name, curves, first) as action:
            take.store_in(action)
            store_credits(action, 0, self._credits())
            note_steps(action, 0, first, last, self._options.steps, keyed=(first, last))
            if request.loop:
                mark_as_cycle(action, first, last)
            warnings = placed.warnings + pose_warnings(rig, scene, wiring, body, placed.clip, frames)
            sheet = Sheet(active_owner(rig), ExitStack())  # a failure removes the whole action
            if self._options.tolerance is not None:
                reduction = Reduction(self._options.tolerance, frames, [(first, last)], request.loop)
                reduced = reduction.apply(rig, scene, self._reading, sheet, list(sheet.curves))
            imprint(sheet.curves, action, 0)
        self.action_uid = action.session_uid
        if solution.unmatched:
            names = listed(rest.names[bone] for bone in solution.unmatched)
            warnings.append(f"IK cannot give the pose of {names}, so switching that limb from FK would change it.")
        return Outcome(
            f"Keyed '{action.name}' on frames {first} to {last}{self._manner(reply)}. {reduced}".strip(), warnings
        )

    def _curves(self, rig: Object, rest: RestPose, placed: Placed, solution: Solution) -> Iterator[Curve]:
        if placed.object_bases is not None:
            yield from object_curves(rig, placed.object_bases)
        for bone, bases in solution.bases.items():
            yield from bone_curves(rig.pose.bones[bone], bases, solution.scales[bone], rest.size)
        # Or these would stay wherever another action last left them.
        yield from self._stance.held

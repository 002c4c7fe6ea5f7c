"""One prompt for one rig, from reading its bones to writing a new action."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from bpy.types import Action, Context, Object, Scene

from ..arrays import transform
from ..client.http import Address
from ..client.jobs import RequestQueue, inspect
from ..client.messages.replies import Reply, Understanding
from ..client.messages.requests import MOST_SECONDS, Request
from ..controls.pose_check import format_names, pose_warnings
from ..controls.rig_graph import RigGraph
from ..controls.solver import Solution, solve
from ..curves.generated_keys import record_generated_keys
from ..curves.transaction import CurveTransaction
from ..rig.actions import active_owner, mark_as_cycle, new_action
from ..rig.channels import Curve, bone_curves, object_curves
from ..rig.rest import RestPose
from ..rig.scratch_scene import bring_up_to_date
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..rig.skin import Skin
from ..stored import Take
from .base_job import KeyingJob, Outcome
from .key_reduction import KeyReduction
from .options import Options
from .placement import PlacedClip, find_start, place, roots_of
from .provenance import Credit, record_steps, store_credits, store_examples
from .rig_snapshot import RigSnapshot
from .stage import Stage, Way, count_frames
from .start_pose import StartPose
from .takes import TakeList
from .tracks import carrying_motion


class GenerateJob(KeyingJob):
    action_uid = 0  # of its action, once that is written
    _stage: Stage | None = None
    _lift: float | None = None

    def __init__(
        self,
        context: Context,
        chosen: Object | None,
        address: Address,
        options: Options,
        queue: RequestQueue | None = None,
    ) -> None:
        rig, scene = animatable_rig(chosen), context.scene
        with out_of_edit_mode(rig):
            bring_up_to_date(context, rig)
            snapshot = RigSnapshot.of(rig, Skin.of(rig))
            self._options, self._start_pose = options, StartPose.of(rig, snapshot.rest, scene.frame_current)
            request = self._request_for(snapshot, scene.render.fps / scene.render.fps_base)
            request = self._add_scene(context, rig, address, snapshot, request)
        super().__init__(rig, snapshot, address, request, queue)

    def _add_scene(
        self, context: Context, rig: Object, address: Address, snapshot: RigSnapshot, request: Request
    ) -> Request:
        """What the request needs of Blender's data, beside the skeleton."""
        if not (self._options.path or self._options.directing):
            return request
        return self._direct(context, rig, snapshot, inspect(address, snapshot.skeleton).result(), request)

    def _direct(
        self, context: Context, rig: Object, snapshot: RigSnapshot, understanding: Understanding, request: Request
    ) -> Request:
        """The server starts from the rest pose's place, so it is given the way and the scene as seen from there."""
        path, directing = self._options.path, self._options.directing
        origin = find_start(rig, snapshot, self._start_pose, understanding)
        if directing:
            first, count = self._start_pose.frame, count_frames(request)
            if path and path.own_pace:  # the server sets the length, and cuts the targets to it
                last = max((each.frame_end for each in (*directing.pins, *directing.looks)), default=first)
                count = int(np.clip(last - first + 1, 1, MOST_SECONDS * request.fps))
            frames = first + np.arange(count, dtype=float)
            start = transform(origin.onset(path, understanding), origin.feet.hips)
            way = Way.from_start(start, path, request.seconds, origin.scale * origin.feet.unit)
            free = set(range(len(snapshot.body.bones))) - set(roots_of(snapshot.body, understanding))
            free -= self._start_pose.displaced_joints(snapshot.body, understanding, self._options.fingers)
            self._stage = Stage(context, rig, snapshot, directing, frames, way, free)
            self._lift = origin.find_lift(self._stage.ground, path, understanding)
        self._onset = replace(origin, lift=self._lift).onset(path, understanding)
        to_clip = np.linalg.inv(self._onset)
        if self._stage:
            carried = carrying_motion(rig, context.scene, frames if directing.pins or directing.looks else frames[:1])
            request = replace(request, directions=self._stage.to_directions(to_clip @ np.linalg.pinv(carried)))
        return replace(request, path=path and replace(path, points=transform(to_clip, path.points)))

    def with_seed(self, seed: int, queue: RequestQueue) -> Self:
        """Another take, without reading the rig again."""
        other = copy(self)
        other.request = replace(self.request, seed=seed)
        other.job = queue.add(other.request)
        return other

    def _request_for(self, snapshot: RigSnapshot, fps: float) -> Request:
        self._options.require_prompt()
        return self._options.request(snapshot.skeleton, fps)

    def _credits(self) -> list[Credit]:
        return [self._credit]

    def _examples_of(self, reply: Reply) -> list[str]:
        return reply.examples

    def _model_of(self, reply: Reply) -> str:
        return reply.model

    def _store_take(self, action: Action, take: Take, reply: Reply) -> None:
        take.store_in(action)

    def _describe_method(self, reply: Reply) -> str:
        """For the summary."""
        return ""

    def _key(self, rig: Object, scene: Scene, rest: RestPose) -> Outcome:
        reply, request, body, first = self.job.reply.result(), self.request, self._snapshot.body, self._start_pose.frame
        graph = RigGraph(rig, rest)
        placed = place(rig, self._snapshot, self._start_pose, reply, self._options, self._lift)
        solution = solve(rig, scene, graph, body, placed.clip)
        curves, last = self._build_curves(rig, rest, placed, solution), first + len(placed.clip) - 1
        frames, reduced = np.arange(first, last + 1.0), ""
        seconds = (last - first) / request.fps if request.path and request.path.own_pace else request.seconds
        name = ": ".join(filter(None, [self._options.label, " ".join(request.prompt.split())]))
        sway, settings = placed.first_sway.ravel().tolist(), self._options.settings
        take = Take(
            request.prompt, reply.seed, self._model_of(reply), seconds, request.fps, sway, placed.heights, settings
        )
        with TakeList(rig).adding(), new_action(rig, name, curves, first) as action:
            self._store_take(action, take, reply)
            store_credits(action, 0, self._credits())
            store_examples(action, 0, self._examples_of(reply))
            record_steps(action, 0, first, last, self._options.steps, keyed=(first, last))
            if loop := request.loop or reply.loop:
                mark_as_cycle(action, first, last)
            warnings = placed.warnings + pose_warnings(rig, scene, graph, body, placed.clip, frames)
            transaction = CurveTransaction(active_owner(rig), ExitStack())  # a failure removes the whole action
            if self._options.tolerance is not None:
                reduction = KeyReduction(self._options.tolerance, frames, [(first, last)], loop)
                reduced = reduction.apply(rig, scene, self._snapshot, transaction, list(transaction.curves))
            record_generated_keys(transaction.curves, action, 0)
        self.action_uid = action.session_uid
        if self._stage:
            warnings += self._stage.warnings + self._stage.check_way(transform(self._onset, reply.path))
        if solution.unmatched:
            names = format_names(rest.names[bone] for bone in solution.unmatched)
            warnings.append(f"IK cannot give the pose of {names}, so switching that limb from FK would change it.")
        return Outcome(
            f"Keyed '{action.name}' on frames {first} to {last}{self._describe_method(reply)}. {reduced}".strip(),
            warnings,
        )

    def _build_curves(self, rig: Object, rest: RestPose, placed: PlacedClip, solution: Solution) -> Iterator[Curve]:
        if placed.object_bases is not None:
            yield from object_curves(rig, placed.object_bases)
        for bone, bases in solution.bases.items():
            yield from bone_curves(rig.pose.bones[bone], bases, solution.scales[bone], rest.size)
        # Or these would stay wherever another action last left them.
        yield from self._start_pose.held

"""One set for one rig, from reading its bones to writing an action for each clip."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from uuid import uuid4

import numpy as np
from bpy.types import Action, Context, Object, Scene

from ..arrays import Y, rotation_about, transform_about
from ..batch.group import JobGroup
from ..client.http import Address
from ..client.locomotion import RemoteSet, SetClip, SetRequest
from ..controls.pose_check import format_names, pose_warnings
from ..controls.rig_graph import RigGraph
from ..controls.solver import Solution, solve
from ..curves.generated_keys import record_generated_keys
from ..curves.keys import curves_by_channel
from ..errors import RigError
from ..generate.base_job import Outcome, Progress
from ..generate.options import Options, RootMotion
from ..generate.placement import PlacedClip, place
from ..generate.provenance import Credit, store_credits, store_examples
from ..generate.rig_snapshot import RigSnapshot
from ..generate.start_pose import StartPose
from ..generate.takes import TakeList
from ..rig.actions import active_owner, mark_as_cycle, new_action, own_action, play
from ..rig.channels import bone_curves
from ..rig.rest import RestPose
from ..rig.scratch_scene import bring_up_to_date
from ..rig.selection import animatable_rig, object_with, out_of_edit_mode
from ..rig.skin import Skin
from .record import ClipRecord


@dataclass(frozen=True)
class SetOptions:
    style: str
    directions: int
    walk_speed: float | None
    run_speed: float | None


@dataclass(frozen=True, eq=False)
class SolvedClip:
    clip: SetClip
    placed: PlacedClip
    solution: Solution


class LocomotionJob(JobGroup):
    """A group only in that it is solved a clip at a time. Nothing in Blender changes until all are written at once."""

    def __init__(self, context: Context, rig: Object, address: Address, options: Options, asked: SetOptions) -> None:
        super().__init__(address)
        if obstacle := TakeList(rig).obstacle:
            raise RigError(obstacle)
        scene = context.scene
        with out_of_edit_mode(rig):
            bring_up_to_date(context, rig)
            self._snapshot = RigSnapshot.of(rig, Skin.of(rig))
            present = StartPose.of(rig, self._snapshot.rest, scene.frame_start)
        # An engine needs every clip to start where the rig rests, wherever the playhead has taken it.
        at_rest = np.tile(np.eye(4), (len(present.changes), 1, 1))
        self._start_pose = replace(present, changes=at_rest, sway=np.eye(4), heights=None)
        self._rig_uid, self._rig_name, self._options = rig.session_uid, rig.name, options
        self._fps = scene.render.fps / scene.render.fps_base
        self._remote = RemoteSet(
            address, SetRequest(options.request(self._snapshot.skeleton, self._fps), **vars(asked))
        )
        self._solved: list[SolvedClip] = []
        self._failure: Exception | None = None
        self._is_cancelled = False

    @property
    def is_answered(self) -> bool:
        return self._is_cancelled or self._remote.clips.done()

    @property
    def progress(self) -> Progress:
        if self._solved:
            count = len(self._remote.clips.result())
            return Progress(f"Keying {len(self._solved)} of {count}", len(self._solved) / count)
        latest = self._remote.latest
        return Progress(latest.stage, latest.progress) if latest else Progress("Connecting", 0.0)

    def cancel(self) -> None:
        self._is_cancelled = True
        self._remote.cancel()

    def key_next(self, scene: Scene) -> bool:
        """Finds the channels of one clip. A failure is kept for `finish` to raise."""
        if self._is_cancelled or self._failure:
            return False
        try:
            if not (waiting := self._remote.clips.result()[len(self._solved) :]):
                return False
            with out_of_edit_mode(rig := self._find_rig()):
                self._solved.append(self._solve(rig, scene, waiting[0]))
        except Exception as error:
            self._failure = error
        return self._failure is None

    def finish(self, scene: Scene) -> Outcome:
        try:
            while self.key_next(scene):
                pass
        finally:
            self._remote.cancel()  # after Ctrl+C, the server need not go on
        if self._is_cancelled:
            return self._conclude()
        if self._failure:
            raise self._failure
        with out_of_edit_mode(rig := self._find_rig()):
            warnings = [*self._solved[0].clip.reply.warnings, *self._write_all(rig, scene)]
        if self._snapshot.placement.is_stretched:
            warnings.append(f"'{rig.name}' is scaled unevenly, which distorts the motion. Apply its scale.")
        return Outcome(
            f"Keyed {len(self._solved)} clips. Flip through them under Takes.", list(dict.fromkeys(warnings))
        )

    def _conclude(self) -> Outcome:
        return Outcome("Cancelled. Nothing was keyed.", [], has_keys=False)

    def _find_rig(self) -> Object:
        if (rig := object_with(self._rig_uid)) is None:
            raise RigError(f"'{self._rig_name}' is gone, so its motion was dropped.")
        return animatable_rig(rig)

    def _read_graph(self, rig: Object) -> RigGraph:
        if not (rest := RestPose.of(rig)).has_same_joints(self._snapshot.rest):
            raise RigError(f"The bones of '{rig.name}' changed while its motion was being made. Generate again.")
        return RigGraph(rig, rest)

    def _solve(self, rig: Object, scene: Scene, clip: SetClip) -> SolvedClip:
        graph, options = self._read_graph(rig), self._options
        if options.root_motion is RootMotion.ROOT and clip.reply.understanding.root is None:
            options = replace(options, root_motion=RootMotion.HIPS)  # until the export adds one
        placed = place(rig, self._snapshot, self._start_pose, clip.reply, options)
        return SolvedClip(clip, placed, solve(rig, scene, graph, self._snapshot.body, placed.clip))

    def _write_all(self, rig: Object, scene: Scene) -> list[str]:
        """All or none. The first is left playing."""
        takes, graph, set_id = TakeList(rig), self._read_graph(rig), uuid4().hex
        if obstacle := takes.obstacle:
            raise RigError(obstacle)
        written, warnings = list[tuple[Action, int]](), list[str]()
        with takes.adding(is_kept=True), ExitStack() as actions:
            for solved in reversed(self._solved):
                curves = [
                    curve
                    for bone, bases in solved.solution.bases.items()
                    for curve in bone_curves(rig.pose.bones[bone], bases, solved.solution.scales[bone], graph.rest.size)
                ]
                action = actions.enter_context(new_action(rig, solved.clip.name, curves, self._start_pose.frame))
                self._annotate(rig, action, solved.clip, set_id)
                written.insert(0, own_action(rig))
                warnings = warnings or self._check(rig, scene, graph, solved)
        first = takes.shown
        for action, slot_handle in written[1:]:
            with takes.adding(is_kept=True):
                play(rig, action, slot_handle)
        takes.show(first)
        return warnings

    def _annotate(self, rig: Object, action: Action, clip: SetClip, set_id: str) -> None:
        reply, first, model = clip.reply, self._start_pose.frame, self._remote.model
        count = len(reply.headings) - 1
        ground = transform_about(rotation_about(Y, reply.headings), reply.path[0], reply.path)
        travel, has_root = self._snapshot.placement.changes_for_armature(ground), reply.understanding.root is not None
        ClipRecord(set_id, clip.name, clip.notes, count / self._fps, has_root, travel).store_in(action)
        for foot, frame in clip.footfalls:
            action.pose_markers.new(foot).frame = first + frame
        if clip.notes["loop"]:
            mark_as_cycle(action, first, first + count)
        store_credits(action, 0, [Credit(reply.model, model is not None and model.is_non_commercial)])
        store_examples(action, 0, reply.examples)
        record_generated_keys(curves_by_channel(active_owner(rig)), action, 0)

    def _check(self, rig: Object, scene: Scene, graph: RigGraph, solved: SolvedClip) -> list[str]:
        clip = solved.placed.clip
        frames = self._start_pose.frame + np.arange(len(clip), dtype=float)
        warnings = solved.placed.warnings + pose_warnings(rig, scene, graph, self._snapshot.body, clip, frames)
        if unmatched := solved.solution.unmatched:
            names = format_names(graph.rest.names[bone] for bone in unmatched)
            warnings.append(f"IK cannot give the pose of {names}, so switching that limb from FK would change it.")
        return warnings

"""One job on an action that exists, from reading its poses to writing the motion between them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from bpy.types import Action, Context, Object, Scene

from ..arrays import transform
from ..client.http import Address
from ..client.jobs import inspect
from ..client.messages.directing import Directions
from ..client.messages.replies import Understanding
from ..client.messages.requests import Request
from ..controls.pose_check import format_names, pose_warnings
from ..controls.rig_graph import RigGraph
from ..curves.inbetween_record import InbetweenRecord
from ..curves.keys import SAME_FRAME, Gap
from ..curves.transaction import CurveTransaction
from ..errors import RigError, RigmateError, ServerError
from ..generate.base_job import KeyingJob, Outcome
from ..generate.key_reduction import KeyReduction
from ..generate.options import Fingers, Options
from ..generate.placement import Feet
from ..generate.provenance import (
    read_credits,
    read_examples,
    record_steps,
    steps_between,
    store_credits,
    store_examples,
)
from ..generate.rig_snapshot import RigSnapshot
from ..generate.stage import Stage, Way
from ..generate.stance import Stance
from ..generate.takes import TakeList
from ..rig.actions import (
    active_curves,
    active_owner,
    copied_action,
    keyed_range,
    mark_as_cycle,
    new_action,
    owner_at,
    slot_number,
)
from ..rig.nla import StripTime, require_plain_playback, tweaked_strip
from ..rig.playback import Player, playing, temporary_copy
from ..rig.rest import RestPose
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..rig.skin import Skin
from ..rig.span import Span
from .apply import GapFiller
from .context import ActionContext
from .curve_writer import CurveWriter
from .inbetweens import refresh_pins, require_editable
from .joints import AffectedJoints
from .key_poses import PoseReader, add_keys, snapshot_at
from .record_sync import InbetweenRecords, Records
from .scope import Scope, Task
from .snapshot import ObjectSnapshot, fingerprint, key_changes, unkeyed_changes

EDIT_SUFFIX = " (edit)"
WHY_LEFT_ALONE = (
    "They are locked or muted, belong to an NLA strip, have keys of yours in the way, "
    "or have an easing or a cycle that new keys would change."
)


class EditJob(KeyingJob):
    def __init__(
        self, context: Context, chosen: Object | None, address: Address, scope: Scope, options: Options
    ) -> None:
        rig = animatable_rig(chosen)
        if not scope.goes_on:  # the keys say where the body goes
            options = replace(options, directing=options.directing.without_steering())
        self._stage: Stage | None = None
        self._scope, self._options, self._is_fresh = scope, options, not active_curves(rig)
        self._require_ready(rig)
        with out_of_edit_mode(rig):
            context.view_layer.update()
            self._fingerprint = fingerprint(rig)
            with temporary_copy(rig, self._is_fresh) as (copy, action), playing(copy, context.scene) as player:
                snapshot, request = self._read(context, rig, address, action, player)
        super().__init__(rig, snapshot, address, request)

    def _require_ready(self, rig: Object) -> None:
        require_plain_playback(rig)
        if self._scope.goes_on:
            self._options.require_prompt()
        if self._scope.task is not Task.INBETWEEN and tweaked_strip(rig):
            raise RigError("Leave NLA tweak mode first: only In-between works inside a strip.")
        if self._scope.task is not Task.EDIT and not self._is_fresh:
            require_editable(rig.animation_data.action)

    def _read(
        self, context: Context, rig: Object, address: Address, action: Action, player: Player
    ) -> tuple[RigSnapshot, Request]:
        """`action` is a copy, which `player` plays."""
        scope, options, strip_time, scene = self._scope, self._options, StripTime.of(rig), context.scene
        slot = 0 if self._is_fresh else slot_number(rig)
        fps = scene.render.fps / scene.render.fps_base / abs(strip_time.rate)
        transaction = CurveTransaction(owner_at(action, slot), ExitStack())
        start = strip_time.in_scene(np.array([scope.first]))
        inbetweens = Records(transaction, action, slot).inbetweens  # never stored, as the copy is thrown away
        self._changes = unkeyed_changes(rig, player.at(start[0])) if scope.task is Task.FROM_POSE else {}
        key_changes(transaction, self._changes, scope.first)
        snapshot = snapshot_at(rig, Skin.of(rig), player, start)
        understanding = inspect(address, snapshot.skeleton).result()
        self._joints = AffectedJoints.of(rig, RigGraph(rig, snapshot.rest), snapshot.body, understanding, scope)

        if scope.task is Task.EDIT and scope.last is not None and not options.prompt.strip():
            options = options.with_steps(steps_between(action, slot, scope.first, scope.last, fps))
        request = replace(options, fingers=Fingers.KEEP).request(snapshot.skeleton, fps)
        last = round(scope.first) + max(round(request.seconds * fps), 1) if scope.last is None else scope.last
        existing, reader = ActionContext(transaction, self._joints), PoseReader(player, strip_time, snapshot)
        cycle = self._find_cycle(action, existing, reader)
        span = self._span = existing.span(scope, last, is_cycle=cycle is not None)
        self._require_a_free_way(existing)
        if scope.task is Task.INBETWEEN:
            refresh_pins(transaction, inbetweens, span.poses.tolist())
        if any(prompt.strip() for prompt in scope.prompts):
            steps = scope.gap_steps(span, options.prompt, fps)
            request = replace(request, prompt=steps[0].prompt, sequence=steps if len(steps) > 1 else ())

        if cycle and not span.is_open and np.allclose(cycle, span.frames[[0, -1]], rtol=0, atol=SAME_FRAME):
            request = replace(request, loop=request.loop or reader.closes(cycle))
        smooth = existing.smooth_range(span.frames[0], span.frames[-1])
        before = reader.context(span.frames[0], -1, fps, smooth, existing.keyed_range)
        after = reader.context(span.frames[-1], 1, fps, smooth, existing.keyed_range)
        # The pose that the animator has just set is not where the earlier motion was going.
        before = before[:0] if request.loop or self._changes else before
        after = after[:0] if request.loop or span.is_open else after
        self._lead = len(before.positions)
        request = add_keys(request, reader, scope, span, self._joints.held, before, after)
        if options.directing:
            request = replace(request, directions=self._direct(context, rig, snapshot, understanding, request))
        self._object_snapshot = ObjectSnapshot.of(rig, player, strip_time.in_scene(span.frames))
        return snapshot, request

    def _find_cycle(self, action: Action, existing: ActionContext, reader: PoseReader) -> Gap | None:
        """Importers mark no cycle. So one that closes counts too, where an edit keeps some of it, on level ground."""
        if repeated := existing.cycle:
            return repeated
        if action.use_cyclic:
            return action.frame_range[0], action.frame_range[1]
        if not self._scope.keeps_some or self._options.directing.has_ground:
            return None
        first, last = existing.keyed_range
        frames = np.floor(first), np.ceil(last)
        return frames if frames[0] < frames[1] and reader.closes(frames) else None

    def _direct(
        self, context: Context, rig: Object, snapshot: RigSnapshot, understanding: Understanding, request: Request
    ) -> Directions:
        """Keys are sent where they are in the world, and so is everything else."""
        directing, span, hips = self._options.directing, self._span, understanding.hips
        if request.loop and directing.has_ground:
            raise RigmateError("Ground cannot be used in a cycle. Switch it off.")
        frames = StripTime.of(rig).in_scene(span.server_frames)
        pivots = transform(snapshot.placement.to_server, snapshot.body.pivots)
        feet = Feet(snapshot, understanding, Stance.of(understanding, pivots))
        way = Way.through_keys(request, hips, feet.unit)
        followed = self._joints.followed
        free = followed | {joint for joint, parent in enumerate(snapshot.body.parents) if parent in followed}
        self._stage = Stage(context, rig, snapshot, directing, frames, way, free)
        return self._stage.to_directions(np.tile(np.eye(4), (len(frames), 1, 1)), self._lead)

    def _require_a_free_way(self, existing: ActionContext) -> None:
        path, first = self._options.path, self._scope.first
        if path and (len(self._span.held) > 1 or (path.own_pace and existing.keyed_range[1] > first + SAME_FRAME)):
            raise RigmateError(f"A path cannot be followed through later keys. Delete those after frame {first:g}.")
        if (names := self._options.directing.steering) and len(self._span.held) > 1:
            raise RigmateError(
                f"{names[0]} cannot be used through later keys. Switch it off, or delete those after frame {first:g}."
            )

    def _key(self, rig: Object, scene: Scene, rest: RestPose) -> Outcome:
        if fingerprint(rig) != self._fingerprint:
            raise RigError(f"The keys of '{rig.name}' changed while its motion was being made. Run it again.")
        self._require_ready(rig)
        scope, span, graph = self._scope, self._answered_span(), RigGraph(rig, rest)
        reply = self.job.reply.result()
        with self._changing(rig) as (action, transaction):
            records = Records(transaction, action, slot_number(rig))
            earlier_credits = read_credits(action, slot_number(rig))
            earlier_examples = read_examples(action, slot_number(rig))
            key_changes(transaction, self._changes, scope.first)
            if scope.task is Task.INBETWEEN:
                refresh_pins(transaction, records.inbetweens, span.poses.tolist())
            filler = GapFiller(
                rig, scene, graph, self._snapshot, self._joints, span, transaction, scope.task is Task.EDIT
            )
            carriers, warnings = filler.carriers(scope, self._options.root_motion, reply.understanding)
            writer, clip = filler.write(reply, self._lead, self._object_snapshot, carriers, self._is_fresh)
            if writer.left_alone and not writer.before:
                raise RigError(f"No curve could take new keys. {WHY_LEFT_ALONE}")
            if writer.left_alone:
                warnings.append(f"{format_names(dict.fromkeys(writer.left_alone))} kept their curves. {WHY_LEFT_ALONE}")
            else:
                frames = StripTime.of(rig).in_scene(span.frames)
                warnings += pose_warnings(rig, scene, graph, self._snapshot.body, clip, frames)
            reduced = ""
            if self._options.tolerance is not None:
                reduction = KeyReduction(self._options.tolerance, span.frames, span.gaps, self.request.loop)
                reduced = reduction.apply(rig, scene, self._snapshot, transaction, list(writer.before))
            self._record(records.inbetweens, transaction, writer, span)
            records.close()
            store_credits(action, slot_number(rig), [*earlier_credits, self._credit])
            store_examples(action, slot_number(rig), [*reply.examples, *earlier_examples])
            self._note_prompts(rig, action, span)
            self._fit_range(action, span)
        if self._stage:
            warnings += self._stage.warnings + self._stage.check_way(reply.path)
        first, last = StripTime.of(rig).in_scene(span.frames[[0, -1]])
        return Outcome(
            f"{scope.task.value} '{action.name}' on frames {first:g} to {last:g}. {reduced}".strip(), warnings
        )

    def _answered_span(self) -> Span:
        """At its own pace, the server decides how long the way takes."""
        request, frames = self.request, len(self.job.reply.result().headings)
        if request.path and request.path.own_pace and frames > self._lead + 1:
            return Span([self._scope.first], round(self._scope.first) + frames - 1 - self._lead)
        if frames != round(request.seconds * request.fps) + 1:
            raise ServerError("The server's reply does not have the frames that were asked for.")
        return self._span

    @contextmanager
    def _changing(self, rig: Object) -> Iterator[tuple[Action, CurveTransaction]]:
        """The action to write into. Whatever it had, or took the place of, can be had back from the rig's takes."""
        takes = TakeList(rig)
        if self._is_fresh or self._scope.task is Task.EDIT:
            name = " ".join(self.request.prompt.split())
            making = new_action(rig, name, [], 0) if self._is_fresh else copied_action(rig, EDIT_SUFFIX)
            with takes.adding(is_kept=True), making as action:
                yield action, CurveTransaction(active_owner(rig), ExitStack())  # a failure removes the whole action
            return
        with takes.revising() as list_earlier, ExitStack() as undo:
            transaction = CurveTransaction(active_owner(rig), undo)
            yield rig.animation_data.action, transaction
            undo.pop_all()
            # Clear takes in-betweens back, but nothing takes back other new keys between the animator's.
            if len(transaction.replaced_keys()) or (self._scope.goes_on and len(self._span.held) > 1):
                list_earlier(self._scope.goes_on)

    def _record(
        self, inbetweens: InbetweenRecords, transaction: CurveTransaction, writer: CurveWriter, span: Span
    ) -> None:
        for channel, before in writer.before.items():
            if self._scope.task is Task.INBETWEEN:
                record = inbetweens.setdefault(channel, InbetweenRecord())
                record.note(before, transaction.keys(channel), span.gaps)
                record.was_made_cyclic |= channel in writer.made_cyclic
                if not len(before):
                    record.unkeyed_value = float(writer.unkeyed[channel[0]][channel[1]])
            elif channel in inbetweens:
                inbetweens[channel].give_up(span.frames[0], span.frames[-1])

    def _note_prompts(self, rig: Object, action: Action, span: Span) -> None:
        """Not those of in-betweens, which may be cleared, nor of an edit that leaves some of the body as it was."""
        steps, (first, last) = self._options.steps, span.frames[[0, -1]]
        if self._scope.task is not Task.INBETWEEN and not self._joints.held and steps[0].prompt:
            record_steps(action, slot_number(rig), first, last, steps, keyed_range(rig) or (first, last))

    def _fit_range(self, action: Action, span: Span) -> None:
        first, last = span.frames[[0, -1]]
        if self._is_fresh and self.request.loop:
            mark_as_cycle(action, first, last)
        elif self._scope.goes_on and action.use_frame_range and last > action.frame_end:
            action.frame_end, action.use_cyclic = last, False

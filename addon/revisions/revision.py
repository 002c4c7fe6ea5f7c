"""One run on an action that exists, from reading its poses to writing the motion between them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from bpy.types import Action, Context, Object, Scene

from ..controls.readback import listed, pose_warnings
from ..controls.wiring import Wiring
from ..curves.keys import SAME_FRAME
from ..curves.ledger import Entry
from ..curves.sheet import Sheet
from ..errors import RigError, RigmateError, ServerError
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
from ..rig.layers import Clock, require_plain_playback, tweaked_strip
from ..rig.playback import Player, playing, understudy_of
from ..rig.rest import RestPose
from ..rig.selection import animatable_rig, out_of_edit_mode
from ..rig.skin import Skin
from ..rig.span import Span
from ..server.client import Address
from ..server.messages import Request
from ..server.workers import inspect
from ..takes.credits import read_credits, store_credits
from ..takes.cues import note_steps, steps_between
from ..takes.options import Fingers, Options
from ..takes.reading import Reading
from ..takes.reduction import Reduction
from ..takes.run import Outcome, Run
from ..takes.shortlist import Shortlist
from .asking import Reader, reading_at, with_keys
from .filling import Filling
from .parts import Parts
from .present import fingerprint, key_changes, unkeyed_changes
from .records import Ledger, Records
from .scope import Scope, Task
from .surroundings import Surroundings
from .upkeep import refresh_pins, require_editable
from .whereabouts import Whereabouts
from .writing import Writer

EDIT_SUFFIX = " (edit)"
WHY_LEFT_ALONE = (
    "They are locked or muted, belong to an NLA strip, have keys of yours in the way, "
    "or have an easing or a cycle that new keys would change."
)


class Revision(Run):
    def __init__(
        self, context: Context, chosen: Object | None, address: Address, scope: Scope, options: Options
    ) -> None:
        rig = animatable_rig(chosen)
        self._scope, self._options, self._is_fresh = scope, options, not active_curves(rig)
        self._require_ready(rig)
        with out_of_edit_mode(rig):
            context.view_layer.update()
            self._fingerprint = fingerprint(rig)
            with understudy_of(rig, self._is_fresh) as (copy, action), playing(copy, context.scene) as player:
                reading, request = self._read(rig, context.scene, address, action, player)
        super().__init__(rig, reading, address, request)

    def _require_ready(self, rig: Object) -> None:
        require_plain_playback(rig)
        if self._scope.goes_on:
            self._options.require_prompt()
        if self._scope.task is not Task.INBETWEEN and tweaked_strip(rig):
            raise RigError("Leave NLA tweak mode first: only In-between works inside a strip.")
        if self._scope.task is not Task.EDIT and not self._is_fresh:
            require_editable(rig.animation_data.action)

    def _read(
        self, rig: Object, scene: Scene, address: Address, action: Action, player: Player
    ) -> tuple[Reading, Request]:
        """`action` is a copy, which `player` plays."""
        scope, options, clock = self._scope, self._options, Clock.of(rig)
        slot, fps = (
            0 if self._is_fresh else slot_number(rig),
            scene.render.fps / scene.render.fps_base / abs(clock.rate),
        )
        sheet, start = Sheet(owner_at(action, slot), ExitStack()), clock.in_scene(np.array([scope.first]))
        ledger = Records(sheet, action, slot).ledger  # never stored, as the copy is thrown away
        self._changes = unkeyed_changes(rig, player.at(start[0])) if scope.task is Task.FROM_POSE else {}
        key_changes(sheet, self._changes, scope.first)
        reading = reading_at(rig, Skin.of(rig), player, start)
        understanding = inspect(address, reading.skeleton).result()
        self._parts = Parts.of(rig, Wiring(rig, reading.rest), reading.body, understanding, scope.bones)

        if scope.task is Task.EDIT and scope.last is not None and not options.prompt.strip():
            options = options.with_steps(steps_between(action, slot, scope.first, scope.last, fps))
        request = replace(options, fingers=Fingers.KEEP).request(reading.skeleton, fps)
        last = round(scope.first) + max(round(request.seconds * fps), 1) if scope.last is None else scope.last
        around = Surroundings(sheet, self._parts)
        span = self._span = around.span(scope, last, is_cycle=action.use_cyclic or around.cycle is not None)
        self._require_a_free_way(around)
        if scope.task is Task.INBETWEEN:
            refresh_pins(sheet, ledger, span.poses.tolist())

        reader = Reader(player, clock, reading)
        cycle = around.cycle or (tuple(action.frame_range) if action.use_cyclic else (np.nan, np.nan))
        is_whole_cycle = np.allclose(cycle, span.frames[[0, -1]], rtol=0, atol=SAME_FRAME) and not span.is_open
        request = replace(request, loop=request.loop or bool(is_whole_cycle and reader.closes(span)))
        smooth = around.smooth_range(span.frames[0], span.frames[-1])
        before = reader.context(span.frames[0], -1, fps, smooth, around.keyed_range)
        after = reader.context(span.frames[-1], 1, fps, smooth, around.keyed_range)
        # The pose that the animator has just set is not where the earlier motion was going.
        before = before[:0] if request.loop or self._changes else before
        after = after[:0] if request.loop or span.is_open else after
        self._lead = len(before.positions)
        request = with_keys(request, reader, scope, span, self._parts.held, before, after)
        self._whereabouts = Whereabouts.of(rig, player, clock.in_scene(span.frames))
        return reading, request

    def _require_a_free_way(self, around: Surroundings) -> None:
        path, first = self._options.path, self._scope.first
        if path and (len(self._span.held) > 1 or (path.own_pace and around.keyed_range[1] > first + SAME_FRAME)):
            raise RigmateError(f"A path cannot be followed through later keys. Delete those after frame {first:g}.")

    def _key(self, rig: Object, scene: Scene, rest: RestPose) -> Outcome:
        if fingerprint(rig) != self._fingerprint:
            raise RigError(f"The keys of '{rig.name}' changed while its motion was being made. Run it again.")
        self._require_ready(rig)
        scope, span, wiring = self._scope, self._answered_span(), Wiring(rig, rest)
        with self._changing(rig) as (action, sheet):
            records = Records(sheet, action, slot_number(rig))
            earlier_credits = read_credits(action, slot_number(rig))
            key_changes(sheet, self._changes, scope.first)
            if scope.task is Task.INBETWEEN:
                refresh_pins(sheet, records.ledger, span.poses.tolist())
            filling = Filling(rig, scene, wiring, self._reading, self._parts, span, sheet, scope.task is Task.EDIT)
            carriers, warnings = filling.carriers(
                scope, self._options.root_motion, self.job.reply.result().understanding
            )
            writer, clip = filling.write(
                self.job.reply.result(), self._lead, self._whereabouts, carriers, self._is_fresh
            )
            if writer.left_alone and not writer.before:
                raise RigError(f"No curve could take new keys. {WHY_LEFT_ALONE}")
            if writer.left_alone:
                warnings.append(f"{listed(dict.fromkeys(writer.left_alone))} kept their curves. {WHY_LEFT_ALONE}")
            else:
                frames = Clock.of(rig).in_scene(span.frames)
                warnings += pose_warnings(rig, scene, wiring, self._reading.body, clip, frames)
            reduced = ""
            if self._options.tolerance is not None:
                reduction = Reduction(self._options.tolerance, span.frames, span.gaps, self.request.loop)
                reduced = reduction.apply(rig, scene, self._reading, sheet, list(writer.before))
            self._record(records.ledger, sheet, writer, span)
            records.close()
            store_credits(action, slot_number(rig), [*earlier_credits, self._credit])
            self._note_prompts(rig, action, span)
            self._fit_range(action, span)
        first, last = Clock.of(rig).in_scene(span.frames[[0, -1]])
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
    def _changing(self, rig: Object) -> Iterator[tuple[Action, Sheet]]:
        """The action to write into. Whatever it had, or took the place of, can be had back from the rig's takes."""
        takes = Shortlist(rig)
        if self._is_fresh or self._scope.task is Task.EDIT:
            name = " ".join(self.request.prompt.split())
            making = new_action(rig, name, [], 0) if self._is_fresh else copied_action(rig, EDIT_SUFFIX)
            with takes.adding(is_kept=True), making as action:
                yield action, Sheet(active_owner(rig), ExitStack())  # a failure removes the whole action
            return
        with takes.revising() as list_earlier, ExitStack() as undo:
            sheet = Sheet(active_owner(rig), undo)
            yield rig.animation_data.action, sheet
            undo.pop_all()
            # Clear takes in-betweens back, but nothing takes back other new keys between the animator's.
            if len(sheet.replaced_keys()) or (self._scope.goes_on and len(self._span.held) > 1):
                list_earlier(self._scope.goes_on)

    def _record(self, ledger: Ledger, sheet: Sheet, writer: Writer, span: Span) -> None:
        for channel, before in writer.before.items():
            if self._scope.task is Task.INBETWEEN:
                entry = ledger.setdefault(channel, Entry())
                entry.note(before, sheet.keys(channel), span.gaps)
                entry.was_made_cyclic |= channel in writer.made_cyclic
                if not len(before):
                    entry.unkeyed_value = float(writer.unkeyed[channel[0]][channel[1]])
            elif channel in ledger:
                ledger[channel].give_up(span.frames[0], span.frames[-1])

    def _note_prompts(self, rig: Object, action: Action, span: Span) -> None:
        """Not those of in-betweens, which may be cleared, nor of an edit that leaves some of the body as it was."""
        steps, (first, last) = self._options.steps, span.frames[[0, -1]]
        if self._scope.task is not Task.INBETWEEN and not self._parts.held and steps[0].prompt:
            note_steps(action, slot_number(rig), first, last, steps, keyed_range(rig) or (first, last))

    def _fit_range(self, action: Action, span: Span) -> None:
        first, last = span.frames[[0, -1]]
        if self._is_fresh and self.request.loop:
            mark_as_cycle(action, first, last)
        elif self._scope.goes_on and action.use_frame_range and last > action.frame_end:
            action.frame_end, action.use_cyclic = last, False

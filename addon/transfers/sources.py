"""Reading any of a rig's actions as a clip, without touching the animator's scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import bpy
import numpy as np
from bpy.types import Action, Context, Object

from ..controls.links import bone_named_in
from ..errors import RigError
from ..revisions.asking import Reader, reading_at
from ..rig.actions import HAS_SLOTS, owner_at, slot_number
from ..rig.layers import Clock
from ..rig.playback import playing
from ..rig.selection import out_of_edit_mode
from ..rig.skin import Skin
from ..rig.stage import bring_up_to_date
from ..server.clips import Clip
from ..server.messages import MOST_JOINT_POSES, MOST_SECONDS

FITTING = 0.8  # of the bones that an action animates; a rig that has fewer is not the action's


@dataclass(frozen=True)
class Source:
    rig: Object
    action: Action
    slot: int

    @classmethod
    def of(cls, rig: Object | None, action: Action | None, usual: Object | None = None) -> Self:
        """Either is enough: a rig has its active action, and an action the rig whose bones it names, or `usual`."""
        if rig is None and action is None:
            raise RigError("Choose a source rig or a source action.")
        rig = rig or (usual if usual and fitting_slots(usual, action) else _rig_for(action))
        if rig.type != "ARMATURE" or not rig.data.bones:
            raise RigError(f"'{rig.name}' is not an armature with bones.")
        playing_now = rig.animation_data.action if rig.animation_data else None
        if (action := action or playing_now) is None:
            raise RigError(f"'{rig.name}' plays no action. Choose a source action.")
        slots = fitting_slots(rig, action)
        if action == playing_now and (not HAS_SLOTS or rig.animation_data.action_slot):
            return cls(rig, action, slot_number(rig))
        if not slots:
            raise RigError(f"'{action.name}' does not animate the bones of '{rig.name}'.")
        return cls(rig, action, slots[0])

    @property
    def frames(self) -> range:
        """Its manual frame range, or else that of this rig's keys."""
        owner = owner_at(self.action, self.slot)
        ranges = [curve.range() for curve in (owner.fcurves if owner else ()) if curve.keyframe_points]
        if self.action.use_frame_range or not ranges:
            ranges = [self.action.frame_range]
        return range(round(min(each[0] for each in ranges)), round(max(each[1] for each in ranges)) + 1)

    def read(self, context: Context) -> Clip:
        scene, frames = context.scene, np.array(self.frames, dtype=float)
        fps = scene.render.fps / scene.render.fps_base
        if len(frames) < 2:
            raise RigError(f"'{self.action.name}' is a single pose, not a motion.")
        if len(frames) - 1 > MOST_SECONDS * fps:
            raise RigError(f"'{self.action.name}' is over {MOST_SECONDS} s long. Give it a shorter Manual Frame Range.")
        with out_of_edit_mode(self.rig):
            bring_up_to_date(context, self.rig)
            with self._understudy() as rig, playing(rig, scene) as player:
                reading = reading_at(rig, Skin.of(self.rig), player, frames[:1])
                if len(frames) * len(reading.skeleton.joints) > MOST_JOINT_POSES:
                    raise RigError(f"'{self.action.name}' is too much to send. Give it a shorter Manual Frame Range.")
                return Clip(reading.skeleton, Reader(player, Clock(0.0, 1.0), reading).poses(frames), fps)

    @contextmanager
    def _understudy(self) -> Iterator[Object]:
        """A copy that plays this action alone. Bones that another action has left posed go back to rest."""
        rig = self.rig.copy()
        try:
            rig.make_local(clear_liboverride=True)
            animation = rig.animation_data or rig.animation_data_create()
            animation.use_tweak_mode = False
            if animation.action != self.action:
                for bone in rig.pose.bones:
                    bone.matrix_basis.identity()
            animation.use_nla, animation.action_influence, animation.action_blend_type = False, 1.0, "REPLACE"
            animation.action = self.action
            if HAS_SLOTS:
                animation.action_slot = self.action.slots[self.slot]
            yield rig
        finally:
            bpy.data.objects.remove(rig)


def fitting_slots(rig: Object, action: Action) -> list[int]:
    """Those that animate this rig's bones, the best first. A slot that is named after the rig wins a tie."""
    fits = {}
    for slot in range(len(action.slots) if HAS_SLOTS else 1):
        owner = owner_at(action, slot)
        names = {bone_named_in(curve.data_path) for curve in (owner.fcurves if owner else ())} - {None}
        if names and (share := sum(name in rig.data.bones for name in names) / len(names)) >= FITTING:
            fits[slot] = share, HAS_SLOTS and action.slots[slot].name_display == rig.name
    return sorted(fits, key=fits.__getitem__, reverse=True)


def _rig_for(action: Action) -> Object:
    rigs = [each for each in bpy.data.objects if each.type == "ARMATURE" and each.users_collection]
    players = [rig for rig in rigs if rig.animation_data and rig.animation_data.action == action]
    found = players[:1] or [rig for rig in rigs if fitting_slots(rig, action)]
    if len(found) > 1:  # a rig that is to receive the action often has the same bone names
        found = [rig for rig in found if rig != bpy.context.active_object]
    if len(found) != 1:
        count = "Several rigs have" if found else "No rig has"
        raise RigError(f"{count} the bones that '{action.name}' animates. Choose its source rig.")
    return found[0]

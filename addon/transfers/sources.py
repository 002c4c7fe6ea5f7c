"""Reading any of a rig's actions as a clip, without touching the animator's scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import bpy
import numpy as np
from bpy.types import Action, Context, Object

from ..client.messages.clips import Clip
from ..client.messages.requests import MOST_JOINT_POSES, MOST_SECONDS
from ..curves.data_paths import bone_named_in
from ..edit.key_poses import PoseReader, snapshot_at
from ..errors import RigError
from ..generate.rig_snapshot import RigSnapshot
from ..rig.actions import HAS_SLOTS, active_curves, owner_at, slot_number
from ..rig.nla import StripTime
from ..rig.playback import playing
from ..rig.scratch_scene import bring_up_to_date
from ..rig.selection import out_of_edit_mode
from ..rig.skin import Skin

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
        if not rig.users_scene:
            raise RigError(f"'{rig.name}' has been deleted. Choose another source rig.")
        if rig.data.pose_position == "REST":
            raise RigError(f"'{rig.name}' is in Rest Position, so it does not move. Switch it to Pose Position.")
        playing_now = rig.animation_data.action if rig.animation_data else None
        if (action := action or playing_now) is None:
            raise RigError(f"'{rig.name}' plays no action. Choose a source action.")
        slots = fitting_slots(rig, action)
        if action == playing_now and (not HAS_SLOTS or rig.animation_data.action_slot):
            return cls(rig, action, slot_number(rig))
        if not slots:
            raise RigError(f"'{action.name}' does not animate the bones of '{rig.name}'.")
        slots = [slot for slot in own_slots(rig, action) if slot in slots] or slots
        if len(slots) > 1:
            raise RigError(
                f"Several slots of '{action.name}' fit '{rig.name}'. Give it the action, with the right one."
            )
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
        return self.read_as(context, None)[0]

    def read_as(
        self, context: Context, snapshot: RigSnapshot | None, may_be_pose: bool = False
    ) -> tuple[Clip, RigSnapshot]:
        """Against another clip's snapshot of the rig; or else against the rig as it stands on the first frame."""
        scene, frames = context.scene, np.array(self.frames, dtype=float)
        fps = scene.render.fps / scene.render.fps_base
        if len(frames) < 2 and not may_be_pose:
            raise RigError(f"'{self.action.name}' is a single pose, not a motion.")
        if len(frames) - 1 > MOST_SECONDS * fps:
            raise RigError(f"'{self.action.name}' is over {MOST_SECONDS} s long. Give it a shorter Manual Frame Range.")
        with out_of_edit_mode(self.rig):
            bring_up_to_date(context, self.rig)
            with self._temporary_copy() as rig, playing(rig, scene) as player:
                snapshot = snapshot or snapshot_at(rig, Skin.of(self.rig), player, frames[:1])
                if len(frames) * len(snapshot.skeleton.joints) > MOST_JOINT_POSES:
                    raise RigError(f"'{self.action.name}' is too much to send. Give it a shorter Manual Frame Range.")
                return Clip(
                    snapshot.skeleton, PoseReader(player, StripTime(0.0, 1.0), snapshot).poses(frames), fps
                ), snapshot

    @contextmanager
    def _temporary_copy(self) -> Iterator[Object]:
        """A copy that plays this action alone. Bones that another action has left posed go back to rest."""
        rig = self.rig.copy()
        try:
            rig.make_local(clear_liboverride=True)
            animation = rig.animation_data or rig.animation_data_create()
            animation.use_tweak_mode = False
            if animation.action != self.action:
                _reset_pose(rig)
            animation.use_nla, animation.action_influence, animation.action_blend_type = False, 1.0, "REPLACE"
            animation.action = self.action
            if HAS_SLOTS:
                animation.action_slot = self.action.slots[self.slot]
            yield rig
        finally:
            bpy.data.objects.remove(rig)


def fitting_slots(rig: Object, action: Action) -> list[int]:
    """Those that animate this rig's bones."""
    found = []
    for slot in range(len(action.slots) if HAS_SLOTS else 1):
        owner = owner_at(action, slot)
        names = {bone_named_in(curve.data_path) for curve in (owner.fcurves if owner else ())} - {None}
        if names and sum(name in rig.data.bones for name in names) >= FITTING * len(names):
            found.append(slot)
    return found


def own_slots(rig: Object, action: Action) -> list[int]:
    """Those that the rig is known to play: now, in a strip or as a take; or else by their names."""
    animation, takes = rig.animation_data, [entry for entry in rig.rigmate_takes if entry.action == action]
    holders = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)] if animation else []
    holders = [holder for holder in holders if holder.action == action]
    if not HAS_SLOTS:
        return [0] if holders or takes else []
    handles = {holder.action_slot_handle for holder in holders} | {entry.slot_handle for entry in takes}
    used = [number for number, slot in enumerate(action.slots) if slot.handle in handles]
    names = {f"OB{rig.name}", animation.last_slot_identifier if animation and len(action.slots) > 1 else ""}
    return used or [number for number, slot in enumerate(action.slots) if slot.identifier in names]


def rigs_in_scenes() -> list[Object]:
    return [each for each in bpy.data.objects if each.type == "ARMATURE" and each.users_scene]


def _rig_for(action: Action) -> Object:
    rigs = [rig for rig in rigs_in_scenes() if fitting_slots(rig, action)]
    found = [rig for rig in rigs if own_slots(rig, action)] or rigs
    if len(found) > 1:  # a rig that is to receive the action often has the same bone names
        found = [rig for rig in found if rig != bpy.context.active_object]
    if len(found) != 1:
        count = "Several rigs have" if found else "No rig has"
        raise RigError(f"{count} the bones that '{action.name}' animates. Choose its source rig.")
    return found[0]


def _reset_pose(rig: Object) -> None:
    """Takes back what the active action has left: poses, and settings such as a switch from IK to FK."""
    animated = {curve.data_path for curve in active_curves(rig)}
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    for holder in (rig, *rig.pose.bones):
        path = "" if holder is rig else holder.path_from_id()
        for name in holder.keys():  # noqa: SIM118 - it is no dict
            if f'{path}["{bpy.utils.escape_identifier(name)}"]' in animated:
                holder[name] = holder.id_properties_ui(name).as_dict().get("default", holder[name])

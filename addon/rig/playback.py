"""What a rig shows on given frames, found without touching the animator's scene."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import floor

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ..arrays import Floats
from .actions import HAS_SLOTS, empty_action, slot_number
from .nla import tweaked_strip
from .rest import read_matrices
from .scratch_scene import scene_with_only


@dataclass(frozen=True, eq=False)
class EvaluatedPoses:
    world: Floats  # (F, 4, 4) the object's `matrix_world`
    object_bases: Floats  # (F, 4, 4) and its `matrix_basis`
    poses: Floats  # (bones, F, 4, 4) in armature space
    bases: Floats  # likewise, if asked for


class Player:
    def __init__(self, rig: Object, scratch: Scene) -> None:
        self.rig, self._scratch = rig, scratch

    def at(self, frame: float) -> Object:
        """The evaluated rig, until the next call. Frames are the scene's."""
        self._scratch.frame_set(floor(frame), subframe=frame % 1)
        return self.rig.evaluated_get(self._scratch.view_layers[0].depsgraph)

    def play(self, frames: Floats, bones: Sequence[int], with_bases: bool = False) -> EvaluatedPoses:
        world, object_bases = np.empty((2, len(frames), 4, 4))
        # As precise as Blender, and half the memory.
        poses, bases = (np.empty((n, len(frames), 4, 4), np.float32) for n in (len(bones), len(bones) * with_bases))
        rows = np.array(bones, dtype=int)
        for column, frame in enumerate(frames.tolist()):
            shown = self.at(frame)
            world[column], object_bases[column] = shown.matrix_world, shown.matrix_basis
            poses[:, column] = read_matrices(shown.pose.bones, "matrix")[rows]
            if with_bases:
                bases[:, column] = read_matrices(shown.pose.bones, "matrix_basis")[rows]
        return EvaluatedPoses(world, object_bases, poses, bases)  # type: ignore[arg-type]


@contextmanager
def playing(rig: Object, like: Scene) -> Iterator[Player]:
    with scene_with_only(rig, like=like) as scratch:
        yield Player(rig, scratch)


@contextmanager
def temporary_copy(original: Object, is_fresh: bool) -> Iterator[tuple[Object, Action]]:
    """A copy of the rig, and the action that it plays: a copy of the active one, or an empty one.

    Changing the real action, even for a moment, would discard the animator's unkeyed pose.
    """
    rig = original.copy()
    action = empty_action(original, "Rigmate") if is_fresh else original.animation_data.action.copy()
    try:
        rig.make_local(clear_liboverride=True)
        animation = rig.animation_data or rig.animation_data_create()
        place = tweaked_strip(original)
        animation.use_tweak_mode = False
        holder = animation
        if place:
            # Tweak mode shows the tracks up to the strip's, and no active action.
            animation.action = None
            for track in animation.nla_tracks[place[0] + 1 :]:
                track.mute = True
            holder = animation.nla_tracks[place[0]].strips[place[1]]
        elif is_fresh:
            animation.action_extrapolation = "HOLD_FORWARD"
        holder.action = action
        if HAS_SLOTS:
            holder.action_slot = action.slots[0 if is_fresh else slot_number(original)]
        yield rig, action
    finally:
        bpy.data.objects.remove(rig)
        bpy.data.actions.remove(action)

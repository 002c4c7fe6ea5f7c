"""A set as one GLB or FBX file, through Blender's own exporters."""

import json
import struct
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Context, Object, PoseBone

from ..arrays import Floats, compose
from ..errors import RigError, RigmateError
from ..generate.provenance import read_credits
from ..rig.actions import new_action, owner_with, push_down
from ..rig.channels import Curve, bone_curves
from ..rig.fbx_export import export_fbx
from ..rig.properties import AT_REST
from ..rig.rest import RestPose
from ..rig.selection import out_of_edit_mode
from ..stored import FORMAT_VERSION
from .record import ClipRecord, find_set
from .stand_in import stand_in_for

SUFFIXES = (".glb", ".fbx")
ROOT_NAME, ROOT_LENGTH = "Root", 0.25  # of the rig's size
SHIPPED_MODELS = ("built-in", "parts")


@dataclass(frozen=True, eq=False)
class Clip:
    """An action of the set as it is now: the animator may have renamed it, retimed it or moved its markers."""

    action: Action
    slot_handle: int
    record: ClipRecord

    @property
    def name(self) -> str:
        """Without the number that Blender gave it. Another model's licence may bind it, so that is named."""
        stem, _, number = self.action.name.rpartition(".")
        name = stem if stem == self.record.name and number.isdigit() else self.action.name
        credits = read_credits(self.action, 0)
        return name + "".join(f" ({each.name})" for each in credits if each.name not in SHIPPED_MODELS)

    @property
    def frames(self) -> range:
        first, last = map(round, self.action.frame_range)
        return range(first, last + 1)

    def describe(self, fps: float) -> dict[str, Any]:
        frames, notes = self.frames, self.record.notes
        markers = sorted((each.frame, each.name) for each in self.action.pose_markers if each.frame in frames)
        footfalls = [{"foot": name, "time": round((frame - frames[0]) / fps, 6)} for frame, name in markers]
        speed = notes["speed"] * self.record.seconds * fps / max(len(frames) - 1, 1)
        return {"format_version": FORMAT_VERSION, **notes, "speed": speed, "footfalls": footfalls}


def export_set(context: Context, rig: Object, path: Path, adds_root: bool, overwrite: bool) -> str:
    """Changes nothing in the .blend file, and leaves either the old file or the whole new one. Returns a summary."""
    if path.suffix.lower() not in SUFFIXES:
        raise RigmateError(f"Cannot write {path}: the name must end in {' or '.join(SUFFIXES)}.")
    if path.exists() and not overwrite:
        raise RigmateError(f"{path} exists. Choose another name, or allow it to be overwritten.")
    clips = [Clip(e.action, e.slot_handle, record) for e in find_set(rig) if (record := ClipRecord.of(e.action))]
    if not clips:
        raise RigError(f"'{rig.name}' has no locomotion set. Make one first.")
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        raise RigError("Leave NLA tweak mode first.")
    adds_root = adds_root and not clips[0].record.has_root
    try:
        with TemporaryDirectory(prefix=".rigmate-", dir=path.parent) as folder:
            with out_of_edit_mode(rig), ExitStack() as undo:
                stand_in = undo.enter_context(stand_in_for(context, rig))
                _write(context, stand_in, clips, Path(folder, path.name), adds_root, undo)
            Path(folder, path.name).replace(path)
    except OSError as error:
        raise RigmateError(f"Cannot write {path}: {error.strerror or error}.") from error
    except RuntimeError as error:  # an operator's error holds a whole traceback, with the cause near its end
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
        raise RigmateError(f"Blender could not export {path.name}: {lines[-1] if lines else error!r}") from error
    return f"Wrote {len(clips)} clips{' and a root bone' if adds_root else ''} to {path}."


def _write(context: Context, rig: Object, clips: list[Clip], path: Path, adds_root: bool, undo: ExitStack) -> None:
    render, notes = context.scene.render, {}
    tops = [bone.name for bone in rig.pose.bones if not bone.parent] if adds_root else []
    samples = list(map(_sample, clips))
    bases = [
        {name: _read_bases(rig.pose.bones[name], curves, len(clip.frames)) for name in tops}
        for clip, curves in zip(clips, samples, strict=True)
    ]
    root = _add_root(rig, tops) if adds_root else None
    for clip, curves, own in zip(clips, samples, bases, strict=True):
        moved = _move_travel_to_root(rig, root, clip, own) if root else []
        with new_action(rig, clip.name, [*moved, *curves], first_frame=0) as action:
            push_down(rig)
        undo.callback(bpy.data.actions.remove, action)
        track = rig.animation_data.nla_tracks[-1]
        track.name = clip.action.name if clip.name in notes else clip.name
        notes[track.name] = clip.describe(render.fps / render.fps_base)
    if path.suffix.lower() == ".fbx":
        export_fbx(rig, str(path), notes)
        return
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_animation_mode="NLA_TRACKS",
        export_anim_slide_to_zero=True,
        export_apply=not any(each.type == "MESH" and each.data.shape_keys for each in context.scene.objects),
    )
    path.write_bytes(_add_extras(path.read_bytes(), notes))


def _sample(clip: Clip) -> list[Curve]:
    """With a key on every frame."""
    owner = owner_with(clip.action, clip.slot_handle)
    return [
        Curve(each.group.name if each.group else "", each.data_path, each.array_index, np.array(values))
        for each in (owner.fcurves if owner else ())
        if not each.mute and (values := list(map(each.evaluate, clip.frames)))
    ]


def _read_bases(bone: PoseBone, curves: list[Curve], frames: int) -> Floats:
    """(F, 4, 4): its `matrix_basis` under those curves. Blender composes it, whatever the mode of rotation."""
    paths = {bone.path_from_id(name): name for name in AT_REST}
    own, bases = [curve for curve in curves if curve.data_path in paths], []
    for frame in range(frames):
        for curve in own:
            getattr(bone, paths[curve.data_path])[curve.index] = curve.values[frame]
        bases.append(np.array(bone.matrix_basis))
    return np.array(bases)


def _add_root(rig: Object, tops: list[str]) -> str:
    """At the armature's origin. It has no skin, so no weight changes."""
    size = RestPose.of(rig).size
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    root = bones.new(ROOT_NAME)
    root.tail, name = (0, ROOT_LENGTH * size, 0), str(root.name)
    for top in tops:
        bones[top].use_connect, bones[top].parent = False, root
        bones[top].use_inherit_rotation = bones[top].use_local_location = True
    bpy.ops.object.mode_set(mode="OBJECT")
    return name


def _move_travel_to_root(rig: Object, root: str, clip: Clip, bases: dict[str, Floats]) -> list[Curve]:
    """The root's axes are the armature's, so its basis is the travel D; a top bone's becomes R⁻¹ D⁻¹ R basis."""
    stored, size = clip.record.travel, RestPose.of(rig).size
    places = np.linspace(0, len(stored) - 1, len(clip.frames))
    way = np.column_stack([np.interp(places, np.arange(len(stored)), axis) for axis in stored[:, :3, 3].T])
    travel = compose(stored[places.round().astype(int), :3, :3], way)
    curves = list(bone_curves(rig.pose.bones[root], travel, np.ones(3), size))
    for name, own in bases.items():
        bone = rig.pose.bones[name]
        rest = np.array(bone.bone.matrix_local)
        bone.lock_location = bone.lock_rotation = (False,) * 3
        curves += bone_curves(bone, np.linalg.inv(travel @ rest) @ rest @ own, np.array(bone.scale), size)
    return curves


def _add_extras(glb: bytes, notes: dict[str, Any]) -> bytes:
    """A GLB starts with 12 bytes of header, and then the length and the name of its chunk of JSON."""
    (size,) = struct.unpack_from("<I", glb, 12)
    tree, rest = json.loads(glb[20 : 20 + size]), glb[20 + size :]
    for animation in (each for each in tree.get("animations", ()) if each.get("name") in notes):
        animation["extras"] = {"rigmate": notes[animation["name"]]}
    text = json.dumps(tree, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    return glb[:8] + struct.pack("<II4s", 20 + len(text) + len(rest), len(text), b"JSON") + text + rest

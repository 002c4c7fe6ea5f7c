"""The animation that parts have as objects: reading it, and taking it off them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from bpy.types import Action, FCurve, NlaTrack, Object, Scene

from ..arrays import Floats
from ..curves.keys import read_field
from ..errors import RigError
from ..rig.actions import active_owner, owner_with, play

CHANNELS = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)


@dataclass(frozen=True)
class ObjectClip:
    """Each keyed part's `matrix_basis` (F, 4, 4) at the frames (F,). A clip that is not active is stashed."""

    name: str
    is_active: bool
    frames: Floats
    bases: dict[Object, Floats]


def is_moved(part: Object) -> bool:
    """Whether its own keys change its transform."""
    curves = [*_active_curves(part), *(curve for track in _tracks(part) for curve in _track_curves(track))]
    return any(curve.modifiers or np.ptp(read_field(curve, "co")[:, 1]) > 1e-5 for curve in curves)


def check_movable(part: Object) -> None:
    """Refuses a part whose motion a bone could not take over."""
    if constraint := next((each for each in part.constraints if each.enabled), None):
        raise RigError(f"'{part.name}' has the constraint '{constraint.name}'. Bake it to keys or remove it first.")
    if not (animation := part.animation_data):
        return
    if any(curve.data_path in CHANNELS and not curve.mute for curve in animation.drivers):
        raise RigError(f"A driver moves '{part.name}'. Bake it to keys or remove it first.")
    is_layered = any(not track.mute or track.is_solo or len(track.strips) > 1 for track in _tracks(part))
    is_blended = animation.action_blend_type != "REPLACE" or animation.action_influence < 1
    if is_layered or animation.use_tweak_mode or (is_blended and _active_curves(part)):
        raise RigError(f"The NLA moves '{part.name}'. Bake that to one action first, with Object > Animation.")


def read_clips(parts: list[Object], scene: Scene) -> list[ObjectClip]:
    """The parts' active actions are one clip. So are their stashed tracks of one name, as glTF's importer makes."""
    active = {part: curves for part in parts if (curves := _active_curves(part))}
    playing = [part.animation_data.action for part in active]
    stashed: dict[str, dict[Object, list[FCurve]]] = defaultdict(dict)
    for part in parts:
        for track in _tracks(part):
            stashed[track.name][part] = _track_curves(track)
    name = next((name for name, curves in stashed.items() if curves == active), playing[0].name if playing else "")
    clips = [_sample(name, True, active, scene)] if active else []
    return clips + [_sample(name, False, curves, scene) for name, curves in stashed.items() if curves != active]


def remove_clips(part: Object) -> None:
    """Its actions stay in the file, unchanged. Keys on other properties go on playing, from a copy."""
    for track in _tracks(part):
        track.strips[0].action.use_fake_user = True
        part.animation_data.nla_tracks.remove(track)
    if not _active_curves(part):
        return
    animation = part.animation_data
    animation.action.use_fake_user = True
    if all(curve.data_path in CHANNELS for curve in active_owner(part).fcurves):
        animation.action = None
        return
    copy: Action = animation.action.copy()
    play(part, copy, getattr(animation, "action_slot_handle", 0))
    for curve in _active_curves(part):
        active_owner(part).fcurves.remove(curve)


@contextmanager
def keeping_channels(parts: list[Object]) -> Iterator[None]:
    saved = [(part, name, getattr(part, name)[:]) for part in parts for name in CHANNELS]
    try:
        yield
    finally:
        for part, name, values in saved:
            setattr(part, name, values)


def _sample(name: str, is_active: bool, curves: dict[Object, list[FCurve]], scene: Scene) -> ObjectClip:
    every = [curve for own in curves.values() for curve in own]
    keyed = np.concatenate([read_field(curve, "co")[:, 0] for curve in every]).astype(float).round(2)
    if any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in every):  # it goes on beyond its keys
        keyed = np.append(keyed, [scene.frame_start, scene.frame_end])
    frames = np.union1d(keyed, np.arange(math.floor(keyed.min()), math.ceil(keyed.max()) + 1))
    bases = {}
    for part, own in curves.items():
        matrices = []
        with keeping_channels([part]):
            for frame in frames:
                for curve in own:
                    getattr(part, curve.data_path)[curve.array_index] = curve.evaluate(frame)
                matrices.append(np.array(part.matrix_basis))
        bases[part] = np.array(matrices, dtype=float)
    return ObjectClip(name, is_active, frames, bases)


def _tracks(part: Object) -> list[NlaTrack]:
    """Those that key its transform."""
    return [track for track in (part.animation_data.nla_tracks if part.animation_data else ()) if _track_curves(track)]


def _track_curves(track: NlaTrack) -> list[FCurve]:
    strips = (each for strip in track.strips for each in (strip, *strip.strips) if each.action)
    owners = (owner_with(strip.action, getattr(strip, "action_slot_handle", 0)) for strip in strips)
    return [curve for owner in owners if owner for curve in owner.fcurves if _moves(curve)]


def _active_curves(part: Object) -> list[FCurve]:
    owner = active_owner(part)
    return [curve for curve in owner.fcurves if _moves(curve)] if owner else []


def _moves(curve: FCurve) -> bool:
    is_muted = curve.mute or (curve.group and curve.group.mute)
    return curve.data_path in CHANNELS and not is_muted and len(curve.keyframe_points) > 0

"""Checking that the rig shows what was keyed. Constraints and drivers run after the action and can overrule it."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ..arrays import Floats
from ..curves.data_paths import bone_named_in
from ..rig.playback import playing
from .body import Body
from .goals import Clip
from .graph import reach
from .links import Link
from .pose_error import PoseError
from .rig_graph import MECHANISM_PREFIXES, RigGraph
from .solver import FRAMES_AT_ONCE

NAMED_BONES = 5


def pose_warnings(rig: Object, scene: Scene, graph: RigGraph, body: Body, clip: Clip, frames: Floats) -> list[str]:
    """Plays the clip's frames, which are the scene's."""
    misses = PoseError(graph, body, clip)
    with playing(rig, like=scene) as player:
        for start in range(0, len(clip), FRAMES_AT_ONCE):
            rows = slice(start, start + FRAMES_AT_ONCE)
            misses.add(clip.during(rows), player.play(frames[rows], range(len(graph.links))).poses.astype(float))
    if not (missed := misses.missed):
        return []
    error = f"off by up to {np.degrees(misses.angles.max()):.0f}° and {misses.distances.max():.1%} of the rig's size"
    names = format_names(graph.rest.names[bone] for bone in missed)
    return [
        f"These bones do not show the generated pose: {names} ({error}). {_cause(rig, graph, body, missed)}".strip()
    ]


def _cause(rig: Object, graph: RigGraph, body: Body, missed: list[int]) -> str:
    if rig.data.pose_position == "REST":
        return "The armature is in Rest Position: switch it to Pose Position."
    animation = rig.animation_data
    if any(track.is_solo for track in animation.nla_tracks) and animation.use_nla:
        return "A track is solo in the NLA editor, which silences the action."
    if animation.action_influence < 1 or animation.action_blend_type != "REPLACE":
        return "Check the action's blending and influence in the NLA editor."

    # The fault lies between a bone and the nearest ones that do show the pose.
    paired, bones = body.pairing.paired, rig.pose.bones
    sound = {control for control, bone in paired.items() if bone not in missed}
    suspects = reach(missed, lambda bone: [each for each in graph.influences(bone) if each not in sound])
    locked = {control for control in graph.controls & paired.keys() if _has_locks(bones[control])}
    # A tweak's locks cost nothing while a free control is paired with the same bone.
    still_free = {paired[control] for control in (graph.controls & paired.keys()) - locked}
    paths = (driver.data_path for driver in animation.drivers if not driver.mute)
    driven = {bone_named_in(path) for path in paths if not _switches_a_mechanism(path)}
    causes = {
        "Locked channels were left alone on": [n for n in suspects if n in locked and paired[n] not in still_free],
        "Check the constraints on": [n for n in suspects if _has_suspect_constraints(bones[n], graph.links[n])],
        "Check the drivers on": [n for n in suspects if bones[n].name in driven],
    }
    return " ".join(
        f"{words} {format_names(bones[n].name for n in named)}." for words, named in causes.items() if named
    )


def _has_suspect_constraints(bone: PoseBone, links: list[Link]) -> bool:
    """Those that merely tie a generated rig's mechanism together are many, and not the animator's to change."""
    ties = {link.constraint for link in links} if bone.name.startswith(MECHANISM_PREFIXES) else set()
    return any(each.enabled and each.influence and each.name not in ties for each in bone.constraints)


def _switches_a_mechanism(path: str) -> bool:
    return bone_named_in(path).startswith(MECHANISM_PREFIXES) and "].constraints[" in path


def _has_locks(bone: PoseBone) -> bool:
    return any(bone.lock_rotation) or (any(bone.lock_location) and not bone.bone.use_connect)


def format_names(names: Iterable[str]) -> str:
    names = list(names)
    shown = ", ".join(names[:NAMED_BONES])
    return f"{shown} and {len(names) - NAMED_BONES} more" if len(names) > NAMED_BONES else shown

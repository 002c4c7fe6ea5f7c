"""Which joints the animator means by the bones marked as hips, as limbs or as excluded."""

import json
from collections.abc import Collection
from contextlib import suppress

from bpy.types import Object

from ..controls.body import Body
from ..controls.graph import reach
from ..controls.rig_graph import RigGraph
from ..rig.rest import RestPose
from ..rig.skin import Skin
from ..stored import FORMAT_VERSION

MARKS = ("rigmate_hips", "rigmate_excluded")
LIMB = "rigmate_limb"


def marked_hips(rig: Object, graph: RigGraph, body: Body) -> int | None:
    bone = next(iter(_marked(rig, "rigmate_hips")), None)
    return None if bone is None or _carries_the_body(graph, body, bone) else body.joint_of(bone)


def marked_excluded(rig: Object, body: Body) -> list[int]:
    return sorted({joint for joint in map(body.joint_of, _marked(rig, "rigmate_excluded")) if joint is not None})


def declared_bones(rig: Object) -> dict[int, str]:
    return {
        number: kind for number, bone in enumerate(rig.pose.bones) if (kind := bone.rigmate_limb) not in ("AUTO", "")
    }


def declared_limbs(rig: Object, body: Body) -> dict[int, str]:
    """By joint, in the server's words."""
    kinds = {body.joint_of(bone): kind.lower() for bone, kind in declared_bones(rig).items()}
    return {joint: kind for joint, kind in kinds.items() if joint is not None}


def declare(rig: Object, names: Collection[str], kind: str) -> None:
    """A joint is one thing only, so the marks on its other controls go."""
    rest, body = _read_body(rig)
    joints = {body.joint_of(bone) for bone, name in enumerate(rest.names) if name in names} - {None}
    for bone in declared_bones(rig):
        if body.joint_of(bone) in joints:
            rig.pose.bones[bone].rigmate_limb = "AUTO"
    for name in names:
        rig.pose.bones[name].rigmate_limb = kind


def remember_marks(rig: Object) -> None:
    """Rigify deletes every bone when it generates a rig anew, so the object keeps the marked ones' names as well."""
    names: dict[str, object] = {mark: [rig.pose.bones[bone].name for bone in _marked(rig, mark)] for mark in MARKS}
    if declared := declared_bones(rig):
        names[LIMB] = {rig.pose.bones[bone].name: kind for bone, kind in declared.items()}
    record = json.dumps({"format_version": FORMAT_VERSION, **names}) if any(names.values()) else ""
    if record != rig.rigmate_marked_bones:
        rig.rigmate_marked_bones = record


def restore_marks(rig: Object) -> None:
    """If all the bones are new, onto those that have the names of marked ones."""
    if rig.library:
        return
    if not any(bone.is_property_set(mark) for bone in rig.pose.bones for mark in (*MARKS, LIMB)):
        with suppress(AttributeError, KeyError, TypeError, ValueError):  # no record, or a damaged one
            record = json.loads(rig.rigmate_marked_bones)
            for mark in MARKS:
                for bone in filter(None, map(rig.pose.bones.get, record[mark])):
                    setattr(bone, mark, True)
            for name, kind in record.get(LIMB, {}).items():
                if name in rig.pose.bones:
                    rig.pose.bones[name].rigmate_limb = kind
    remember_marks(rig)


def names_without_joint(rig: Object) -> set[str]:
    """The bones on which a mark would mean nothing, such as poles and holders of settings."""
    rest, body = _read_body(rig)
    return {name for bone, name in enumerate(rest.names) if body.joint_of(bone) is None}


def ignored_marks(rig: Object, body: Body) -> list[str]:
    """The names of the marked bones that stand for no joint."""
    marked = sorted({bone for mark in MARKS for bone in _marked(rig, mark)} | declared_bones(rig).keys())
    return [rig.pose.bones[bone].name for bone in marked if body.joint_of(bone) is None]


def _read_body(rig: Object) -> tuple[RestPose, Body]:
    rest = RestPose.of(rig)
    return rest, Body.of(rig, RigGraph(rig, rest), Skin.of(rig).weights)


def _marked(rig: Object, mark: str) -> list[int]:
    return [number for number, bone in enumerate(rig.pose.bones) if getattr(bone, mark)]


def _carries_the_body(graph: RigGraph, body: Body, control: int) -> bool:
    """A torso control rides on whichever bone of the spine it is nearest to, which says nothing of the hips."""
    if control in body.bones:
        return control == body.pairing.root
    line = [body.bones[joint] for joint in body.ancestry(body.joint_of(control))]
    above = [bone for bone in line[1:] if bone != body.pairing.root]
    carried = {bone for bone in body.bones if control in reach([bone], graph.sources.__getitem__)}
    return bool(above) and above[-1] in carried and 2 * len(carried) > len(body.bones)

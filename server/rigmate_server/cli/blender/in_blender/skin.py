"""How much of the character each bone moves."""

from collections import defaultdict
from dataclasses import dataclass, field

import bpy
from bpy.types import Object
from mathutils import Vector

from .scene import carried_objects, is_skinned


@dataclass
class Flesh:
    """A bone's total skin weight, and the weighted sum of its vertices in the world."""

    weight: float = 0.0
    moment: Vector = field(default_factory=Vector)

    def add(self, weight: float, point: Vector) -> None:
        self.weight += weight
        self.moment += weight * point


def flesh_by_bone(rig: Object) -> dict[str, Flesh]:
    """For the bones that move any vertex."""
    flesh: defaultdict[str, Flesh] = defaultdict(Flesh)
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    for mesh in carried_objects(rig):
        if mesh.type != "MESH":
            continue
        placement = mesh.matrix_world.copy()
        if is_skinned(mesh, rig):
            bones_of = _bones_by_group(mesh, deforming)
            for vertex in mesh.data.vertices:
                for membership in vertex.groups:
                    for bone in bones_of.get(membership.group, ()):
                        flesh[bone].add(membership.weight, placement @ vertex.co)
        elif holder := _holding_bone(mesh, rig):
            for vertex in mesh.data.vertices:
                flesh[holder].add(1.0, placement @ vertex.co)
    return {bone: moved for bone, moved in flesh.items() if moved.weight > 0 and bone in rig.data.bones}


def shows_the_body(rig: Object, flesh: dict[str, Flesh]) -> bool:
    """Is a bone without flesh no part of it? Envelopes do not tell, and nor do eyeballs or a sword alone."""
    skins = [mesh for mesh in carried_objects(rig) if mesh.type == "MESH" and is_skinned(mesh, rig)]
    weighted = [mesh for mesh in skins if any(group.name in flesh for group in mesh.vertex_groups)]
    modifiers = [each for mesh in skins if mesh not in weighted for each in mesh.modifiers if each.type == "ARMATURE"]
    is_made_of_parts = bool(flesh) and 2 * len(flesh) >= sum(bone.use_deform for bone in rig.data.bones)
    return (bool(weighted) or is_made_of_parts) and not any(each.use_bone_envelopes for each in modifiers)


def _bones_by_group(mesh: Object, deforming: set[str]) -> dict[int, set[str]]:
    """Under a Mirror modifier, the weights of one side serve both."""
    mirrored = any(modifier.type == "MIRROR" and modifier.use_mirror_vertex_groups for modifier in mesh.modifiers)
    return {
        group.index: deforming & {group.name, bpy.utils.flip_name(group.name) if mirrored else group.name}
        for group in mesh.vertex_groups
    }


def _holding_bone(held: Object, rig: Object) -> str | None:
    while held.parent not in (rig, None):
        held = held.parent
    return held.parent_bone if held.parent_type == "BONE" else None

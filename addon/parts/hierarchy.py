"""Finding the parts of a robot or a prop among Blender's objects."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ..arrays import Floats, transform
from ..errors import RigError
from ..rig.skin import armature_of
from .assemblies import Part, find_assemblies
from .object_clips import is_moved

SOLID_TYPES = ("MESH", "CURVE", "SURFACE", "FONT")
NO_PARTS = "Select one of several meshes that are parented to each other, and have no armature."


@dataclass(frozen=True)
class Hierarchy:
    """The objects that get a bone, parents first; and for each, the box (2, 3) around its own geometry, if any."""

    joints: list[Object]
    boxes: dict[Object, Floats]

    @property
    def name(self) -> str:
        return str(self.joints[0].name)


def may_be_a_part(chosen: Object | None) -> bool:
    """Quick enough for a panel. `hierarchy_of` has the last word."""
    if chosen is None or chosen.type not in (*SOLID_TYPES, "EMPTY") or armature_of(chosen):
        return False
    top = _line_of(chosen)[-1]
    return sum(each.type in SOLID_TYPES for each in (top, *top.children_recursive)) > 1


def hierarchy_of(chosen: Object | None) -> Hierarchy:
    """The one that the object is in, or else the only one that it holds."""
    if chosen is None or not may_be_a_part(chosen):
        raise RigError(NO_PARTS)
    line = _line_of(chosen)
    found = find_hierarchies([line[-1], *line[-1].children_recursive])
    if not found:
        raise RigError(
            f"'{line[-1].name}' has no jointed parts. Parent each part to the one that carries it, and put its origin "
            "where it turns."
        )
    meant = [each for each in found if not set(line).isdisjoint(each.joints)]
    meant = meant or [each for each in found if chosen in _line_of(each.joints[0])]
    if len(meant) != 1:
        raise RigError(f"Select a part of {' or '.join(repr(each.name) for each in found[:8])}.")
    return meant[0]


def find_hierarchies(objects: Iterable[Object]) -> list[Hierarchy]:
    """Among whole families of objects. What an armature moves is no part."""
    children = defaultdict(list)
    for each in sorted(objects, key=lambda each: each.name_full):
        if not armature_of(each):
            children[each.parent].append(each)
    ordered = list(children[None])
    for each in ordered:
        ordered += children[each]
    numbers, parts = {each: number for number, each in enumerate(ordered)}, {}
    for each, number in numbers.items():
        world = world_of(each)
        parts[number] = Part(
            [numbers[child] for child in children[each]], world[:3, 3], _box(each, world), is_moved(each)
        )

    hierarchies = []
    for assembly in find_assemblies(parts):
        joints = [ordered[number] for number in assembly.joints]
        corners: dict[Object, list[Floats]] = defaultdict(list)
        for number in assembly.members:
            if (box := parts[number].box) is not None:
                corners[next(each for each in _line_of(ordered[number]) if each in joints)].extend(box)
        hierarchies.append(Hierarchy(joints, {joint: _enclose(np.array(own)) for joint, own in corners.items()}))
    return hierarchies


def world_of(chosen: Object | None) -> Floats:
    """From the channels, since `matrix_world` is stale on a hidden object, and after a script has moved one."""
    world = np.eye(4)
    for each in _line_of(chosen):
        world = np.array(each.matrix_basis) @ world
        if each.parent:
            world = np.array(each.matrix_parent_inverse) @ world
    return world


def _line_of(chosen: Object | None) -> list[Object]:
    """The object, and then all above it."""
    line = []
    while chosen:
        line.append(chosen)
        chosen = chosen.parent
    return line


def _box(part: Object, world: Floats) -> Floats | None:
    """A Boolean's cutter, which is drawn as a wire, is no part."""
    corners = np.array(part.bound_box)
    is_solid = part.type in SOLID_TYPES and part.display_type not in ("WIRE", "BOUNDS") and corners.any()
    return _enclose(transform(world, corners)) if is_solid and part.users_collection else None


def _enclose(points: Floats) -> Floats:
    return np.array([points.min(axis=0), points.max(axis=0)])

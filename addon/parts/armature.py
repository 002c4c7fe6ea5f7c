"""Making an armature for parented parts. Nothing moves, and the parts' animation plays as before."""

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix, Vector

from ..arrays import Floats, length
from ..errors import RigError
from .bone_clips import convert_clip, write_clip
from .hierarchy import Hierarchy, world_of
from .object_clips import check_movable, keeping_channels, read_clips, remove_clips

SHORTEST = 0.01  # of the whole body's size


def add_armature(context: Context, hierarchy: Hierarchy) -> Object:
    """The present pose becomes its rest pose, and it becomes the active object. A refusal changes nothing."""
    parts = hierarchy.joints
    for part in parts:
        _check_part(part)
    corners = np.concatenate(list(hierarchy.boxes.values()))
    worlds = {part: world_of(part) for part in parts}
    bones = {part: _plan_bone(part, hierarchy, worlds, np.ptp(corners, axis=0).max()) for part in parts}
    rests = {part: np.array(rest, dtype=float) for part, (rest, _) in bones.items()}
    clips = [convert_clip(clip, rests) for clip in read_clips(parts, context.scene)]
    # What is above each part's own channels. It goes into the parent inverse, so that the channels stay as they are.
    above = {part: world_of(part.parent) @ np.array(part.matrix_parent_inverse) for part in parts if part.parent}
    holder, place = parts[0].parent, Matrix.Translation((*worlds[parts[0]][:2, 3], corners[:, 2].min()))
    from_holder = Matrix(world_of(holder)).inverted_safe()

    with keeping_channels(parts):  # a change of mode may play their keys
        rig = _add_empty_armature(context, f"{hierarchy.name} Rig")
        rig.parent, rig.matrix_parent_inverse, rig.location = holder, from_holder, place.translation
        names = _add_bones(rig, {part: (place.inverted() @ rest, size) for part, (rest, size) in bones.items()})
        for part in parts:
            remove_clips(part)
    for part in parts:
        bone = rig.data.bones[names[part]]
        tail = np.array(place @ bone.matrix_local @ Matrix.Translation((0, bone.length, 0)))  # children hang from it
        part.parent, part.parent_type, part.parent_bone = rig, "BONE", bone.name
        part.matrix_parent_inverse = Matrix(np.linalg.solve(tail, above.get(part, np.eye(4))))
    for clip in clips:
        write_clip(rig, clip)
    _move_to_collections_of(parts[0], rig, context)
    context.view_layer.update()
    return rig


def _check_part(part: Object) -> None:
    if part.library or part.override_library:
        raise RigError(f"'{part.name}' is linked from another file. Make it local, or add the armature in that file.")
    if part.parent and part.parent_type != "OBJECT":
        raise RigError(f"'{part.name}' hangs from its parent's vertices or lattice. Parent it to the object first.")
    check_movable(part)


def _plan_bone(part: Object, hierarchy: Hierarchy, worlds: dict[Object, Floats], size: float) -> tuple[Matrix, float]:
    """Its world matrix and length. It leads to an only child, or through the part, or among its children, or up."""
    head, box = worlds[part][:3, 3], hierarchy.boxes.get(part)
    children = [worlds[child][:3, 3] - head for child in hierarchy.joints if child.parent == part]
    ways = children[:1] if len(children) == 1 else []
    ways += [] if box is None else [2 * (box.mean(axis=0) - head)]
    ways += [np.mean(children, axis=0)] if children else []
    way = Vector(next((way for way in ways if length(way) > SHORTEST * size), (0, 0, 5 * SHORTEST * size)))
    return Matrix.Translation(head) @ bpy.types.Bone.MatrixFromAxisRoll(way.normalized(), 0).to_4x4(), way.length


def _add_empty_armature(context: Context, name: str) -> Object:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    rig.show_in_front, rig.data.display_type = True, "STICK"
    context.scene.collection.objects.link(rig)  # the parts' own may be hidden, and then bones cannot be edited
    for each in list(context.view_layer.objects.selected):
        each.select_set(False)
    rig.select_set(True)
    context.view_layer.objects.active = rig
    return rig


def _add_bones(rig: Object, bones: dict[Object, tuple[Matrix, float]]) -> dict[Object, str]:
    """Returns their names, which Blender may have shortened."""
    added: dict[Object, bpy.types.EditBone] = {}
    bpy.ops.object.mode_set(mode="EDIT")
    for part, (matrix, size) in bones.items():
        bone = added[part] = rig.data.edit_bones.new(part.name)
        bone.head, bone.tail = matrix.translation, matrix @ Vector((0, size, 0))
        bone.parent = added.get(part.parent)
    names = {part: bone.name for part, bone in added.items()}
    bpy.ops.object.mode_set(mode="OBJECT")
    return names


def _move_to_collections_of(part: Object, rig: Object, context: Context) -> None:
    collections = [each for each in part.users_collection if not each.library]
    for collection in collections:
        if collection != context.scene.collection:
            collection.objects.link(rig)
    if collections and context.scene.collection not in collections:
        context.scene.collection.objects.unlink(rig)

"""Which rig the animator means, and which of its bones."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Context, Object, PoseBone

from ..errors import RigError
from .skin import armature_of


def animatable_rig(chosen: Object | None) -> Object:
    """An armature, or the one that moves the chosen mesh."""
    rig = chosen and (chosen if chosen.type == "ARMATURE" else armature_of(chosen))
    if rig is None:
        raise RigError("Select an armature, or a mesh that one moves.")
    if not (rig.data.edit_bones if rig.mode == "EDIT" else rig.data.bones):
        raise RigError(f"'{rig.name}' has no bones.")
    if rig.library:
        raise RigError(f"'{rig.name}' is linked from another file. Make a library override of it.")
    return rig


def active_rig(context: Context) -> Object | None:
    try:
        return animatable_rig(context.active_object)
    except RigError:
        return None


def object_with(session_uid: int) -> Object | None:
    """The number outlasts renaming and undo. None once the object is deleted, even if something still uses it."""
    found = next((each for each in bpy.data.objects if each.session_uid == session_uid), None)
    return found if found and found.users_collection else None


@contextmanager
def out_of_edit_mode(rig: Object) -> Iterator[None]:
    """In Edit Mode, bones are out of date and no pose is evaluated."""
    if rig.mode != "EDIT":
        yield
        return
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        bpy.ops.object.mode_set(mode="EDIT")


def selected_bones(rig: Object) -> list[PoseBone]:
    """Blender keeps a bone's selection while its collection is hidden, but the animator does not mean that one."""
    return [bone for bone in rig.pose.bones if _flag_holder(bone).select and is_visible(bone)]


def select_only(rig: Object, names: Collection[str]) -> None:
    for bone in rig.pose.bones:
        _flag_holder(bone).select = bone.name in names


def is_visible(bone: PoseBone) -> bool:
    collections = bone.bone.collections
    return not _flag_holder(bone).hide and (not collections or any(each.is_visible_effectively for each in collections))


def _flag_holder(bone: PoseBone) -> PoseBone | bpy.types.Bone:
    return bone if bpy.app.version >= (5, 0) else bone.bone

"""Opening a file, and finding the character in it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from addon.errors import RigError
from addon.parts.armature import add_armature
from addon.parts.hierarchy import find_hierarchies
from bpy.types import Object, Scene

from .errors import BlenderFileError

_made_for: dict[int, str] = {}


def load(path: str, with_clips: bool = False) -> None:
    """A .blend always comes with its actions; an FBX file's takes are slow to import."""
    if path.lower().endswith(".fbx"):
        with Path(path).open("rb") as file:
            if file.read(18) != b"Kaydara FBX Binary":
                raise BlenderFileError("it is not a binary FBX file. If it is ASCII FBX, export it again as binary")
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.fbx(filepath=path, use_anim=with_clips, anim_offset=0)
    else:
        bpy.context.preferences.filepaths.use_scripts_auto_execute = False
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
        if bpy.context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
            bpy.ops.object.mode_set(mode="OBJECT")


def load_in_stored_pose(path: str) -> None:
    """With its clips, but with the objects where they are without them. Of an FBX, the first take would move them."""
    load(path)
    stored = {each.name: each.matrix_basis.copy() for each in bpy.data.objects}
    load(path, with_clips=True)
    bpy.context.view_layer.update()
    for name, basis in stored.items():
        bpy.data.objects[name].matrix_basis = basis


def scene_fps() -> float:
    render = bpy.context.scene.render
    return render.fps / render.fps_base


def choose_armature(name: str | None) -> Object:
    """The named one, or else the only one that could be meant. For parented parts, one is made."""
    rigs = [rig for rig in bpy.data.objects if rig.type == "ARMATURE" and rig.users_scene and rig.data.bones]
    if name is None:
        likely = [rig for rig in rigs if not _is_metarig(rig)] or rigs
        likely = [rig for rig in likely if any(obj.type == "MESH" for obj in find_carried_objects(rig))] or likely
        likely = [rig for rig in likely if bpy.context.scene in rig.users_scene] or likely
    else:
        likely = [rig for rig in rigs if rig.name == name][:1]
    if len(likely) == 1:
        return likely[0]
    hierarchies = [] if likely else [each for each in find_hierarchies(bpy.data.objects) if each.joints[0].users_scene]
    if len(named := [each for each in hierarchies if name in (None, each.name)]) == 1:
        try:
            rig = add_armature(bpy.context, named[0])
        except RigError as error:
            raise BlenderFileError(f"its parts cannot be given an armature. {error}") from error
        _made_for[rig.session_uid] = named[0].name
        return rig
    if not (names := [each.name for each in (*rigs, *hierarchies)]):
        raise BlenderFileError("it has no armature with bones in any scene, and no parented parts")
    fault = "it has several armatures" if name is None else f"it has no armature named {name!r}"
    raise BlenderFileError(fault, names)


def name_of_parts(rig: Object) -> str | None:
    """What the file calls the parts that the armature was made for. None for one of the file's own."""
    return _made_for.get(rig.session_uid)


def _is_metarig(rig: Object) -> bool:
    """Rigify's template, once a rig has been generated from it."""
    return bool(read_addon_property(rig.data, "rigify_target_rig"))


def read_addon_property(owner: Any, name: str) -> Any:
    """Without that add-on loaded; None if it is unset. Blender 5 stores these apart from custom properties."""
    stored = owner.bl_system_properties_get() if hasattr(owner, "bl_system_properties_get") else owner
    return None if stored is None else stored.get(name)


def is_skinned(mesh: Object, rig: Object) -> bool:
    bound = any(modifier.type == "ARMATURE" and modifier.object == rig for modifier in mesh.modifiers)
    return bound or (mesh.parent == rig and mesh.parent_type == "ARMATURE")


def find_carried_objects(rig: Object) -> list[Object]:
    """What the rig deforms or holds, without the shapes of its controls."""
    children, shapes = set(rig.children_recursive), {bone.custom_shape for bone in rig.pose.bones}
    candidates = (obj for obj in bpy.data.objects if obj.type != "ARMATURE" and obj not in shapes)
    return [obj for obj in candidates if (obj in children or is_skinned(obj, rig)) and obj.users_scene]


def unhide(objects: Iterable[Object]) -> None:
    """In the current view layer, whatever hid them."""
    for hidden in objects:
        if hidden.name not in bpy.context.scene.collection.objects:
            bpy.context.scene.collection.objects.link(hidden)
        hidden.hide_viewport = hidden.hide_select = False
        bpy.context.view_layer.update()
        hidden.hide_set(False)


@contextmanager
def scratch_scene(rig: Object) -> Iterator[Scene]:
    """A scene of its own, where the rig is evaluated even if the file hides it, and no simulation runs."""
    scene, scratch = bpy.context.scene, bpy.data.scenes.new("Rigmate")
    scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
    scratch.collection.objects.link(rig)
    was_hidden, rig.hide_viewport = rig.hide_viewport, False
    scratch.frame_set(scene.frame_current)
    try:
        yield scratch
    finally:
        rig.hide_viewport = was_hidden
        bpy.data.scenes.remove(scratch)


def evaluate(rig: Object, scratch: Scene) -> Object:
    return rig.evaluated_get(scratch.view_layers[0].depsgraph)

"""Opening a file, and finding the character in it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from .refusal import Refusal, listed


def load(path: str, with_clips: bool = False) -> None:
    """A .blend always comes with its actions; an FBX file's takes are slow to import."""
    if path.lower().endswith(".fbx"):
        with Path(path).open("rb") as file:
            if file.read(18) != b"Kaydara FBX Binary":
                raise Refusal("it is not a binary FBX file. If it is ASCII FBX, export it again as binary")
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.fbx(filepath=path, use_anim=with_clips, anim_offset=0)
    else:
        bpy.context.preferences.filepaths.use_scripts_auto_execute = False
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
        if bpy.context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
            bpy.ops.object.mode_set(mode="OBJECT")


def scene_fps() -> float:
    render = bpy.context.scene.render
    return render.fps / render.fps_base


def choose_armature(name: str | None) -> Object:
    """The named one, or else the only one that could be meant."""
    rigs = [rig for rig in bpy.data.objects if rig.type == "ARMATURE" and rig.users_scene and rig.data.bones]
    if not rigs:
        raise Refusal("it has no armature with bones in any scene")
    if name is None:
        likely = [rig for rig in rigs if not _is_metarig(rig)] or rigs
        likely = [rig for rig in likely if any(held.type == "MESH" for held in carried_objects(rig))] or likely
        likely = [rig for rig in likely if bpy.context.scene in rig.users_scene] or likely
    else:
        likely = [rig for rig in rigs if rig.name == name][:1]
    if len(likely) != 1:
        fault = "it has several armatures" if name is None else f"it has no armature named {name!r}"
        raise Refusal(f"{fault}; choose with --armature among {listed([rig.name for rig in rigs])}")
    return likely[0]


def _is_metarig(rig: Object) -> bool:
    """Rigify's template, once a rig has been generated from it."""
    return bool(stored_property(rig.data, "rigify_target_rig"))


def stored_property(owner: Any, name: str) -> Any:
    """One that an add-on defined, or None. Blender 5 stores these apart from the user's own."""
    stored = owner.bl_system_properties_get() if hasattr(owner, "bl_system_properties_get") else owner
    return None if stored is None else stored.get(name)


def is_skinned(mesh: Object, rig: Object) -> bool:
    bound = any(modifier.type == "ARMATURE" and modifier.object == rig for modifier in mesh.modifiers)
    return bound or (mesh.parent == rig and mesh.parent_type == "ARMATURE")


def carried_objects(rig: Object) -> list[Object]:
    """What the rig deforms or holds, without the shapes of its controls."""
    children, shapes = set(rig.children_recursive), {bone.custom_shape for bone in rig.pose.bones}
    candidates = (held for held in bpy.data.objects if held.type != "ARMATURE" and held not in shapes)
    return [held for held in candidates if (held in children or is_skinned(held, rig)) and held.users_scene]


def show(objects: Iterable[Object]) -> None:
    """In the current view layer, whatever hid them."""
    for hidden in objects:
        if hidden.name not in bpy.context.scene.collection.objects:
            bpy.context.scene.collection.objects.link(hidden)
        hidden.hide_viewport = hidden.hide_select = False
        bpy.context.view_layer.update()
        hidden.hide_set(False)


@contextmanager
def on_stage(rig: Object) -> Iterator[Scene]:
    """A scene of its own, where the rig is evaluated even if the file hides it, and no simulation runs."""
    scene, stage = bpy.context.scene, bpy.data.scenes.new("Rigmate")
    stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
    stage.collection.objects.link(rig)
    was_hidden, rig.hide_viewport = rig.hide_viewport, False
    stage.frame_set(scene.frame_current)
    try:
        yield stage
    finally:
        rig.hide_viewport = was_hidden
        bpy.data.scenes.remove(stage)


def evaluated(rig: Object, stage: Scene) -> Object:
    return rig.evaluated_get(stage.view_layers[0].depsgraph)

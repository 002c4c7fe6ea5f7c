"""A scene of our own. Stepping through the animator's would run its simulations and discard their unkeyed poses."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Context, Object, Scene

from .skin import armature_of


@contextmanager
def scene_with_only(*objects: Object, like: Scene) -> Iterator[Scene]:
    scratch = bpy.data.scenes.new("Rigmate")
    hidden = [each for each in objects if each.hide_viewport and not each.library]
    try:
        scratch.render.fps, scratch.render.fps_base = like.render.fps, like.render.fps_base
        scratch.frame_current = like.frame_current
        for each in objects:
            scratch.collection.objects.link(each)
        for each in hidden:
            each.hide_viewport = False  # or it is not evaluated
        yield scratch
    finally:
        for each in hidden:
            each.hide_viewport = True
        bpy.data.scenes.remove(scratch)


def bring_up_to_date(context: Context, rig: Object) -> None:
    """Matrices are stale after a script moves an object or a bone, and those of a hidden rig and its skin stay so."""
    context.view_layer.update()
    if not rig.visible_get(view_layer=context.view_layer):
        skin = [each for each in bpy.data.objects if each.type == "MESH" and armature_of(each) == rig]
        with scene_with_only(rig, *skin, like=context.scene) as scratch:
            scratch.view_layers[0].update()

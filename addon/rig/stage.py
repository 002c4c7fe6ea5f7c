"""A scene of our own. Stepping through the animator's would run its simulations and discard their unkeyed poses."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Object, Scene


@contextmanager
def scene_with_only(rig: Object, like: Scene) -> Iterator[Scene]:
    stage = bpy.data.scenes.new("Rigmate")
    was_hidden = rig.hide_viewport
    try:
        stage.render.fps, stage.render.fps_base = like.render.fps, like.render.fps_base
        stage.frame_current = like.frame_current
        stage.collection.objects.link(rig)
        if was_hidden:
            rig.hide_viewport = False  # or it is not evaluated
        yield stage
    finally:
        if was_hidden:
            rig.hide_viewport = True
        bpy.data.scenes.remove(stage)

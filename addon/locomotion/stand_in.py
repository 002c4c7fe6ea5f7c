"""A copy of a character in a scene of its own. An export may change it freely, and finds nothing else there."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from uuid import uuid4

import bpy
from bpy.types import ID, Context, Object

from ..curves.keys import curves_by_channel
from ..rig.actions import active_owner
from ..rig.properties import read_values, write_values
from ..rig.skin import armature_of

CARRIED_TYPES = ("MESH", "EMPTY")


@contextmanager
def stand_in_for(context: Context, rig: Object) -> Iterator[Object]:
    """It has no action. While it lasts it has the originals' names, by which an engine finds the parts."""
    shapes = {bone.custom_shape for bone in rig.pose.bones}
    carried = [each for each in context.scene.objects if each.type in CARRIED_TYPES and each not in shapes]
    originals = [rig, *(each for each in carried if armature_of(each) == rig)]
    channels = list(curves_by_channel(owner)) if (owner := active_owner(rig)) else []
    with ExitStack() as undo:
        # Coming back to a scene evaluates its animation, which would discard an unkeyed pose.
        undo.callback(write_values, rig, read_values(rig, [path for path, _ in channels]), channels)
        scene = bpy.data.scenes.new("Rigmate")
        undo.callback(bpy.data.scenes.remove, scene)
        scene.render.fps, scene.render.fps_base = context.scene.render.fps, context.scene.render.fps_base
        for name in ("system", "scale_length"):
            setattr(scene.unit_settings, name, getattr(context.scene.unit_settings, name))
        armature = rig.data.copy()
        undo.callback(bpy.data.armatures.remove, armature)
        copies = {original: _copy_with_name(original, undo) for original in originals}
        copies[rig].data, armature.pose_position = armature, "POSE"
        for original, copy in copies.items():
            _point_at_copies(original, copy, copies)
            scene.collection.objects.link(copy)
        undo.callback(setattr, context.window, "scene", context.window.scene)
        context.window.scene = scene
        scene.view_layers[0].objects.active = copies[rig]
        yield copies[rig]


def _copy_with_name(original: Object, undo: ExitStack) -> Object:
    name, copy = original.name, original.copy()
    if not (original.library or original.override_library):
        undo.callback(setattr, original, "name", name)
        original.name = uuid4().hex
    undo.callback(bpy.data.objects.remove, copy)
    copy.name = name if original.name != name or original.library else copy.name
    copy.hide_viewport = copy.hide_select = False
    if animation := copy.animation_data:
        animation.action, animation.action_influence, animation.action_blend_type = None, 1.0, "REPLACE"
        for track in list(animation.nla_tracks):
            animation.nla_tracks.remove(track)
    return copy


def _point_at_copies(original: Object, copy: Object, copies: dict[ID, Object]) -> None:
    copy.parent = copies.get(original.parent)
    if copy.parent is None:
        copy.matrix_world = original.matrix_world
    else:  # setting a parent resets these
        copy.parent_type, copy.parent_bone = original.parent_type, original.parent_bone
        copy.matrix_parent_inverse = original.matrix_parent_inverse
    bones = copy.pose.bones if copy.pose else ()
    constraints = [*copy.constraints, *(each for bone in bones for each in bone.constraints)]
    drivers = copy.animation_data.drivers if copy.animation_data else ()
    holders = [*copy.modifiers, *constraints, *(each for one in constraints for each in getattr(one, "targets", ()))]
    holders += [each for curve in drivers for variable in curve.driver.variables for each in variable.targets]
    for holder in holders:
        for name in ("object", "target", "pole_target", "id"):
            if isinstance(target := getattr(holder, name, None), Object) and target in copies:
                setattr(holder, name, copies[target])

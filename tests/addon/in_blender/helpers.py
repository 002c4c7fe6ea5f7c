"""The names that code sent to the `blender` fixture can use."""

import contextlib
import os
import random
import time

import bpy
import numpy as np
from bl_ext.user_default import rigmate as addon
from bl_ext.user_default.rigmate.controls.goals import Clip
from bl_ext.user_default.rigmate.controls.rig_graph import RigGraph
from bl_ext.user_default.rigmate.controls.solver import solve
from bl_ext.user_default.rigmate.errors import RigmateError
from bl_ext.user_default.rigmate.generate.job import GenerateJob
from bl_ext.user_default.rigmate.generate.options import Fingers, Options, RootMotion
from bl_ext.user_default.rigmate.generate.rig_snapshot import RigSnapshot
from bl_ext.user_default.rigmate.rig.actions import new_action
from bl_ext.user_default.rigmate.rig.channels import bone_curves
from bl_ext.user_default.rigmate.rig.selection import select_only
from bl_ext.user_default.rigmate.rig.skin import Skin
from bl_ext.user_default.rigmate.state import state
from bl_ext.user_default.rigmate.ui.connection import server_address
from bl_ext.user_default.rigmate.ui.rig import keep_inspection_current
from scripts.demo.bodies import HUMAN, QUADRUPED
from scripts.demo.characters import add_armature, add_skin

BODIES = {"human": HUMAN, "quadruped": QUADRUPED}
ROTATION_MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def start_afresh(address):
    bpy.ops.wm.read_homefile(use_empty=True)
    os.environ["RIGMATE_SERVER"] = address


def preferences():
    return bpy.context.preferences.addons[addon.__name__].preferences


def add_rig(body="human", skinned=False):
    rig = add_armature(BODIES[body])
    if skinned:
        add_skin(BODIES[body], rig)
    return rig


def add_mesh(vertex_count):
    mesh = bpy.data.meshes.new("Mesh")
    mesh.vertices.add(vertex_count)
    holder = bpy.data.objects.new("Mesh", mesh)
    bpy.context.scene.collection.objects.link(holder)
    return holder


@contextlib.contextmanager
def editing(rig):
    bpy.ops.object.mode_set(mode="EDIT")
    yield rig.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


def make_awkward(rig):
    """Every rotation mode, random roll, unusual inheritance, hostile names and a pose left behind."""
    dice = random.Random(0)
    with editing(rig) as bones:
        for number, bone in enumerate(bones):
            bone.roll = dice.uniform(-3, 3)
            bone.use_inherit_rotation = number % 5 != 3
            bone.use_local_location = number % 2 == 1
    for number, bone in enumerate(rig.pose.bones):
        bone.rotation_mode = ROTATION_MODES[number % len(ROTATION_MODES)]
        if bone.name not in ("hips", "ear.L", "ear.R"):  # where the rig stands, and a face's pose, are kept
            bone.location, bone.scale = (0.1, 0.2, 0.3), (1.5, 1, 0.5)
    rig.data.bones["spine"].name = 'the "spine" \\ 背骨"]'


def layer_over_nla(rig, influence):
    rig.keyframe_insert("location")
    rig.animation_data.nla_tracks.new().strips.new("Strip", 1, rig.animation_data.action)
    rig.animation_data.action_influence = influence


def generate(**arguments):
    """Call the operator as a script does; returns what the panel would then show, by level."""
    with contextlib.suppress(RuntimeError):  # how Blender hands a reported error to a script
        bpy.ops.rigmate.generate(**{"prompt": "walks forward", "seconds": 0.5, "seed": 0, **arguments})
    shown = {}
    for notice in state.notices:
        shown.setdefault(notice.level.value, []).append(notice.text)
    return shown


def begin(rig, seconds=0.5, seed=0, prompt="walks forward", root_motion="HIPS", fingers="AUTO"):
    """The first half of what the Generate button does. Without a window, Blender runs no modal operators."""
    options = Options(prompt, seconds, seed, RootMotion(root_motion), Fingers(fingers))
    return GenerateJob(bpy.context, rig, server_address(bpy.context), options)


def animate(rig, **options):
    """Both halves, keeping the request and the reply. `warnings` are the add-on's own."""
    take = begin(rig, **options)
    take.first_frame = bpy.context.scene.frame_current
    outcome = take.finish(bpy.context.scene)
    take.reply = take.job.reply.result()
    take.frames = range(take.first_frame, take.first_frame + len(take.reply.positions))
    take.warnings = [warning for warning in outcome.warnings if warning not in take.reply.warnings]
    take.roles = {
        joint.name: role
        for joint, role in zip(take.request.skeleton.joints, take.reply.understanding.roles, strict=True)
    }
    return take


def select(rig, *names):
    select_only(rig, names)


def inspected():
    """Run the Rig panel's timer to its end."""
    while keep_inspection_current() is not None:
        time.sleep(0.01)
    return state.inspection


def set_on_bones(rig, name, value):
    for bone in rig.pose.bones:
        if name in bone:
            bone[name] = value
    rig.update_tag()


def error_of(function, *arguments):
    try:
        function(*arguments)
    except RigmateError as error:
        return str(error)
    return None


def joints_sent(rig):
    generation = begin(rig, seconds=0.1)
    generation.job.cancel()
    return generation.request.to_json()["skeleton"]["joints"]


def curves_of(action):
    return action.layers[0].strips[0].channelbags[0].fcurves if bpy.app.version >= (4, 4) else action.fcurves


def keyed_values(rig, bone, attribute):
    """(frames, components)"""
    path = rig.pose.bones[bone].path_from_id(attribute)
    curves = [curve for curve in curves_of(rig.animation_data.action) if curve.data_path == path]
    first, last = map(int, rig.animation_data.action.frame_range)
    return np.array([[curve.evaluate(frame) for curve in curves] for frame in range(first, last + 1)])


def keyed_bones(rig):
    return {curve.group.name for curve in curves_of(rig.animation_data.action)}


def world_matrices(rig, frames, names=None):
    """(frames, bones, 4, 4), as Blender evaluates them."""
    bones, matrices = [rig.pose.bones[name] for name in names] if names else rig.pose.bones, []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        matrices.append(np.array(rig.matrix_world) @ np.array([bone.matrix for bone in bones]))
    return np.array(matrices)


def rest_matrices(rig):
    return np.array([np.array(rig.matrix_world) @ bone.bone.matrix_local for bone in rig.pose.bones])


def current_changes(rig):
    """The rig's present pose, as a clip of one frame."""
    bpy.context.view_layer.update()
    return np.array([[bone.matrix @ bone.bone.matrix_local.inverted()] for bone in rig.pose.bones])


def keying(rig, changes):
    """Key a rig without constraints, from each bone's change from rest as (bones, frames, 4, 4)."""
    reading = RigSnapshot.of(rig, Skin.of(rig))
    clip = Clip(changes, kept=set(), roots=set(), present=changes[:, 0])
    solution = solve(rig, bpy.context.scene, RigGraph(rig, reading.rest), reading.body, clip)
    curves = [
        curve
        for bone, bases in solution.bases.items()
        for curve in bone_curves(rig.pose.bones[bone], bases, solution.scales[bone], reading.rest.size)
    ]
    return new_action(rig, "Test", curves, first_frame=1)


def file_contents():
    """Whatever a generation could change."""
    return {
        "actions": {action.name: action.use_fake_user for action in bpy.data.actions},
        "armatures": bpy.data.armatures.keys(),
        "scenes": {scene.name: scene.frame_current for scene in bpy.data.scenes},
        "playing": {each.name: each.animation_data and repr(each.animation_data.action) for each in bpy.data.objects},
    }

"""Checking that the rig shows what was keyed. Constraints and drivers run after the action and can overrule it."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..arrays import angle_between, multiply
from .rest import RestPose
from .space import Poses

SAMPLED_FRAMES = 12
DISTANCE_TOLERANCE = 1e-3  # of the rig's size
ANGLE_TOLERANCE = np.radians(0.5)
NAMED_BONES = 5


def pose_warnings(rig: Object, scene: Scene, rest: RestPose, poses: Poses, first_frame: int) -> list[str]:
    distances, angles = np.zeros((2, len(rest.names)))
    with _scene_with_only(rig, like=scene) as stage:
        for frame in np.unique(np.linspace(0, len(poses) - 1, SAMPLED_FRAMES).round().astype(int)):
            stage.frame_set(first_frame + int(frame))
            bones = rig.evaluated_get(stage.view_layers[0].depsgraph).pose.bones
            heads = np.array([bones[name].head for name in rest.names])
            orientations = np.array([bones[name].matrix.to_quaternion() for name in rest.names])
            distances = np.maximum(distances, np.linalg.norm(heads - poses.heads[frame], axis=1) / rest.size)
            angles = np.maximum(angles, angle_between(orientations, multiply(poses.turns[frame], rest.orientations)))

    astray = [rest.names[j] for j in np.flatnonzero((distances > DISTANCE_TOLERANCE) | (angles > ANGLE_TOLERANCE))]
    if not astray:
        return []
    error = f"off by up to {np.degrees(angles.max()):.0f}° and {distances.max():.1%} of the rig's size"
    return [f"These bones do not show the generated pose: {_listed(astray)} ({error}). {_cause(rig, astray)}".strip()]


@contextmanager
def _scene_with_only(rig: Object, like: Scene) -> Iterator[Scene]:
    """Stepping through the animator's own scene would run its simulations and discard their unkeyed poses."""
    stage = bpy.data.scenes.new("Rigmate read-back")
    was_hidden = rig.hide_viewport
    try:
        stage.render.fps, stage.render.fps_base = like.render.fps, like.render.fps_base
        stage.collection.objects.link(rig)
        if was_hidden:
            rig.hide_viewport = False  # or it is not evaluated
        yield stage
    finally:
        if was_hidden:
            rig.hide_viewport = True
        bpy.data.scenes.remove(stage)


def _cause(rig: Object, astray: list[str]) -> str:
    if rig.data.pose_position == "REST":
        return "The armature is in Rest Position: switch it to Pose Position."
    animation, bones = rig.animation_data, [rig.pose.bones[name] for name in astray]
    driven_owners = {driver.data_path.rpartition(".")[0] for driver in animation.drivers}
    causes = []
    if constrained := [bone.name for bone in bones if any(constraint.enabled for constraint in bone.constraints)]:
        causes.append(f"Check the constraints on {_listed(constrained)}.")
    if driven := [bone.name for bone in bones if bone.path_from_id() in driven_owners]:
        causes.append(f"Check the drivers on {_listed(driven)}.")
    if animation.action_influence < 1 or animation.action_blend_type != "REPLACE":
        causes.append("Check the action's blending and influence in the NLA editor.")
    return " ".join(causes)


def _listed(names: list[str]) -> str:
    shown = ", ".join(names[:NAMED_BONES])
    return f"{shown} and {len(names) - NAMED_BONES} more" if len(names) > NAMED_BONES else shown

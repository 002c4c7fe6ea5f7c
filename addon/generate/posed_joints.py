"""The joints that the animator has posed. A loose chain among them keeps that pose, and gets no overlap."""

import numpy as np
from bpy.types import Object

from ..arrays import angle_between, length, rotation_of
from ..controls.body import Body
from ..curves.data_paths import bone_named_in
from ..rig.actions import active_curves
from ..rig.rest import RestPose, read_matrices

POSED_TURN = np.radians(3)
POSED_SLIDE = 0.01  # of the rig's size
POSED_SCALE = 0.01


def find_posed_joints(rig: Object, rest: RestPose, body: Body) -> set[int]:
    """Those with a control that is away from rest, unless a take of Rigmate's is playing on it."""
    bases = read_matrices(rig.pose.bones, "matrix_basis")
    is_moved = angle_between(rotation_of(bases), np.eye(3)) > POSED_TURN
    is_moved |= length(bases[:, :3, 3]) > POSED_SLIDE * rest.size
    is_moved |= np.abs(np.linalg.norm(bases[:, :3, :3], axis=1) - 1).max(axis=1) > POSED_SCALE
    playing, keyed = set(), set()
    for curve in active_curves(rig) if is_moved.any() else ():
        if len(keys := curve.keyframe_points):
            name = bone_named_in(curve.data_path)
            if "GENERATED" not in (keys[0].type, keys[-1].type):
                keyed.add(name)
            elif len(keys) > 1:  # a single key only holds the animator's pose
                playing.add(name)
    posed = (bone for bone in np.flatnonzero(is_moved).tolist() if rest.names[bone] not in playing - keyed)
    return {joint for joint in map(body.joint_of, posed) if joint is not None}

"""What Blender shows against what the server sent, worked out without the add-on's own arithmetic."""

import numpy as np
from helpers import world_matrices
from mathutils import Matrix, Quaternion

Y_UP = np.array(Matrix.Rotation(-np.pi / 2, 4, "X"))


def misses(rig, take, placed=None, start=None):
    """The worst errors on all joints but the face: of heads and tails in % of the size, and of rotation in degrees.

    `placed` is the object's matrix when the request was made, and `start` moves the reply, in Blender's world.
    """
    joints, reply = take.request.skeleton.joints, take.reply
    rows = [row for row, joint in enumerate(joints) if take.roles[joint.name] not in ("face", "root", "excluded")]
    names = [joints[row].name for row in rows]
    placed = Y_UP @ np.array(rig.matrix_world if placed is None else placed)
    rest = placed @ np.array([rig.data.bones[name].matrix_local for name in names])
    back = Y_UP @ np.linalg.inv(np.eye(4) if start is None else start)
    shown = back @ world_matrices(rig, take.frames, names)

    turns = np.array([[Quaternion(each).to_matrix() for each in frame] for frame in reply.rotations[:, rows]])
    assert np.abs(turns - np.eye(3)).max() > 0.05, "a rig that stays at rest would prove nothing"
    ends = np.array([[joints[row].position, joints[row].tip] for row in rows])
    wanted = reply.positions[:, rows, None] + np.einsum("fjab,jeb->fjea", turns, ends - ends[:, :1])
    changes = shown @ np.linalg.inv(rest)
    reached = np.einsum("fjab,jeb->fjea", changes[..., :3, :3], ends) + changes[..., None, :3, 3]
    size = np.ptp(ends.reshape(-1, 3), axis=0).max()
    axes, wanted_axes = (
        each / np.linalg.norm(each, axis=-2, keepdims=True) for each in (shown[..., :3, :3], turns @ rest[:, :3, :3])
    )
    chords = np.linalg.norm(axes - wanted_axes, axis=-2)  # all three axes, so twist counts
    return {
        "percent": 100 * np.linalg.norm(reached - wanted, axis=-1).max() / size,
        "degrees": np.degrees(2 * np.arcsin(min(chords.max() / 2, 1))),
    }


def deforming_heads(rig, frames):
    return world_matrices(rig, frames, [bone.name for bone in rig.data.bones if bone.use_deform])[..., :3, 3]


def heads(rig, frames, name):
    return world_matrices(rig, frames, [name])[:, 0, :3, 3]


def bend(rig, name, frame):
    """Degrees by which a bone is turned against its parent."""
    bone = rig.data.bones[name]
    child, parent = map(Matrix, world_matrices(rig, [frame], [name, bone.parent.name])[0])
    turn = (bone.parent.matrix_local.inverted() @ bone.matrix_local).inverted() @ parent.inverted() @ child
    return np.degrees(2 * np.arccos(min(abs(turn.to_quaternion().w), 1)))

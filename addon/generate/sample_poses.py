"""A few of a rig's own poses. They show the server how it stands, where its floor is and which way is up.

They are worked out from the curves, without constraints: playing them would change the file each time that the panel
reads a rig. That is exact for imported rigs, and a control rig has a rest pose that needs no help.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from bpy.types import Action, FCurve, Object, PoseBone
from mathutils import Euler, Matrix, Quaternion

from ..arrays import Floats, inverse_rotation, length, rotation_of, to_quaternions, transform, unit
from ..client.messages.skeleton import Poses
from ..controls.body import Body
from ..controls.graph import topological_order
from ..curves.data_paths import bone_named_in, bone_path
from ..rig.actions import owner_with, played_actions
from ..rig.bind_pose import read_bind_pose
from ..rig.channels import rotation_attribute
from ..rig.rest import RestPose, read_matrices
from ..rig.space import Placement

MOST_POSES, MOST_ACTIONS = 12, 6
TAKE_POSES = 2  # so few that the server draws no floor or up axis from them
FITTING = 0.8  # of the bones that an action animates; where fewer are joints, it poses controls
ON_THE_LINE, STRAIGHT_SHARE = np.cos(np.radians(15)), 0.7
FARTHEST = 1e9

Curves = dict[tuple[str, int], FCurve]


def own_actions(rig: Object, made_by_rigmate: bool = False) -> list[tuple[Action, int]]:
    """With their slots' handles: those that the rig plays or lists. A reading must not follow Rigmate's own takes."""
    listed = [(entry.action, entry.slot_handle) for entry in getattr(rig, "rigmate_takes", ()) if entry.action]
    found = dict.fromkeys([*played_actions(rig), *listed])
    chosen = [(action, slot) for action, slot in found if ("rigmate" in action) == made_by_rigmate]
    # From the top track down, which is the order of an imported glTF file's clips.
    tracks = rig.animation_data.nla_tracks if rig.animation_data else ()
    heights = {strip.action: number for number, track in enumerate(tracks) for strip in track.strips}
    return sorted(chosen, key=lambda each: (-heights.get(each[0], len(tracks)), each[0].name, each[1]))


def sample_poses(rig: Object, rest: RestPose, body: Body, placement: Placement) -> Poses | None:
    """From its actions; or else, if the rest pose may be no pose, the present one."""
    poses = list(_play(rig, rest, body, own_actions(rig), MOST_POSES))
    if not poses and _may_be_no_pose(body):
        takes = own_actions(rig, made_by_rigmate=True)  # one of them may have left the rig sitting
        poses = [*_play(rig, rest, body, takes, TAKE_POSES), read_matrices(rig.pose.bones, "matrix")]
        poses = [pose for pose in poses if not np.allclose(rotation_of(pose), rotation_of(rest.matrices), atol=1e-3)]
    return _to_poses(np.reshape(poses, (-1, len(rest.names), 4, 4)), rest, body, placement)


def find_bind_pose(rig: Object, rest: RestPose, body: Body, placement: Placement) -> Poses | None:
    changes = read_bind_pose(rig, rest)
    poses = None if changes is None else _to_poses((changes @ rest.matrices)[None], rest, body, placement)
    return poses and poses[0]


def _to_poses(poses: Floats, rest: RestPose, body: Body, placement: Placement) -> Poses | None:
    matrices = placement.to_server @ poses[:, body.bones]
    matrices = matrices[(np.abs(matrices) < FARTHEST).all(axis=(1, 2, 3))]
    if not len(matrices):
        return None
    turns = rotation_of(matrices) @ inverse_rotation(rotation_of(placement.to_server @ rest.matrices[body.bones]))
    return Poses(to_quaternions(turns), transform(matrices @ rest.inverses[body.bones], body.pivots))


def _may_be_no_pose(body: Body) -> bool:
    """Do its chains all lie along one line? The server decides."""
    counts = Counter(body.parents)
    links = [(joint, up) for joint, up in enumerate(body.parents) if up is not None and counts[up] == 1]
    bones = np.reshape([body.pivots[joint] - body.pivots[up] for joint, up in links], (-1, 3))
    line = np.linalg.eigh(unit(bones).T @ bones)[1][:, -1]
    return bool(length(bones[np.abs(unit(bones) @ line) > ON_THE_LINE]).sum() >= STRAIGHT_SHARE * length(bones).sum())


def _play(rig: Object, rest: RestPose, body: Body, actions: list[tuple[Action, int]], most: int) -> Iterator[Floats]:
    """Each pose as (B, 4, 4), in armature space. Of each action, the first frame comes first."""
    joints = {rest.names[bone] for bone in body.bones}
    chosen = np.unique(np.linspace(0, len(actions) - 1, min(len(actions), most, MOST_ACTIONS)).astype(int))
    for action, slot in (actions[number] for number in chosen):
        owner = owner_with(action, slot)
        curves = {
            (curve.data_path, curve.array_index): curve
            for curve in (owner.fcurves if owner else ())
            if len(curve.keyframe_points) and not curve.mute
        }
        names = {bone_named_in(path) for path, _ in curves} - {""}
        if names and len(names & joints) >= FITTING * len(names):
            first, last = action.frame_range
            # One pose, given many times, would pass for a clip that stays like that.
            count = min(most // len(chosen), int(last - first) + 1)
            for frame in np.linspace(first, last, count, endpoint=False).tolist():
                yield _pose_at(rig, rest, curves, frame)


def _pose_at(rig: Object, rest: RestPose, curves: Curves, frame: float) -> Floats:
    bones = list(rig.pose.bones)
    matrices: dict[int, Matrix] = {}
    for number in topological_order(range(len(bones)), lambda each: [p for p in [rest.parents[each]] if p is not None]):
        bone, parent, above = bones[number].bone, rest.parents[number], {}
        if parent is not None:
            above = {"parent_matrix": matrices[parent], "parent_matrix_local": bone.parent.matrix_local}
        basis = _basis_at(bones[number], curves, frame)
        if rest.connected[number]:
            basis.translation = 0, 0, 0
        matrices[number] = bone.convert_local_to_pose(basis, bone.matrix_local, **above)
    return np.array([matrices[number] for number in range(len(bones))], dtype=float)


def _basis_at(bone: PoseBone, curves: Curves, frame: float) -> Matrix:
    """A channel without a curve is at rest."""

    def read(name: str, *at_rest: float) -> list[float]:
        found = (curves.get((f"{bone_path(bone.name)}.{name}", index)) for index in range(len(at_rest)))
        return [curve.evaluate(frame) if curve else value for curve, value in zip(found, at_rest, strict=True)]

    match name := rotation_attribute(bone):
        case "rotation_euler":
            rotation = Euler(read(name, 0, 0, 0), bone.rotation_mode)
        case "rotation_quaternion":
            rotation = Quaternion(read(name, 1, 0, 0, 0)).normalized()
        case _:
            angle, *axis = read(name, 0, 0, 1, 0)
            rotation = Quaternion(axis, angle)
    return Matrix.LocRotScale(read("location", 0, 0, 0), rotation, read("scale", 1, 1, 1))

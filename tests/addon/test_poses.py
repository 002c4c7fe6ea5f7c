"""What Blender evaluates is what the server sent."""

import time

import httpx
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

TOLERANCE = 1e-4
Y_UP = Rotation.from_euler("x", -90, degrees=True).as_matrix()

SETUPS = {
    "plain": "rig = add_rig('human', skinned=True)",
    "centimetres": """
        from mathutils import Matrix
        rig = add_rig('human')
        make_awkward(rig)
        rig.data.transform(Matrix.Scale(100, 4) @ Matrix.Rotation(-np.pi / 2, 4, 'X'))
        rig.scale, rig.rotation_euler = (0.01,) * 3, (np.pi / 2, 0, 0)
    """,
    "parented giant": """
        rig = add_rig('quadruped')
        make_awkward(rig)
        rig.parent = add_mesh(0)
        rig.parent.location, rig.parent.rotation_euler, rig.parent.scale = (30, -20, 5), (0, 0, 2), (50,) * 3
        rig.location, rig.rotation_euler, rig.scale = (1, 2, 0), (0.05, 0.1, 0.7), (2,) * 3
    """,
    "mirrored": """
        rig = add_rig('quadruped', skinned=True)
        rig.scale.x = -1
    """,
    "connected hips": """
        rig = add_rig('human')
        with editing(rig) as bones:
            root = bones.new('root')
            root.tail = bones['hips'].head
            bones['hips'].parent, bones['hips'].use_connect = root, True
    """,
}


@pytest.fixture
def motion_for(relay_url):
    """The server's own JSON. The relay has it at once if the add-on has sent a request with the same meaning."""

    def ask(request):
        with httpx.Client(base_url=relay_url, timeout=120, trust_env=False) as client:
            job = client.post("/v1/jobs", json=request).json()
            while job["state"] in ("queued", "running"):
                time.sleep(0.03)
                job = client.get(f"/v1/jobs/{job['id']}").json()
        return job["result"]["motion"]

    return ask


@pytest.mark.parametrize("fps", [24, 30])
@pytest.mark.parametrize("setup", SETUPS)
def test_evaluated_poses_match_the_reply(blender, motion_for, setup, fps, capsys):
    blender(SETUPS[setup])
    blender("bpy.context.scene.render.fps = fps; bpy.context.scene.frame_set(7)", fps=fps)
    joints = blender("joints_sent(rig)")
    blender("assert bpy.ops.rigmate.generate(prompt='walks forward', seconds=1, seed=5) == {'FINISHED'}")
    posed = np.array(blender("world_matrices(rig, range(7, 7 + fps + 1))"))
    rest = np.array(blender("rest_matrices(rig)"))

    request = {"skeleton": {"joints": joints}, "prompt": "walks forward", "seconds": 1, "fps": fps, "seed": 5}
    motion = motion_for(request)
    wanted_turns = Rotation.from_quat(np.reshape(motion["rotations"], (-1, 4)))
    assert wanted_turns.magnitude().max() > 0.05, "a rig that stays at rest would prove nothing"

    size = np.ptp(rest[:, :3, 3], axis=0).max()
    position_error = np.linalg.norm(posed[..., :3, 3] @ Y_UP.T - motion["positions"], axis=-1).max() / size
    turns = Y_UP @ posed[..., :3, :3] @ np.linalg.inv(rest[:, :3, :3]) @ Y_UP.T
    # For a small error this is its angle in radians, and unlike an angle it also catches stray scale.
    rotation_error = np.linalg.norm(turns.reshape(-1, 3, 3) - wanted_turns.as_matrix(), ord=2, axis=(1, 2)).max()
    with capsys.disabled():
        print(
            f"\n  {setup}, {fps} fps: worst error {position_error:.1e} of the size, {rotation_error:.1e} rad ", end=""
        )
    assert position_error < TOLERANCE
    assert rotation_error < TOLERANCE


def test_any_pose_survives_keying_even_with_sliding_bones(blender):
    wanted, keyed = blender("""
        rig = add_rig()
        make_awkward(rig)
        dice = np.random.default_rng(0)
        for bone in rig.pose.bones:
            bone.location, bone.rotation_euler = dice.normal(size=(2, 3))
            bone.rotation_quaternion, bone.rotation_axis_angle = dice.normal(size=(2, 4))
            bone.scale = 1, 1, 1
        wanted, changes = world_matrices(rig, [1]), current_changes(rig)
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
        with keying(rig, changes):
            keyed = world_matrices(rig, [1])
        wanted, keyed
    """)
    np.testing.assert_allclose(keyed, wanted, atol=TOLERANCE)


@pytest.mark.parametrize(
    ("mode", "attribute"),
    [("QUATERNION", "rotation_quaternion"), ("AXIS_ANGLE", "rotation_axis_angle")]
    + [(order, "rotation_euler") for order in ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")],
)
def test_curves_do_not_jump_over_two_full_turns(blender, mode, attribute):
    angles = np.radians(np.arange(-60, 721, 6))  # through rest, where an axis is undefined
    turns = np.tile(np.eye(4), (len(angles), 1, 1))
    turns[:, :3, :3] = Rotation.from_rotvec(angles[:, None] * [0, 0, 1]).as_matrix()
    values = blender(
        """
        rig = add_rig()
        rig.pose.bones['hips'].rotation_mode = mode
        with keying(rig, np.array([turns] * len(rig.pose.bones))):
            values = keyed_values(rig, 'hips', attribute)
        values
        """,
        mode=mode,
        attribute=attribute,
        turns=turns.tolist(),
    )
    assert np.radians(2.9) < np.abs(np.diff(values, axis=0)).max() < np.radians(6.1)

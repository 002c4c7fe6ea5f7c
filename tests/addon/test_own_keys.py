"""Whatever the animator has keyed or locked outlasts later runs, and Clear."""

import pytest

UNCHANGED = 1e-5  # of the rig's size
WITH_EYE_TARGET = """
    rig = add_rooted_rig()
    with editing(rig) as bones:
        z = bones['head'].head.z + 0.1
        add_bone(bones, 'eye.L', (0.03, -0.08, z), (0.03, -0.11, z), 'head')
        add_bone(bones, 'look', (0, -1, z), (0, -1.1, z), 'root', deform=False)
    track = rig.pose.bones['eye.L'].constraints.new('DAMPED_TRACK')
    track.target, track.subtarget = rig, 'look'
    block(rig, [1, 11])
    look = rig.pose.bones['look']
    for frame in frames:
        look.location.x = frame / 100
        look.keyframe_insert('location', frame=frame)
    bpy.context.scene.frame_set(11)
    keys = [key for key in own_keys(rig) if 'look' in key[0]]
"""
FROM_POSE = "'generate', prompt='walks forward', start='POSE', seconds=0.5"


@pytest.mark.parametrize(
    ("frames", "call"),
    [
        ([1], FROM_POSE),
        ([1, 23], FROM_POSE),
        ([1, 60, 90], FROM_POSE),
        ([1, 60, 90], "'edit', frame_start=5, frame_end=20"),
    ],
)
def test_an_eye_target_travels_along_unless_it_has_later_keys(blender, frames, call):
    blender(WITH_EYE_TARGET, frames=frames)
    assert blender(f"succeed({call}); set(keys) <= set(own_keys(rig))")
    assert blender("len(curve_of(rig, 'look', 'location', 1).keyframe_points) > len(frames)") == (frames == [1])


@pytest.mark.parametrize("frame", [15, 23, 60])
def test_whatever_is_solved_no_key_of_the_animators_makes_way(blender, frame):
    blender(WITH_EYE_TARGET, frames=[1, frame])
    blender(f"""
        from unittest import mock
        every_bone = set(range(len(rig.pose.bones)))
        with mock.patch.object(addon.revisions.filling.Filling, '_movable_strays', return_value=every_bone):
            (warning,) = run({FROM_POSE}).warnings
    """)
    assert blender("warning").startswith("look kept")
    assert blender("set(keys) <= set(own_keys(rig))")

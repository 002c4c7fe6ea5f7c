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
        with mock.patch.object(addon.edit.apply.GapFiller, '_movable_detached', return_value=every_bone):
            (warning,) = run({FROM_POSE}).warnings
    """)
    assert blender("warning").startswith("look kept")
    assert blender("set(keys) <= set(own_keys(rig))")


INBETWEENED = "rig = block(add_rig(), [1, 21]); select_keys(rig, 1, 21); succeed('inbetween')"
POSE = "bpy.context.scene.frame_set(10); hips = rig.pose.bones['hips']; hips.location.x = 0.125"
KEY_OVER = f"{POSE}; hips.keyframe_insert('location')"
POSED = pytest.approx([0, 10, 0.125], abs=1e-7)  # Blender replaces a value by adding the difference, in float32
RERUN = "select_keys(rig, 1, 21); result = run('inbetween', seed=1); assert not result.error"
CLEAR = "bpy.ops.rigmate.clear_inbetweens()"
OWN_ON_10 = "[key[1:] for key in own_keys(rig) if key[2] == 10]"


@pytest.mark.parametrize(
    ("setup", "then"),
    [
        (INBETWEENED, RERUN),
        (INBETWEENED, CLEAR),
        (f"{INBETWEENED}; succeed('inbetween', reduce_keys=True)", f"{RERUN}; {CLEAR}"),
        ("rig = add_rig(); generate(seconds=1)", RERUN),
        ("rig = add_rig(); generate(seconds=1); succeed('edit', seed=2)", RERUN),
        (
            f"rig = add_rig(); succeed({FROM_POSE})",
            f"bpy.context.scene.frame_set(4); assert not run({FROM_POSE}).error",
        ),
    ],
)
def test_a_pose_keyed_over_a_generated_one_counts_as_promoted(blender, setup, then, tmp_path):
    blender(f"{setup}; {KEY_OVER}")
    # Blender keys over a key by adding the difference, which can miss the pose by its last bit.
    meant = blender("[(index, 10, curve_of(rig, 'hips', 'location', index).evaluate(10)) for index in range(3)]")
    assert meant[0][2] == pytest.approx(0.125)
    blender("bpy.ops.wm.save_as_mainfile(filepath=path)", path=str(tmp_path / "a.blend"))
    blender(f"bpy.ops.wm.open_mainfile(filepath=path); rig = bpy.data.objects['Human']; {then}")
    assert blender(OWN_ON_10) == meant


def test_a_value_from_another_frame_is_a_change_but_retiming_is_none(blender):
    blender("""
        rig = add_rig()
        generate(seconds=1)
        for key in all_keys(rig): key.co_ui.x -= 2
        select_keys(rig, 1, 21)
        succeed('inbetween')
    """)
    assert blender("own_keys(rig)") == []
    blender(f"points = curve_of(rig, 'hips', 'location', 2).keyframe_points; points[11].co.y = points[4].co.y; {RERUN}")
    assert blender("{key[2] for key in own_keys(rig)}") == [10]


def test_a_change_on_a_locked_curve_is_held_and_not_forgotten(blender):
    blender(f"{INBETWEENED}; {KEY_OVER}; curve = curve_of(rig, 'hips', 'location'); curve.lock = True; {RERUN}")
    assert blender("key_frames(result)") == [0, 9, 20]
    assert POSED in blender(f"curve.lock = False; {CLEAR}; {OWN_ON_10}")


def test_from_pose_keys_the_pose_as_the_animators(blender):
    blender(f"{INBETWEENED}; {POSE}; succeed('generate', prompt='waves', start='POSE', seconds=0.25)")
    assert POSED in blender(f"{RERUN}; {OWN_ON_10}")


@pytest.mark.parametrize(
    "damage", ["del action[name]", "action[name] = 3", "action[name]['slots']['0'][0]['counts'] = [1]"]
)
def test_without_a_record_of_what_was_generated_no_key_is_removed(blender, damage):
    blender(f"{INBETWEENED}; action, name = rig.animation_data.action, 'rigmate_generated'; {damage}")
    blender("points = lambda: [key.co[:] for key in all_keys(rig)]; before = points(); select_keys(rig, 1, 21)")
    assert "no gap to fill" in blender("run('inbetween', seed=1).error")
    assert blender(f"{CLEAR}; points() == before")
    assert "keys of yours stay" in blender("state.notices[0].text")


@pytest.mark.parametrize(
    ("call", "last"),
    [
        ("'generate', prompt='waves', start='POSE', seconds=0.25", 16),
        (FROM_POSE, 22),
        ("'edit', prompt='waves', frame_start=10, frame_end=16", 16),
    ],
)
def test_clear_takes_what_is_left_of_a_gap_around_later_motion(blender, call, last):
    blender(f"{INBETWEENED}; bpy.context.scene.frame_set(10); succeed({call})")
    blender(f"frames = [1, *range(10, last + 1), 21]; before = shown(rig, frames); {CLEAR}", last=last)
    assert blender("sorted({key.co.x for key in all_keys(rig)})") == sorted({1, *range(10, last + 1), 21})
    assert blender("distance(shown(rig, frames), before)") < UNCHANGED


@pytest.mark.parametrize("holder", ["curve", "curve.group"])
def test_clear_leaves_locked_curves_for_later(blender, holder):
    blender("rig = block(add_rig(), [1, 21]); original = snapshot(rig); succeed('inbetween')")
    blender(f"curve = curve_of(rig, 'hips', 'location', 2); {holder}.lock = True; before = read_keys(curve); {CLEAR}")
    ((level, text),) = blender("[(each.level.value, each.text) for each in state.notices]")
    assert level == "WARNING" and "locked curves of hips kept" in text
    assert blender("np.array_equal(read_keys(curve), before) and len(before) == 21")
    assert blender("len(curve_of(rig, 'spine', 'rotation_quaternion').keyframe_points)") == 2
    assert blender(f"{holder}.lock = False; {CLEAR}; snapshot(rig) == original")

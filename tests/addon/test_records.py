"""Rigmate removes only keys that it can prove it wrote, and whatever it replaces can be had back."""

import pytest

BLOCKED = "rig = add_metarig(); block(rig, [1, 8, 38, 46], rig.pose.bones.keys(), travel='spine')"
PARTLY_BLOCKED = "rig = block(block(add_rig(), [1, 46]), [8, 38], ['head'], None)"
FILL = "select_keys(rig, *ends); assert not run('inbetween', seed=seed).error"
CLEAR = "bpy.ops.rigmate.clear_inbetweens()"
KEYS_ON_22 = "[key[1:] for key in own_keys(rig) if key[2] == 22]"


def fill(blender, ends=(8, 38), seed=0):
    blender(FILL, ends=ends, seed=seed)


@pytest.mark.parametrize(
    "renaming",
    [
        "bones['forearm.L'].name = 'other'",
        "bones['forearm.R'].name = 'spare'; bones['forearm.L'].name = 'other'; bones['spare'].name = 'forearm.L'",
    ],
)
def test_a_key_on_a_renamed_bone_stays_and_the_rest_is_cleared(blender, renaming):
    blender(BLOCKED)
    fill(blender)
    blender(f"bones = rig.data.bones; {renaming}; key_rotation(rig.pose.bones['other'], (1, 0, 0), 22)")
    meant = blender("[(n, 22, curve_of(rig, 'other', 'rotation_quaternion', n).evaluate(22)) for n in range(4)]")
    fill(blender, seed=1)
    assert blender(KEYS_ON_22) == meant
    assert blender(f"{CLEAR}; generated_frames(rig), {KEYS_ON_22}") == [[], meant]


def test_motion_that_a_rerun_replaces_is_listed_as_an_earlier_take(blender):
    blender(f"{BLOCKED}; rig.animation_data.action.name = 'Blocking'; original = shapes(rig)")
    fill(blender)
    assert blender("len(bpy.data.actions), takes_listed(rig)") == [1, []]
    blender("bpy.context.scene.frame_set(22); rig.pose.bones['forearm.L'].keyframe_insert('rotation_quaternion')")
    blender("first = shapes(rig)")
    fill(blender, seed=1)
    assert blender("are_alike(shapes(rig), first), takes_listed(rig)") == [False, ["Blocking*", "Blocking (earlier)"]]
    assert blender("bpy.ops.rigmate.flip_take(); are_alike(shapes(rig), first)")
    assert blender(f"{CLEAR}; are_alike(shapes(rig), original)")


def test_what_clear_removes_is_listed_too_and_what_it_leaves_is_told(blender):
    blender(BLOCKED)
    fill(blender)
    blender(f"retime(rig, 50, -1); mirrored = shapes(rig); {CLEAR}")
    assert "keys of yours stay" in blender("state.notices[0].text")
    assert blender("bpy.ops.rigmate.flip_take(); are_alike(shapes(rig), mirrored)")


def test_records_follow_their_slot(blender):
    if not blender("addon.rig.actions.HAS_SLOTS"):
        pytest.skip("actions have slots from Blender 4.4")
    blender("first = rig = add_rig(); generate(seconds=1); action = rig.animation_data.action")
    fill(blender, ends=(5, 20))
    blender("""
        rig = add_rig()
        rig.animation_data_create().action = action
        rig.animation_data.action_slot = action.slots.new('OBJECT', 'Second')
        original = shapes(block(rig, [1, 11]))
    """)
    fill(blender, ends=(1, 11))
    assert blender(f"action.slots.remove(action.slots[0]); {CLEAR}; are_alike(shapes(rig), original)")


@pytest.mark.parametrize(("frame", "pose"), [(11, "rig.pose.bones['hips'].location.x = 0.2"), (1, "pass")])
def test_what_from_pose_replaces_can_be_had_back(blender, frame, pose):
    blender(f"rig = block(add_rig(), [1, 11]); original = shapes(rig); bpy.context.scene.frame_set({frame})")
    blender(f"{pose}; succeed('generate', prompt='waves', start='POSE', seconds=SHORT)")
    blender("bpy.ops.rigmate.keep_take(); bpy.ops.rigmate.flip_take()")
    assert blender("are_alike(shapes(rig), original)")


@pytest.mark.parametrize(("options", "change"), [("", "pass"), ("tolerance=0.01", "pass"), ("", "retime(rig, 7, 2)")])
def test_clear_makes_a_take_whole_again(blender, options, change, tmp_path):
    blender(f"rig = add_metarig(); generate(seconds=2, {options}); take = rig.animation_data.action.copy()")
    blender("take.name, take.use_fake_user = 'Take', True; ends = generated_frames(rig)[9], generated_frames(rig)[-9]")
    blender(FILL, seed=1)
    blender(f"ends = generated_frames(rig)[4], generated_frames(rig)[20]; {FILL}", seed=2)
    blender(f"rig = reopened(rig, folder); {change}; {CLEAR}; cleared = shapes(rig)", folder=str(tmp_path))
    blender(f"addon.rig.actions.play(rig, bpy.data.actions['Take'], addon.rig.actions.own_action(rig)[1]); {change}")
    assert blender("are_alike(shapes(rig), cleared)")


@pytest.mark.parametrize(
    ("blocking", "change"),
    [
        (BLOCKED, "retime(rig, 10)"),
        (PARTLY_BLOCKED, "retime(rig, 30)"),
        (PARTLY_BLOCKED, "retime(rig, -3.5, 2)"),
        pytest.param(BLOCKED, "retime(rig, 30)", marks=pytest.mark.slow),
        pytest.param(BLOCKED, "retime(rig, -3.5, 2)", marks=pytest.mark.slow),
    ],
)
def test_clear_leaves_only_the_blocking_after_retiming(blender, blocking, change):
    blender(f"{blocking}; {change}; meant = shapes(rig); bpy.ops.wm.read_homefile(use_empty=True); {blocking}")
    fill(blender)
    assert blender(f"{change}; {CLEAR}; are_alike(shapes(rig), meant)")


def test_clear_follows_keys_that_were_moved_on_one_bone_or_in_part(blender):
    blender(BLOCKED)
    fill(blender)
    blender("""
        for curve in active_curves(rig):
            for key in curve.keyframe_points:
                key.co.x += 30 if curve.group.name == 'thigh.L' else 4 * (key.co.x > 20)
            curve.update()
    """)
    assert blender(f"{CLEAR}; generated_frames(rig), {{key.handle_left_type for key in all_keys(rig)}}") == [
        [],
        ["AUTO_CLAMPED"],
    ]


def test_generated_keys_of_another_tool_stay_as_they_are(blender):
    blender(f"""
        {BLOCKED}
        block(rig, [15, 16, 30], ['forearm.L', 'thigh.R'], travel=None)
        for key in all_keys(rig):
            key.type = 'GENERATED' if key.co.x in (15, 16, 30, 38) else key.type
        original, poses = shapes(rig), shown(rig, [15, 16, 30])
    """)
    for seed in (0, 1):
        fill(blender, seed=seed)
        assert blender("distance(shown(rig, [15, 16, 30]), poses)") < 1e-5
    assert blender(f"{CLEAR}; are_alike(shapes(rig), original)")


@pytest.mark.parametrize(
    ("change", "frames"),
    [
        ("key.interpolation = 'CONSTANT'", [22]),
        ("key.handle_right_type = 'FREE'; key.handle_right.y += 0.1", [22]),
        ("restyle(rig, interpolation='CONSTANT')", []),
        ("restyle(rig, handle_left_type='FREE', handle_right_type='FREE')", []),
        (
            "for key in all_keys(rig): key.interpolation = 'CONSTANT' if 9 < key.co.x < 30 else key.interpolation",
            [*range(10, 30)],
        ),
    ],
)
def test_reshaping_a_key_makes_it_the_animators_but_a_stepped_preview_does_not(blender, change, frames):
    blender(BLOCKED)
    fill(blender)
    blender(f"key = next(each for each in all_keys(rig) if each.co.x == 22)\n{change}\n{CLEAR}")
    assert blender("sorted({key.co.x for key in all_keys(rig)} - {1, 8, 38, 46})") == frames


def test_a_modifier_on_a_curve_that_inbetweening_added_outlasts_clear(blender):
    blender("rig = block(add_rig(), [8, 38])")
    fill(blender)
    blender(f"curve_of(rig, 'head', 'rotation_quaternion', 1).modifiers.new('NOISE'); {CLEAR}")
    assert blender("len(curve_of(rig, 'head', 'rotation_quaternion', 1).modifiers)") == 1


def test_prompts_follow_their_frames_when_an_action_is_retimed(blender):
    blender("""
        rig = add_rig()
        generate(seconds=0.5)
        succeed('generate', prompt='jumps', start='END', seconds=0.5)
        retime(rig, 100)
    """)
    assert blender("request_of('edit', frame_start=102, frame_end=112).prompt") == "walks forward"
    blender("select_keys(rig, 102, 106); succeed('inbetween')")
    assert blender("request_of('edit', frame_start=114, frame_end=124).prompt") == "jumps"
    assert blender("request_of('edit', frame_start=102, frame_end=112).prompt") == "walks forward"

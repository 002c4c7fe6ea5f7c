"""In-betweening fills the gaps, and leaves everything else as the animator made it."""

import pytest

UNCHANGED = 1e-5  # of the rig's size
FOUR_POSES = "rig = block(add_rig(), [1, 11, 21, 31])"
# Each makes `rig`, with keys on frames 11 and 21 among others. It may set other `ends`, and `held` frames.
BLOCKINGS = {
    "automatic handles": FOUR_POSES,
    "stepped": f"{FOUR_POSES}; restyle(rig, interpolation='CONSTANT')",
    "unselected keys between": "rig = block(add_rig(), [1, 11, 13, 14, 21]); held = [13, 13.5, 14]",
    "subframes": "rig = block(add_rig(), [1, 10.5, 15.25, 21.8, 31]); ends, held = (10.5, 21.8), [15.25]",
    "a few bones on each pose": """
        rig = block(add_rig(), [-5, 5, 27, 40], POSED[:4])
        block(rig, [11, 21], POSED[4:6], travel=None)
        block(rig, [16, 33], POSED[6:], travel=None)
        held = [16]
        """,
    "linear extrapolation": """
        rig = block(add_rig(), [16, 18], POSED[:3])
        block(rig, [2, 17], POSED[3:5], travel=None)
        restyle(rig, interpolation='LINEAR')
        block(rig, [11, 21], POSED[5:], travel=None)
        for curve in active_curves(rig): curve.extrapolation = 'LINEAR'
        held = [16, 17, 18]
        """,
    "every rotation mode": """
        rig = add_rig()
        for number, bone in enumerate(rig.pose.bones): bone.rotation_mode = ROTATION_MODES[number % 8]
        block(rig, [1, 11, 21, 31])
        """,
    "travel on a scaled object": "rig = add_rig(); rig.scale = [0.01] * 3; block(rig, [1, 11, 21, 31], travel='')",
    "stepped travel on the object": """
        rig = block(add_rig(), [1, 11, 21, 31], travel='')
        restyle(rig, interpolation='CONSTANT')
        """,
    "travel on a scaled root": """
        rig = add_rooted_rig()
        rig.pose.bones['root'].scale = 2, 2, 2
        block(rig, [1, 11, 21, 31], travel='root')
        """,
    "IK with poles": """
        rig = add_game_rig()
        move(rig, 'hips', (0, 0, -0.1))
        block(rig, [1, 11, 21, 31], ['spine', 'hips', 'ik foot.L'], travel='root')
        """,
    "Rigify, changing from IK to FK": """
        rig = block(open_rigify('basic_human'), [1, 11, 21], RIGIFY_IK, travel='torso')
        for frame, mode in (11, 0.0), (21, 1.0):
            rig.pose.bones['upper_arm_parent.R']['IK_FK'] = mode
            rig.pose.bones['upper_arm_parent.R'].keyframe_insert('["IK_FK"]', frame=frame)
        block(rig, [1, 11, 21], ['upper_arm_fk.R', 'hand_fk.R'], travel=None)
        """,
    "Rigify in IK": "rig = block(open_rigify('basic_human'), [1, 11, 21, 31], RIGIFY_IK, travel='torso')",
    "Rigify in FK, stepped": """
        rig = open_rigify('basic_human')
        set_on_bones(rig, 'IK_FK', 1.0)
        restyle(block(rig, [1, 11, 21, 31], RIGIFY_FK, travel='root'), interpolation='CONSTANT')
        """,
}


@pytest.mark.parametrize("name", BLOCKINGS)
def test_keys_and_everything_outside_the_gaps_are_unchanged(blender, name, capsys):
    blender("ends, held = (11, 21), []")
    blender(BLOCKINGS[name])
    blender("""
        select_keys(rig, *ends)
        frames = around(*ends, *held)
        before, keys, original, middle = shown(rig, frames), own_keys(rig), snapshot(rig), shown(rig, [12, 19])
        result = succeed('inbetween')
    """)
    change = blender("distance(shown(rig, frames), before)")
    with capsys.disabled():
        print(f"\n  {name}: changed by {change:.1e} of the size ", end="")
    assert change < UNCHANGED
    assert blender("own_keys(rig) == keys")
    assert blender("distance(shown(rig, [12, 19]), middle)") > 100 * UNCHANGED
    assert blender("all(ends[0] <= frame <= ends[1] for frame in generated_frames(rig))")

    blender("bpy.ops.rigmate.clear_inbetweens()")
    assert blender("snapshot(rig).keys() == original.keys() and not generated_frames(rig)")
    assert blender("distance(shown(rig, [12, 19]), middle)") < UNCHANGED
    assert blender("distance(shown(rig, frames), before)") < UNCHANGED


def test_the_gap_shows_the_reply_and_the_animation_around_it_is_context(blender):
    fps, context = 12, 5
    blender("bpy.context.scene.render.fps = fps; rig = block(add_rig(), [1, 11, 21, 24], travel='')", fps=fps)
    blender("select_keys(rig, 11, 21); result = succeed('inbetween')")
    assert blender("key_frames(result)") == [*range(context + 1), *range(context + 10, context + 14)]
    assert blender("off_the_reply(rig, result, range(11, 22), lead)", lead=context) < 1e-4
    assert blender("{len(each.keyframe_points) for each in active_curves(rig) if each.data_path == 'location'}") == [4]


def test_holds_in_stepped_blocking_are_no_context_and_its_root_stops_jumping(blender):
    blender("""
        rig = block(add_rooted_rig(), [1, 11, 21, 31], travel='root')
        restyle(rig, interpolation='CONSTANT')
        select_keys(rig, 11, 21)
        result = succeed('inbetween', prompt='walks forward')
    """)
    assert blender("key_frames(result)") == [0, 10]
    assert blender("np.abs(np.diff(heads(rig, range(11, 22), 'root'), axis=0)).max()") < 0.1  # of 0.2 in all


@pytest.mark.parametrize("frames", [[], [11], [21, 22]])
def test_without_a_gap_there_is_a_message_and_no_change(blender, frames):
    blender("rig = block(add_rig(), [1, 11, 21, 22]); select_keys(rig, *frames); before = snapshot(rig)", frames=frames)
    assert ("no gap" if len(frames) == 2 else "two or more frames") in blender("run('inbetween').error")
    assert blender("snapshot(rig) == before")


def test_the_panel_shows_the_frames(blender):
    text = "addon.ui.edit.selection_text(bpy.context)[0]"
    assert blender(f"rig = block(add_rig(), [1, 10.5, 21]); {text}") == "Frames 1, 10.5, 21"
    assert blender("select_keys(rig, 21); addon.ui.key_selection.watch_selection()") is None
    assert blender(text) == "Select keys on two or more frames, not only 21."


@pytest.mark.parametrize(("is_filtered", "frames"), [(True, [5, 15]), (False, [1, 5, 15, 21])])
def test_keys_that_only_show_selected_hides_are_not_chosen(blender, is_filtered, frames):
    found = blender(
        """
        rig, choice = block(block(add_rig(), [1, 21]), [5, 15], ['forearm.R'], travel=None), addon.ui.key_selection
        for bone in rig.pose.bones:
            (bone if hasattr(bone, 'select') else bone.bone).select = bone.name == 'forearm.R'
        with mock.patch.object(choice, '_shows_only_selected', return_value=is_filtered):  # no editor is open here
            frames = choice.selected_frames(bpy.context, rig)
        frames
        """,
        is_filtered=is_filtered,
    )
    assert found == frames


def test_a_rerun_reads_the_animators_poses_and_not_its_own_output(blender):
    setup = "rig = block(add_rig(), [1, 11, 21, 31], POSED[:4]); block(rig, [16], POSED[4:], travel=None)"
    repose = "key_rotation(rig.pose.bones['spine'], (0.6, 0, 0), 21)"
    blender(f"{setup}; {repose}; meant = shown(rig, [16])")
    blender(f"{setup}; select_keys(rig, 11, 21); succeed('inbetween', seed=1, prompt='jumps'); {repose}")
    blender("before = shown(rig, around(11, 21)); select_keys(rig, *range(11, 22)); result = succeed('inbetween')")
    assert blender("key_frames(result)[10:13]") == [10, 15, 20]
    assert blender("distance(shown(rig, [16]), meant)") < UNCHANGED
    assert blender("distance(shown(rig, around(11, 21)), before)") < UNCHANGED


@pytest.mark.slow
def test_runs_on_neighbouring_and_overlapping_gaps_leave_one_another_alone(blender):
    blender("rig = block(add_rig(), [0, 30], POSED[:4]); block(rig, [5, 11, 17, 23], POSED[4:], travel=None)")
    blender("original, everywhere = snapshot(rig), shown(rig, np.arange(0, 30, 1.5))")
    for seed, ends in enumerate([(5, 11), (11, 23), (11, 17), (5, 23)]):
        blender("select_keys(rig, *ends); frames = around(*ends, 5, 11, 17); before = shown(rig, frames)", ends=ends)
        assert blender("succeed('inbetween', seed=seed); distance(shown(rig, frames), before)", seed=seed) < UNCHANGED
    blender("bpy.ops.rigmate.clear_inbetweens()")
    assert blender("distance(shown(rig, np.arange(0, 30, 1.5)), everywhere)") < UNCHANGED
    assert blender("{(key.handle_left_type, key.interpolation) for key in all_keys(rig)}") == [
        ["AUTO_CLAMPED", "BEZIER"]
    ]


@pytest.mark.parametrize(
    "promotion",
    ["key.type = 'BREAKDOWN'", "bpy.context.scene.frame_set(16); select_keys(rig); bpy.ops.rigmate.promote()"],
)
def test_a_promoted_key_holds_its_pose_from_then_on(blender, promotion, tmp_path):
    blender("""
        rig = block(add_rig(), [1, 31], POSED[:4])
        select_keys(block(rig, [11, 21], POSED[4:], travel=None), 11, 21)
        succeed('inbetween')
        key = next(key for key in curve_of(rig, 'spine', 'rotation_quaternion').keyframe_points if key.co.x == 16)
    """)
    blender(f"{promotion}; frames = around(11, 21, 16); before, earlier = shown(rig, frames), shown(rig, [13])")
    blender(
        "bpy.ops.wm.save_as_mainfile(filepath=path); bpy.ops.wm.open_mainfile(filepath=path)",
        path=str(tmp_path / "a.blend"),
    )
    for seed in (1, 2):
        blender("rig = bpy.data.objects['Human']; select_keys(rig, 11, 21); succeed('inbetween', seed=seed)", seed=seed)
        assert blender("distance(shown(rig, frames), before)") < UNCHANGED
    assert blender("distance(shown(rig, [13]), earlier)") > 10 * UNCHANGED


def test_keys_of_a_generated_take_work_as_ends_and_as_poses(blender):
    blender("""
        rig = add_rig()
        generate(seconds=1, root_motion='OBJECT')
        select_keys(rig, 5, 12, 20)
        before, middle = shown(rig, around(5, 20, 12)), shown(rig, [8, 16])
        result = succeed('inbetween', prompt='jumps', seed=3)
    """)
    assert blender("distance(shown(rig, around(5, 20, 12)), before)") < UNCHANGED
    assert blender("distance(shown(rig, [8, 16]), middle)") > 100 * UNCHANGED
    assert blender("off_the_reply(rig, result, range(5, 21), lead=4)") < 1e-4


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_key_that_is_written_the_other_way_round_spins_nothing(blender, mode):
    blender(
        "rig = add_rig(); bone = rig.pose.bones['upper_arm.L']; bone.rotation_mode = mode; block(rig, [1, 9, 17])",
        mode=mode,
    )
    blender("""
        for curve in (each for each in active_curves(rig) if each.group.name == bone.name):
            key = curve.keyframe_points[1]
            key.co.y = -key.co.y if mode == 'QUATERNION' else key.co.y + 2 * np.pi * (curve.array_index == 0)
            curve.update()
        keys = own_keys(rig)
        succeed('inbetween')
        played = shown(rig, np.arange(7, 11, 0.1))
    """)
    assert blender("own_keys(rig) == keys")
    assert blender("distance(played[1:], played[:-1])") < 0.02


def test_a_cycle_in_place_stays_a_cycle_on_every_curve(blender):
    blender("""
        rig = block(add_rig(), [1, 7], travel=None)
        block(rig, [13], travel=None)
        for curve in active_curves(rig): curve.modifiers.new('CYCLES')
        original = snapshot(rig)
        result = succeed('inbetween', root_motion='IN_PLACE')
    """)
    assert blender("result.request.loop, result.request.in_place, key_frames(result)") == [True, True, [0, 6, 12]]
    assert blender("distance(shown(rig, np.arange(1, 13)), shown(rig, np.arange(25, 37)))") < UNCHANGED
    assert blender("bpy.ops.rigmate.clear_inbetweens(); snapshot(rig).keys() == original.keys()")


@pytest.mark.parametrize(
    "hindrance",
    [
        "curve.lock = True",
        "curve.keyframe_points[0].interpolation = 'BOUNCE'",
        "curve.keyframe_points[1].co.x = 5; curve.modifiers.new('CYCLES')",
    ],
)
def test_a_curve_that_cannot_take_keys_is_left_alone_with_a_warning(blender, hindrance):
    blender(f"{FOUR_POSES}; block(rig, [1, 31], ['head'], travel=None)")
    blender("curve = curve_of(rig, 'head', 'rotation_quaternion', 1)")
    blender(f"{hindrance}; select_keys(rig, 11, 21); before = shown(rig, around(11, 21))")
    (warning,) = blender("run('inbetween').warnings")
    assert warning.startswith("head kept")
    assert blender("distance(shown(rig, around(11, 21)), before)") < UNCHANGED


def test_fingers_and_the_face_keep_their_curves_and_hold_no_pose(blender):
    blender("""
        rig = block(add_detailed_rig(), [1, 11], travel='root')
        block(rig, [1, 4, 6, 11], ['jaw', 'index1.L', 'sword'], travel=None)
        select_keys(rig, 1, 11)
        before = snapshot(rig)
        result = succeed('inbetween')
        own = lambda curves: {name: keys for name, keys in curves.items() if any(map(name.count, words))}
        words = 'jaw', 'index', 'thumb', 'sword', 'hair', 'skirt'
    """)
    assert blender("key_frames(result)") == [0, 10]
    assert blender("own(snapshot(rig)) == own(before)")


def test_in_a_tweaked_strip_frames_are_the_strips(blender):
    blender(f"""
        {FOUR_POSES}
        animation, action = rig.animation_data, rig.animation_data.action
        strip = push_down(rig, 101)
        strip.scale, animation.nla_tracks.active = 2, animation.nla_tracks[0]
        area = next(each for each in bpy.context.window.screen.areas if each.type == 'DOPESHEET_EDITOR')
        area.type = 'NLA_EDITOR'
        with bpy.context.temp_override(area=area, region=area.regions[-1]):
            bpy.ops.nla.select_all(action='SELECT')
            animation.use_tweak_mode = True
        select_keys(rig, 11, 21)
        before = shown(rig, around(121, 141))
    """)
    assert blender("animation.use_tweak_mode and animation.action == action")
    blender("result = succeed('inbetween')")
    assert blender("result.request.fps, animation.use_tweak_mode, strip.action == action") == [12, True, True]
    assert blender("distance(shown(rig, around(121, 141)), before)") < UNCHANGED
    assert blender("off_the_reply(rig, result, range(121, 142, 2), lead=5)") < 1e-4


@pytest.mark.parametrize(
    "setting", ["pass", "set_on_bones(rig, 'pole_vector', True)", "set_on_bones(rig, 'IK_FK', 1.0)"]
)
def test_rigify_controls_do_not_pop_next_to_a_key(blender, setting):
    blender(f"rig = open_rigify('basic_human'); {setting}")
    blender("""
        block(rig, [1, 13, 25], RIGIFY_FK if rig.pose.bones['thigh_parent.L']['IK_FK'] else RIGIFY_IK, travel='torso')
        bpy.context.scene.render.fps = 120  # the body moves little in a frame, so a control that jumps stands out
        select_keys(rig, 1, 25)
        result = succeed('inbetween')
        values = np.array([[curve.evaluate(frame) for frame in range(1, 26)] for curve in active_curves(rig)])
        steps = np.abs(np.diff(values))
    """)
    assert blender("off_the_reply(rig, result, range(1, 26))") < 0.005
    assert blender("(steps[:, [0, 11, 12, 23]] - 1.5 * steps[:, [1, 10, 13, 22]]).max()") < 0.02


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        ("key_rotation(rig.pose.bones['head'], (1, 0, 0), 5)", "changed while"),
        ("select_keys(rig); rig.name = 'Other'", None),
    ],
)
def test_keys_that_change_while_the_job_runs_drop_the_reply(blender, meanwhile, message):
    blender(f"{FOUR_POSES}; job = begin_between(rig, 11, 21); {meanwhile}; before = snapshot(rig)")
    error = blender("error_of(job.finish, bpy.context.scene)")
    assert message in error if message else error is None
    assert blender("snapshot(rig) == before") == bool(message)


def test_an_ik_control_that_is_out_of_reach_on_the_keys_does_not_drag_the_foot_between_them(blender):
    blender("""
        rig = add_game_rig()
        move(rig, 'ik foot.L', (0, 0, -0.05))
        block(rig, [1, 13], ['spine'], travel='root')
        result = run('inbetween', prompt='walks forward')
        foot = [joint.name for joint in result.request.skeleton.joints].index('foot.L')
        feet = heads(rig, range(1, 14), 'foot.L')[:, [0, 2, 1]] * [1, 1, -1]
    """)
    assert blender("distance(feet, result.reply.positions[:, foot])") < 0.003


def test_a_failure_changes_nothing_and_one_undo_takes_a_run_back(blender):
    blender(f"""
        {FOUR_POSES}
        select_keys(rig, 11, 21)
        succeed('inbetween')
        before = snapshot(rig), file_contents(), rig.animation_data.action['rigmate_inbetweens'].to_dict()
        from unittest import mock
        with mock.patch.object(addon.edit.job, 'pose_warnings', side_effect=RigmateError('Late')):
            error = run('inbetween', seed=1).error
    """)
    state = "(snapshot(rig), file_contents(), rig.animation_data.action['rigmate_inbetweens'].to_dict())"
    assert blender(f"error, {state} == before") == ["Late", True]
    blender("bpy.ops.ed.undo_push(); bpy.ops.rigmate.inbetween('EXEC_DEFAULT', True, seed=1)")
    assert blender(f"{state} != before")
    assert blender(f"bpy.ops.ed.undo(); rig = bpy.data.objects['Human']; {state} == before")

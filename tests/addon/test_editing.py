"""Edits, variations, and going on from a pose or from the end of an action."""

import pytest

UNCHANGED = 1e-5  # of the rig's size
SLOW = pytest.mark.slow
CHANGED_BONES = "sorted({name.split('\"')[1] for name, keys in snapshot(rig).items() if keys != original.get(name)})"


def test_an_edit_of_some_frames_works_on_a_copy(blender):
    blender("""
        rig = add_rooted_rig()
        generate(seconds=1, root_motion='ROOT')
        restyle(rig, type='KEYFRAME')  # as on an imported clip
        first, original = rig.animation_data.action, snapshot(rig)
        before, middle = shown(rig, around(8, 20)), shown(rig, [14])
        result = succeed('edit', prompt='jumps', frame_start=8, frame_end=20)
    """)
    assert blender("file_contents()['actions']") == {"walks forward": True, "walks forward (edit)": True}
    assert blender("distance(shown(rig, around(8, 20)), before)") < UNCHANGED
    assert blender("distance(shown(rig, [14]), middle)") > 100 * UNCHANGED
    assert blender("off_the_reply(rig, result, range(8, 21), lead=7)") < 1e-4
    assert blender("rig.animation_data.action = first; snapshot(rig) == original")


def test_an_edit_of_selected_bones_leaves_the_others_curves(blender):
    blender("""
        rig = add_rig()
        generate()
        original = snapshot(rig)
        select(rig, 'upper_arm.L', 'forearm.L')
        result = succeed('edit', prompt='waves', only_selected=True)
        names = [joint.name for joint in result.request.skeleton.joints]
    """)
    assert blender(CHANGED_BONES) == ["forearm.L", "upper_arm.L"]
    assert blender("key_frames(result)") == list(range(13))
    free = blender("sorted(set(names) - {names[joint] for joint in result.request.keys[5].joints})")
    assert free == ["forearm.L", "hand.L", "upper_arm.L"]


def test_a_rigify_ik_control_stands_for_its_limb(blender):
    blender("""
        rig = open_rigify('basic_human')
        generate()
        others = [f'DEF-{name}' for name in ('hand.R', 'foot.L', 'spine.006', 'shoulder.L')]
        original, before = snapshot(rig), world_matrices(rig, range(1, 14), others)
        select(rig, 'hand_ik.L')
        result = succeed('edit', prompt='waves', only_selected=True)
    """)
    changed = blender(CHANGED_BONES)
    assert {"hand_ik.L", "upper_arm_fk.L"} <= set(changed)
    assert all(name.startswith(("hand", "forearm", "upper_arm")) and ".L" in name for name in changed)
    assert blender("np.abs(world_matrices(rig, range(1, 14), others) - before).max()") < UNCHANGED
    assert blender("off_the_reply(rig, result, range(1, 14))") < 0.005


@pytest.mark.parametrize(
    ("setup", "part", "prompt", "starts"),
    [
        ("add_rig()", "LEGS", "marches", ("thigh", "shin", "foot", "toe")),
        ("add_rig('quadruped')", "TAIL", "wags its tail", ("tail",)),
        ("open_rigify('basic_human')", "RIGHT_ARM", "waves", ("shoulder", "upper_arm", "forearm", "hand")),
        pytest.param("open_rigify('basic_human')", "LEGS", "marches", ("thigh", "shin", "foot", "toe"), marks=SLOW),
        pytest.param(
            "open_rigify('basic_human')",
            "HEAD",
            "nods",
            ("neck", "head", "tweak_spine.004", "tweak_spine.005"),
            marks=SLOW,
        ),
        pytest.param("open_rigify('wolf')", "HIND_LEGS", "sneaks", ("thigh", "shin", "foot", "toe"), marks=SLOW),
    ],
)
def test_a_part_is_redone_and_every_other_key_stays_exactly(blender, setup, part, prompt, starts):
    blender(
        f"""
        rig = {setup}
        generate(seconds=1.5)
        restyle(rig, type='KEYFRAME')
        for number, key in enumerate(all_keys(rig)[::5]):
            key.interpolation = ('BEZIER', 'LINEAR', 'SINE')[number % 3]
            key.handle_right_type = 'FREE'
        original, before = snapshot(rig), shown(rig, range(1, 38), only_deforming=True)
        result = succeed('edit', prompt=prompt, part=part)
        """,
        part=part,
        prompt=prompt,
    )
    changed = blender(CHANGED_BONES)
    assert changed and [name for name in changed if not name.startswith(starts)] == []
    assert part != "RIGHT_ARM" or all(".R" in name for name in changed)
    assert blender("original.keys() <= snapshot(rig).keys()")
    assert blender("distance(shown(rig, range(1, 38), only_deforming=True), before)") > 0.02
    assert blender("off_the_reply(rig, result, range(1, 38), part=name)", name=part.lower().replace("_", " ")) < 0.01


@pytest.mark.parametrize("edit", ["part='LEGS', prompt='marches'", "part='LEFT_ARM', prompt='waves'", "strength=1"])
def test_a_cycle_that_is_not_marked_as_one_still_closes(blender, edit):
    blender(f"""
        rig = add_rig()
        generate(seconds=1.25, loop=True, root_motion='IN_PLACE')
        rig.animation_data.action.use_cyclic = rig.animation_data.action.use_frame_range = False  # as when imported
        for curve in active_curves(rig):
            for modifier in list(curve.modifiers):
                curve.modifiers.remove(modifier)
        before = shown(rig, range(1, 32))
        result = succeed('edit', {edit})
    """)
    assert blender("distance(shown(rig, range(1, 32)), before)") > 0.02
    assert blender("distance(*shown(rig, [1, 31]))") < UNCHANGED


def test_a_scripts_part_or_selection_overrides_the_panels(blender):
    blender("""
        rig = add_rig()
        block(rig, [1, 9])
        select(rig, 'forearm.L')
        panel = bpy.context.scene.rigmate
        panel.edit_part, panel.only_selected = 'HEAD', True

        def free(**arguments):
            request = request_of('edit', **arguments)
            held = [key.joints for key in request.keys if key.frame == 4]
            return [joint.name for at, joint in enumerate(request.skeleton.joints) if held and at not in held[0]]
    """)
    assert blender("free()") == ["neck", "head"]
    assert blender("free(only_selected=True)") == ["forearm.L", "hand.L"]
    assert blender("free(part='RIGHT_ARM')")[-2:] == ["forearm.R", "hand.R"]
    assert blender("free(part='ALL')") == blender("free(only_selected=False)") == []


def test_a_variation_departs_as_far_as_its_strength_says(blender):
    blender("rig = add_rig(); generate(); first, before = rig.animation_data.action, shown(rig, range(1, 14))")
    weak, strong = (
        blender(
            """
            rig.animation_data.action = first
            result = succeed('edit', strength=strength, seed=5)
            distance(shown(rig, range(1, 14)), before)
            """,
            strength=strength,
        )
        for strength in (0.05, 1)
    )
    assert weak < strong
    assert blender("result.request.prompt") == "walks forward"


@pytest.mark.parametrize(
    ("setup", "call", "message"),
    [
        ("pass", "'edit'", "no action to edit"),
        ("pass", "'generate', start='END'", "no action to extend"),
        ("block(rig, [1, 9]); select(rig)", "'edit', only_selected=True", "Select the bones"),
        ("block(rig, [1, 9]); select(rig, 'jaw')", "'edit', only_selected=True", "None of the selected"),
        ("block(rig, [1, 9])", "'edit', part='HIND_LEGS'", "has no hind legs. It has: legs, arms"),
        ("block(rig, [1, 9]); select(rig, 'head')", "'edit', part='LEGS', only_selected=True", "not both"),
        ("block(rig, [1, 9])", "'edit', frame_start=20, frame_end=30", "outside the action"),
        ("block(rig, [1, 9])", "'edit', strength=2", "strength"),
        ("block(rig, [1, 4000])", "'inbetween'", "at most 120 s"),
        ("block(rig, [1, 28000]); bpy.context.scene.render.fps = 240", "'edit', strength=0.5", "too much"),
        ("block(rig, [1, 9]); rig.animation_data.action_influence = 0.5", "'inbetween'", "blended"),
        ("block(rig, [1, 9]); rig.data.pose_position = 'REST'", "'inbetween'", "Rest Position"),
        ("block(rig, [1, 9])", "'generate', start='POSE', follow='Human'", "later keys"),
        (
            "block(rig, [1, 9]); [curve.modifiers.new('CYCLES') for curve in active_curves(rig)]",
            "'generate', start='END'",
            "Cycles modifiers",
        ),
        ("pass", "'generate', follow='Human', loop=True", "cannot loop"),
        ("pass", "'generate', follow='Nothing'", "no object named"),
        ("pass", "'generate', use_sequence=True", "sequence is empty"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(blender, setup, call, message):
    blender(f"rig = add_detailed_rig(); {setup}; before = file_contents(), snapshot(rig)")
    assert message in blender(f"run({call}).error")
    assert blender("(file_contents(), snapshot(rig)) == before")


@pytest.mark.parametrize("root_motion", ["ROOT", "OBJECT"])
def test_extending_goes_on_from_the_last_frames(blender, root_motion):
    blender(
        """
        rig = add_rooted_rig()
        rig.location, rig.rotation_euler.z = (3, 1, 0), 1
        generate(root_motion=root_motion)
        before = shown(rig, np.arange(-2, 13.5, 0.5))
        result = succeed('generate', start='END', seconds=0.5, root_motion=root_motion)
        root = heads(rig, [13, 25], 'root')
        """,
        root_motion=root_motion,
    )
    assert blender("len(bpy.data.actions), rig.animation_data.action.frame_range") == [1, [1, 25]]
    assert blender("key_frames(result)") == list(range(11))
    assert blender("distance(shown(rig, np.arange(-2, 13.5, 0.5)), before)") < UNCHANGED
    assert blender("off_the_reply(rig, result, range(13, 26), lead=10)") < 1e-4
    assert blender("distance(*root)") > 0.01


def test_extending_a_rigify_take_keeps_fk_in_step_with_ik(blender):
    blender("rig = open_rigify('basic_human'); generate(); result = succeed('generate', start='END', seconds=0.5)")
    for mode in (0.0, 1.0):
        assert (
            blender("set_on_bones(rig, 'IK_FK', mode); off_the_reply(rig, result, range(13, 26), 10)", mode=mode)
            < 0.009
        )


@pytest.mark.parametrize(
    "setup",
    [
        "pass",
        "block(rig, [1, 5])",
        "block(rig, [1, 16, 40])",
        "generate(); push_down(rig)",
    ],
)
def test_generating_from_the_pose_starts_in_it_keyed_or_not(blender, setup):
    blender(f"""
        rig = add_rig()
        {setup}
        keys, start = own_keys(rig), shown(rig, [1, 40])
        bpy.context.scene.frame_set(10)
        rig.pose.bones['upper_arm.L'].rotation_quaternion = 0.8, 0.6, 0, 0
        bpy.context.view_layer.update()
        pose = np.array([bone.matrix for bone in rig.pose.bones])
        result = succeed('generate', start='POSE', seconds=0.5)
    """)
    assert blender("np.abs(world_matrices(rig, [10]) - pose).max()") < UNCHANGED
    assert blender("set(keys) <= set(own_keys(rig))")
    assert blender("off_the_reply(rig, result, range(10, 23))") < 1e-4
    if setup != "pass":
        assert blender("distance(shown(rig, [1]), start[:1])") < UNCHANGED
    if "40" in setup:
        assert blender("key_frames(result)[:4]") == [0, 6, 12, 13]


@pytest.mark.slow
def test_markers_become_a_sequence(blender):
    blender("""
        rig, scene = add_rig(), bpy.context.scene
        for frame, name in (17, 'jumps'), (5, 'walks forward'), (9, 'F_09'), (23, 'F_23'):
            scene.timeline_markers.new(name, frame=frame)
        bpy.ops.rigmate.steps_from_markers()
        result = succeed('generate')
    """)
    steps = [{"prompt": "walks forward", "seconds": 0.5}, {"prompt": "jumps", "seconds": 0.25}]
    assert blender("result.request.to_json()['sequence']") == steps
    assert blender("action = rig.animation_data.action; action.name, action.frame_range") == [
        "walks forward, then jumps",
        [5, 23],
    ]
    blender("for change in 'ADD', 'UP', 'REMOVE', 'UP': bpy.ops.rigmate.change_steps(change=change)")
    blender("result = succeed('generate', start='END')")
    assert blender("result.request.prompt, action.frame_range") == ["jumps, then walks forward", [5, 41]]
    assert blender("run('generate', prompt='waves', seconds=0.2).request.sequence") == []


def test_markers_on_neighbouring_frames_do_not_delay_the_later_steps(blender):
    blender("""
        for frame, name in (1, 'stands'), (2, 'jumps'), (14, 'F_14'):
            bpy.context.scene.timeline_markers.new(name, frame=frame)
        bpy.ops.rigmate.steps_from_markers()
    """)
    assert blender("[24 * step.seconds for step in bpy.context.scene.rigmate.steps]") == pytest.approx([1, 12])


def prompts_of_an_edit(blender, **arguments) -> list:
    """Each with its number of frames, if there are several. The job is not run."""
    blender("request = request_of('edit', **arguments)", arguments=arguments)
    return blender("[(step.prompt, round(24 * step.seconds)) for step in request.sequence] or request.prompt")


@pytest.mark.slow
def test_an_edit_without_a_prompt_takes_those_that_made_its_frames(blender):
    blender("rig = add_rig(); generate(); succeed('generate', prompt='jumps', start='END', seconds=0.25)")
    assert prompts_of_an_edit(blender) == [["walks forward", 12], ["jumps", 6]]
    assert prompts_of_an_edit(blender, frame_start=13, frame_end=19) == "jumps"
    blender("succeed('edit', prompt='waves', frame_start=4, frame_end=8)")
    assert prompts_of_an_edit(blender) == [["walks forward", 3], ["waves", 4], ["walks forward", 5], ["jumps", 6]]


def test_a_variation_of_a_sequence_keeps_its_timing(blender):
    blender("""
        rig = add_rig()
        for prompt, seconds in ('walks forward', 0.5), ('jumps', 0.25):
            step = bpy.context.scene.rigmate.steps.add()
            step.prompt, step.seconds = prompt, seconds
        succeed('generate', use_sequence=True)
    """)
    assert prompts_of_an_edit(blender, strength=0.5) == [["walks forward", 12], ["jumps", 6]]
    blender("succeed('edit', strength=0.5)")


@pytest.mark.parametrize(
    ("setup", "prompts"), [("pass", "waves"), ("block(rig, [-5, 1])", [["", 6], ["waves", 6]])], ids=["new", "blocked"]
)
def test_from_pose_leaves_its_prompt_for_an_edit(blender, setup, prompts):
    blender(f"rig = add_rig(); {setup}; succeed('generate', prompt='waves', start='POSE', seconds=0.25)")
    assert prompts_of_an_edit(blender) == prompts


def test_without_a_record_of_its_prompts_an_edit_takes_that_of_the_take(blender):
    blender("rig = add_rig(); generate(); rig.animation_data.action['rigmate_prompts'] = 3")
    assert prompts_of_an_edit(blender) == "walks forward"

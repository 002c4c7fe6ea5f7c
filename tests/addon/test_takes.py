"""Several takes on one rig, and choosing among them."""

import pytest

FIRST, SECOND, THIRD = "walks forward", "walks forward.001", "walks forward.002"
THREE = "generate(seconds=SHORT, takes=3)"


def test_takes_are_sent_together_with_seeds_that_count_up_and_one_undo_takes_them_back(blender):
    blender(f"""
        rig = add_rig()
        bpy.ops.ed.undo_push()
        with watching_batches() as sent:
            bpy.ops.rigmate.generate('EXEC_DEFAULT', True, prompt={FIRST!r}, seconds=SHORT, takes=2, seed=2**31 - 1)
    """)
    assert blender("[[each.seed for each in call.args[1]] for call in sent.call_args_list]") == [[2**31 - 1, 0]]
    assert blender("[entry.action['rigmate']['seed'] for entry in rig.rigmate_takes]") == [2**31 - 1, 0]
    assert blender("playing()") == {"Human": FIRST}
    assert blender("bpy.ops.ed.undo(); len(bpy.data.actions), takes_listed(bpy.data.objects['Human'])") == [0, []]


@pytest.mark.parametrize("takes", [0, 17])
def test_too_few_or_too_many_takes_are_refused(blender, takes):
    assert blender(f"add_rig(); generate(takes={takes})") == {"ERROR": [f"Ask for 1 to 16 takes, not {takes}."]}


def test_flipping_shows_each_take_also_after_renaming_and_reopening(blender, tmp_path):
    blender(f"rig = add_rig(); {THREE}; rig.name = 'Hero'; rig = reopened(rig, folder)", folder=str(tmp_path))
    blender("poses = [(world_matrices(rig, [4]), bpy.ops.rigmate.flip_take())[0] for _ in range(4)]")
    assert blender("[np.allclose(poses[0], each) for each in poses]") == [True, False, False, True]
    assert blender("bpy.context.scene.rigmate.shown_take = 0; bpy.ops.rigmate.flip_take(step=-1); playing()") == {
        "Hero": THIRD
    }
    assert "seed 2" in blender("drawn('RIGMATE_PT_takes').text")


@pytest.mark.slow
def test_a_take_does_not_start_where_another_left_the_object(blender):
    blender("rig = add_rig(); rig.location.x = 3; generate(); generate(root_motion='OBJECT')")
    assert blender("bpy.context.scene.frame_set(13); rig.location.y") < -0.1
    place = blender("bpy.ops.rigmate.flip_take(); bpy.context.view_layer.update(); rig.location")
    assert place == pytest.approx([3, 0, 0], abs=1e-5)


def test_keeping_one_discards_the_rest_but_not_the_animators_action(blender):
    blender(f"rig = block(add_rig(), [1, 11]); rig.animation_data.action.name = 'Blocking'; {THREE}")
    assert blender("takes_listed(rig)") == ["Blocking*", FIRST, SECOND, THIRD]
    blender("bpy.ops.rigmate.flip_take(); bpy.ops.rigmate.keep_take()")
    assert blender("takes_listed(rig), bpy.data.actions.keys()") == [["Blocking*", f"{SECOND}*"], ["Blocking", SECOND]]
    assert not blender("bpy.ops.rigmate.discard_take.poll()")
    blender("rig.rigmate_takes[1].is_kept = False; bpy.ops.rigmate.discard_take()")
    assert blender("playing(), bpy.data.actions.keys()") == [{"Human": "Blocking"}, ["Blocking"]]
    assert blender("np.ptp(world_matrices(rig, [1, 11]), axis=0).max()") > 0.01


@pytest.mark.parametrize(
    "claim",
    [
        "curves_of(other)[0].keyframe_points[0].co.y += 0.1",
        "curves_of(other)[0].modifiers.new('NOISE')",
        "other.pose_markers.new('Step')",
        "add_mesh(1).animation_data_create().action = other",
        "bpy.context.scene.collection.objects.link(rig.copy())",
    ],
)
def test_a_take_that_was_changed_or_is_used_elsewhere_is_never_deleted(blender, claim):
    blender(f"rig = add_rig(); {THREE}; other = rig.rigmate_takes[1].action; {claim}; bpy.ops.rigmate.keep_take()")
    assert blender("takes_listed(rig), other.use_fake_user") == [[f"{FIRST}*"], True]
    assert SECOND in blender("state.notices[0].text")


def test_a_click_in_tweak_mode_does_not_drop_the_animators_action(blender):
    blender(f"rig = add_rig(); {THREE}; bpy.ops.rigmate.push_take(); own = block(rig, [1, 11]).animation_data.action")
    blender("""
        animation = rig.animation_data
        animation.nla_tracks.active = animation.nla_tracks[0]
        animation.nla_tracks[0].strips[0].select = animation.use_tweak_mode = True
        bpy.context.scene.rigmate.shown_take = 1
    """)
    assert blender("own.users, animation.use_tweak_mode") == [1, True]
    assert "tweak mode" in blender("drawn('RIGMATE_PT_takes').text")


def test_an_action_that_is_deleted_elsewhere_is_passed_over(blender):
    blender(f"rig = add_rig(); {THREE}; bpy.data.actions.remove(rig.rigmate_takes[1].action)")
    assert blender("bpy.ops.rigmate.flip_take(); playing()") == {"Human": THIRD}
    assert blender("bpy.ops.rigmate.keep_take(); takes_listed(rig)") == [f"{THIRD}*"]


def test_a_take_plays_the_same_from_the_nla(blender):
    blender(f"rig = add_rig(); bpy.context.scene.frame_set(20); {THREE}; before = world_matrices(rig, [20, 25])")
    blender("bpy.ops.rigmate.push_take()")
    assert blender("playing(), takes_listed(rig)") == [{}, [f"{FIRST}*", SECOND, THIRD]]
    assert blender("np.abs(world_matrices(rig, [20, 25]) - before).max()") < 1e-6


def test_the_list_is_saved_with_a_library_override(blender, tmp_path):
    blender(f"rig = override_of(add_rig(), folder); {THREE}; rig.rigmate_takes[2].is_kept = True", folder=str(tmp_path))
    assert blender("rig = reopened(rig, folder); takes_listed(rig)") == [FIRST, SECOND, f"{THIRD}*"]
    blender("bpy.context.view_layer.objects.active = rig; bpy.ops.rigmate.keep_take()")
    assert blender("takes_listed(reopened(rig, folder)), len(bpy.data.actions)") == [[f"{FIRST}*", f"{THIRD}*"], 2]


@pytest.mark.slow
def test_a_takes_settings_make_it_again_after_reopening(blender, tmp_path):
    blender(
        """
        rig = add_rig()
        options = dict(seed=5, root_motion='IN_PLACE', fingers='FIST', arm_spacing=0.25, loop=True, tolerance=0.02)
        first = run('generate', prompt='runs', seconds=0.5, **options)
        rig = reopened(rig, folder)
        panel_text()
        bpy.ops.rigmate.reuse_settings()
        """,
        folder=str(tmp_path),
    )
    assert blender("request_of('generate').to_json() == first.request.to_json()")
    panel = blender("panel = bpy.context.scene.rigmate; panel.reduce_keys, panel.tolerance")
    assert panel == [True, pytest.approx(0.02)]


def test_a_take_from_before_settings_were_stored_is_shown_and_reused(blender):
    blender("""
        rig = add_rig()
        generate(seconds=SHORT, takes=3)
        del rig.animation_data.action['rigmate']['settings']
        rig.rigmate_takes.clear()
    """)
    assert "0.2 s, seed 0" in blender("drawn('RIGMATE_PT_takes').text")
    assert blender("bpy.ops.rigmate.reuse_settings(); bpy.context.scene.rigmate.seconds") == pytest.approx(0.2)


def test_examples_suit_the_body(blender):
    offered = "inspected(); list(drawn('RIGMATE_PT_examples').buttons)"
    person, animal = blender(f"add_rig(); {offered}"), blender(f"add_rig('quadruped'); {offered}")
    assert {"waves", "walks forward"} <= set(person) and "grazes" not in person
    assert {"grazes", "walks forward"} <= set(animal) and "waves" not in animal
    assert blender(f"bpy.context.object.rigmate_base = 'FIXED'; {offered}") == []
    assert blender("bpy.ops.rigmate.use_prompt(prompt='grazes'); bpy.context.scene.rigmate.prompt") == "grazes"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "first"),
    [
        ("Human", "walks forward"),
        ("Quadruped", "walks forward"),
        ("Bird", "flies"),
        ("Spider", "walks forward"),
        ("Fish", "swims"),
    ],
)
def test_the_model_has_learned_every_example_for_its_body(blender, body, first):
    examples = blender(
        """
        from scripts.pictures.readme_characters import CAST
        add_armature(next(actor.body for actor in CAST if actor.body.name == body))
        inspected()
        examples = list(drawn('RIGMATE_PT_examples').buttons)
        examples
        """,
        body=body,
    )
    assert examples[0] == first
    assert blender("[generate(prompt=each, seconds=2.5).get('WARNING') for each in examples]") == [None] * len(examples)

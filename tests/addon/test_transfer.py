"""Transfer, the bone map, phases and Learn."""

import pytest

TWO = """
    hero = add_rig(); generate(seconds=SHORT); walk = hero.animation_data.action
    {name} = {make}; {name}.location.x = 3; bpy.context.view_layer.objects.active = {name}
"""
WITH_DOG = TWO.format(name="dog", make="add_rig('quadruped')")


def test_a_copy_of_the_rig_plays_the_same_where_it_stands_and_the_source_is_untouched(blender):
    blender(TWO.format(name="twin", make="add_rig()"))
    blender("before = snapshot(hero), len(bpy.data.objects); succeed('transfer', source=hero.name)")
    moved = blender("(world_matrices(twin, [1, 4]) - world_matrices(hero, [1, 4]))[..., :3, 3].reshape(-1, 3)")
    assert all(each == pytest.approx([3, 0, 0], abs=2e-3) for each in moved)
    assert (
        blender("(snapshot(hero), len(bpy.data.objects)) == before, hero.animation_data.action == walk") == [True] * 2
    )
    assert blender("twin.animation_data.action.name") == "walks forward on Human.001"
    assert not blender("bpy.ops.rigmate.reuse_settings.poll()")


def test_an_action_alone_finds_its_rig_and_its_models_licence_goes_along(blender):
    blender(WITH_DOG)
    blender("""
        walk['rigmate_models']['slots']['0'][0]['non_commercial'] = True
        walk.use_fake_user = True; hero.animation_data.action = None
        bpy.context.scene.rigmate_transfer.action = walk
        succeed('transfer', method='PARTS')
    """)
    assert "by part tokens" in blender("state.notices[0].text")
    assert blender("np.ptp(world_matrices(dog, [1, 4]), axis=0).max()") > 0.01
    assert "built-in (non-commercial)" in blender("panel_text()")
    assert "drew on: walk" in blender("panel_text()")
    assert "non-commercial model" in blender("dog.animation_data.action.rigmate_learn = True; run('learn').error")


def test_the_bone_map_is_saved_and_only_its_corrections_are_sent(blender, tmp_path):
    blender(WITH_DOG)
    blender("bpy.context.scene.rigmate_transfer.source = hero; succeed('match_bones')")
    assert blender("request_of('transfer').bone_map") == {}
    blender("dog.rigmate_bone_map['head'].source = 'hand.L'; dog = reopened(dog, folder)", folder=str(tmp_path))
    blender("succeed('match_bones'); sent = request_of('transfer'); drawn('RIGMATE_PT_transfer').text")
    names = "[(sent.skeleton.joints[a].name, sent.source.skeleton.joints[b].name) for a, b in sent.bone_map.items()]"
    assert blender(names) == [["head", "hand.L"]]
    assert "names 'gone'" in blender("dog.rigmate_bone_map['head'].source = 'gone'; run('transfer').error")


def test_mixing_and_the_same_prompt_ask_for_what_was_chosen(blender):
    blender(WITH_DOG)
    mix = "request_of('transfer', source=hero.name, mix_action=walk.name, mix_parts={'HEAD', 'LEGS'}).mix[1]"
    assert blender(mix) == ["head", "legs"]
    assert blender("request_of('transfer', source=hero.name, method='PROMPT').prompt") == "walks forward"


def test_a_clip_is_not_read_with_the_settings_that_another_action_left(blender):
    blender("""
        from bl_ext.user_default.rigmate.transfers.sources import Source
        rig = block(add_rig(), [1, 11]); first = rig.animation_data.action; head = rig.pose.bones['head']
        head['tilt'] = 0.0; head.rotation_mode = 'XYZ'
        variable = head.driver_add('rotation_euler', 0).driver.variables.new()
        variable.targets[0].id, variable.targets[0].data_path = rig, 'pose.bones["head"]["tilt"]'
        rig.animation_data.drivers[0].driver.type = 'SUM'
        def read(): return Source.of(rig, first).read(bpy.context).poses.rotations
        before = read()
        rig.animation_data.action = None; head['tilt'] = 1.0; head.keyframe_insert('["tilt"]')
    """)
    assert blender("np.abs(read() - before).max()") < 1e-5


def test_learn_takes_the_rigs_own_moving_actions_against_one_skeleton(blender):
    blender("""
        other = block(add_rig(), [1, 11]); rig = add_rig()
        for name, frames in (('Pose', [1]), ('Hop', [1, 11]), ('Turned', [1, 11])):
            rig.animation_data_create().action = None
            block(rig, frames).animation_data.action.name = name
        rig.rotation_euler.z = 1.5; rig.keyframe_insert('rotation_euler', frame=1); rig.rotation_euler.z = 0
        with mock.patch('bl_ext.user_default.rigmate.client.http.Client.start_learning') as start:
            result = run('learn')
        lessons = start.call_args.args[1]
    """)
    assert blender("[each.name for each in lessons], result.error") == [["Hop", "Turned"], "Learning was stopped."]
    assert blender("lessons[0].clip.skeleton == lessons[1].clip.skeleton")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("hero.data.pose_position = 'REST'", "Rest Position"),
        ("hero.users_collection[0].objects.unlink(hero)", "deleted"),
    ],
)
def test_a_source_that_cannot_move_is_refused(blender, change, message):
    blender("hero = bpy.context.scene.rigmate_transfer.source = block(add_rig(), [1, 11]); add_rig('quadruped')")
    assert message in blender(f"{change}; run('transfer').error")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Choose a source rig or a source action."),
        ("source='Nobody'", "There is no object named 'Nobody'."),
        ("source=dog.name", "plays no action"),
        ("source=hero.name, method='PROMPT'", "was not made from a prompt"),
        ("source=hero.name, mix_parts={'TAIL'}", "Choose the second action"),
    ],
)
def test_what_is_missing_is_named(blender, arguments, message):
    blender("hero = block(add_rig(), [1, 11]); dog = add_rig('quadruped')")
    assert message in blender(f"run('transfer', {arguments}).error")
    assert blender("len(bpy.data.actions), len(bpy.data.objects)") == [1, 2]


def test_phases_replace_their_own_markers_and_no_others(blender):
    blender("""
        block(add_rig(), [5, 15, 35]); markers = bpy.context.scene.timeline_markers
        markers.new('Phase Z', frame=30)
        succeed('mark_phases', count=3)
        markers[-1].frame = 34
        succeed('mark_phases', count=2)
    """)
    [mine, moved, first, second] = blender("[(each.name, each.frame) for each in markers]")
    assert (mine, moved[1], first) == (["Phase Z", 30], 34, ["Phase A", 5])
    assert 5 < second[1] < 35


def test_corrections_to_the_bone_map_follow_renamed_bones(blender):
    pairs = blender("""
        hero, other = add_rig(), add_rig()
        succeed('match_bones', source=hero.name)
        other.rigmate_bone_map['forearm.L'].source = 'forearm.R'
        other.data.bones['forearm.L'].name, hero.data.bones['forearm.R'].name = 'elbow', 'radius'
        addon.transfers.bone_map.corrected_pairs(other, hero)
    """)
    assert pairs == {"elbow": "radius"}


@pytest.mark.slow
def test_learn_makes_a_model_that_can_be_chosen(blender):
    blender("rig = block(add_rig(), [1, 15, 30]); rig.animation_data.action.rigmate_prompt = 'wobbles'")
    blender("""
        from bl_ext.user_default.rigmate.client.http import Client
        call = Client._call
        def briefly(self, method, path, parse, body=None):
            return call(self, method, path, parse, body | {'minutes': 2.0} if path.endswith('/learning') else body)
        with mock.patch.object(Client, '_call', briefly):
            bpy.ops.rigmate.learn()
    """)
    assert blender("state.notices[0].text") == 'human has learned "wobbles".'
    assert "human" in blender("menu_items()")
    take = "succeed('generate', model='human', prompt='wobbles', seconds=SHORT).reply"
    assert not any("has not learned" in each for each in blender(f"{take}.warnings"))
    blender("bpy.ops.rigmate.remove_model(model='human'); panel_text()")

"""The Captions panel."""

NAMELESS = """
    rig = add_rig(); generate(seconds=1.5, seed=1); walk = rig.animation_data.action; walk.name = 'Take 001'
    strip = push_down(rig); track = rig.animation_data.nla_tracks[0]; track.name = track.strips[0].name = walk.name
    pose = block(rig, [1]).animation_data.action; pose.name = 'Walk'
    suggestions = lambda: {find_action(each).name: each for each in bpy.context.window_manager.rigmate_captions}
"""
IMPORT = "from bl_ext.user_default.rigmate.transfers.captions import find_action"


def test_suggestions_change_nothing_until_they_are_accepted_and_undo_takes_that_back(blender):
    blender(IMPORT)
    blender(NAMELESS)
    blender("before = file_contents(); bpy.ops.rigmate.suggest_captions()")
    assert blender("file_contents() == before, 'rigmate_caption' in walk") == [True, False]
    assert blender("{name: (each.use, each.is_pose) for name, each in suggestions().items()}") == {
        "Take 001": [True, False],
        "Walk": [False, True],
    }
    assert "Model-labelled" in blender("drawn('RIGMATE_PT_captions').text")

    blender("""
        suggestions()['Take 001'].name = 'Walk'
        pose['rigmate'] = {'settings': {'transferred_from': 'Take 001'}}
        bpy.ops.ed.undo_push(); bpy.ops.rigmate.accept_captions(); bpy.ops.ed.undo_push()
    """)
    assert blender("pose.name, walk.name, track.name, track.strips[0].name") == ["Walk", *["Walk.001"] * 3]
    assert blender("pose['rigmate']['settings']['transferred_from']") == "Walk.001"
    assert blender("walk.rigmate_prompt").startswith("walks")
    record = blender("walk['rigmate_caption'].to_dict()")
    assert (record["labelled_by"], record["earlier_name"], record["format_version"]) == ("model", "Take 001", 1)

    blender("bpy.ops.ed.undo()")
    assert blender("sorted(suggestions()), bpy.data.actions['Take 001'].rigmate_prompt") == [["Take 001", "Walk"], ""]


def test_an_animators_prompt_and_a_track_name_that_others_share_stay(blender):
    blender(IMPORT)
    blender(NAMELESS)
    blender("""
        walk.rigmate_prompt = 'struts'; bpy.ops.rigmate.suggest_captions()
        bpy.ops.rigmate.accept_captions(rename=False)
    """)
    assert blender("walk.name, walk.rigmate_prompt") == ["Take 001", "struts"]
    blender("""
        shared = rig.animation_data.nla_tracks.new(); shared.strips.new('Own', 1, pose); shared.name = track.name
        suggestions()['Take 001'].name = 'Stroll'; bpy.ops.rigmate.accept_captions()
    """)
    assert blender("walk.name, track.name") == ["Stroll", "Take 001"]


def test_a_rig_without_actions_is_refused(blender):
    assert "no actions to caption" in blender("add_rig(); run('suggest_captions').error")
    assert not blender("bpy.ops.rigmate.accept_captions.poll()")

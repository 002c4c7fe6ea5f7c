"""Clips that loop, follow a curve or go to a target."""

import pytest

ADD_CURVE = """
    curve = bpy.data.curves.new('Way', 'CURVE')
    curve.dimensions, curve.bevel_depth = '3D', 0.3
    spline = curve.splines.new('BEZIER')
    spline.bezier_points.add(2)
    for point, place in zip(spline.bezier_points, [(0, 0, 0), (0.6, 0.15, 0), (1.2, 0, 0)]):
        point.co, point.handle_left_type, point.handle_right_type = place, 'AUTO', 'AUTO'
    way = bpy.data.objects.new('Way', curve)
    bpy.context.scene.collection.objects.link(way)
    way.location = 4, 2, 0
"""


@pytest.mark.parametrize("root_motion", ["HIPS", "ROOT", "OBJECT", "IN_PLACE"])
def test_a_loop_ends_as_it_starts_but_for_its_travel(blender, root_motion):
    blender(
        """
        rig = add_rooted_rig()
        succeed('generate', loop=True, seconds=1, root_motion=root_motion)
        action = rig.animation_data.action
        ends = {(each.data_path, each.array_index): each.evaluate(25) - each.evaluate(1) for each in active_curves(rig)}
        """,
        root_motion=root_motion,
    )
    assert blender("action.use_frame_range, action.use_cyclic, action.frame_range") == [True, True, [1, 25]]
    travels = {"HIPS": ['pose.bones["hips"].location'], "ROOT": ['pose.bones["root"].location'], "OBJECT": ["location"]}
    assert blender("{path for (path, _), change in ends.items() if abs(change) > 1e-4}") == travels.get(root_motion, [])


def test_a_prompt_that_asks_for_a_loop_gives_a_cyclic_action(blender):
    blender("rig = add_rooted_rig(); succeed('generate', prompt='walk cycle', seconds=1)")
    assert blender("rig.animation_data.action.use_cyclic")


@pytest.mark.parametrize("root_motion", ["HIPS", "ROOT", "OBJECT"])
def test_a_clip_goes_along_a_curve_from_its_first_point(blender, root_motion):
    blender("rig = add_rooted_rig(); rig.location, rig.rotation_euler.z = (-1, 0, 0.5), 2")
    blender(ADD_CURVE)
    blender("succeed('generate', follow='Way', seconds=1.5, root_motion=mode)", mode=root_motion)
    hips = blender("heads(rig, [1, 37], 'hips')")
    assert hips == [pytest.approx([x, 2, 1.4], abs=0.15) for x in (4, 5.2)]
    if root_motion != "HIPS":
        assert blender("heads(rig, [1, 37], 'root')") == [pytest.approx([x, 2, 0.5], abs=0.1) for x in (4, 5.2)]
    assert blender("bpy.data.curves.keys()") == ["Way"]


@pytest.mark.parametrize("start", ["NEW", "END"])
def test_a_clip_goes_to_a_target_at_its_own_pace(blender, start):
    blender(
        """
        rig = block(add_rig(), [1, 5])
        rig.location = 2, 0, 0
        target = add_mesh(0)
        target.location = 2.5, -1, 0
        bpy.context.scene.rigmate.follow = target
        succeed('generate', own_pace=True, seconds=30, start=start)
        last = int(rig.animation_data.action.frame_range[1])
        """,
        start=start,
    )
    assert 12 < blender("last") < 200
    assert blender("heads(rig, [1, last], 'hips')[:, :2]") == [
        pytest.approx(each, abs=0.15) for each in ([2, 0], [2.5, -1])
    ]


@pytest.mark.parametrize(
    "hiding", ["target.hide_viewport = True", "bpy.context.view_layer.layer_collection.children[0].exclude = True"]
)
def test_a_target_that_blender_does_not_evaluate_is_found_where_it_is(blender, hiding):
    blender(f"""
        target, guides = bpy.data.objects.new('Target', None), bpy.data.collections.new('Guides')
        bpy.context.scene.collection.children.link(guides)
        guides.objects.link(target)
        {hiding}
        target.location, was_disabled = (1, -2, 0), target.hide_viewport
    """)
    assert blender("addon.rig.follow_path.points_of(target, bpy.context.scene)") == [pytest.approx([1, 0, 2])]
    assert blender("target.hide_viewport == was_disabled and len(bpy.data.scenes) == 1")


def test_a_deleted_target_is_not_followed(blender):
    blender("""
        bpy.ops.object.empty_add(location=(0, -0.5, 0))
        bpy.context.scene.rigmate.follow = bpy.context.object
        bpy.ops.object.delete()
        add_rig()
    """)
    assert "'Empty' has been deleted" in blender("run('generate', seconds=0.5).error")


def test_a_curve_is_followed_as_its_hooks_bend_it(blender):
    blender(ADD_CURVE)
    last = blender("""
        hook = way.modifiers.new('', 'HOOK')
        hook.object = add_mesh(1)
        hook.vertex_indices_set([6, 7, 8])
        hook.matrix_inverse = Matrix.Translation((4, 2, 0))
        hook.object.location.y = 3
        way.modifiers.new('', 'ARRAY')
        bpy.context.view_layer.update()
        addon.rig.follow_path.points_of(way, bpy.context.scene)[-1]
    """)
    assert last == pytest.approx([5.2, 0, -5], abs=1e-4)

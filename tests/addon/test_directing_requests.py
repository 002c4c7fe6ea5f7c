"""What the Directing panel reads from the scene, what it refuses, and what a take remembers of it."""

from math import cos, sin

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

QUICK = settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
SET_UP = "rig = add_rooted_rig(); scene = bpy.context.scene; panel, ops = scene.rigmate, bpy.ops.rigmate"
DIRECTED = {"speed", "direction", "turn", "pins", "look_at", "ground", "seat"}


@pytest.fixture(autouse=True)
def rig(blender):
    blender(SET_UP)
    blender("sent = lambda operator='generate', **arguments: request_of(operator, **arguments).to_json()")


def test_a_plain_request_has_overlap_and_automatic_fingers_and_no_directing(blender):
    plain = blender("sent()")
    assert (plain["overlap"], plain["fingers"], DIRECTED & plain.keys()) == (1, "auto", set())
    blender("panel.overlap = 0.3; block(rig, [1, 9])")
    assert blender("[sent(each)['overlap'] for each in ('generate', 'inbetween', 'edit')]") == [0.3] * 3
    assert blender("add_rig(); moved = sent('transfer', source=rig.name); moved['overlap'], moved['fingers']") == [
        0.3,
        "auto",
    ]


def test_numbers_count_while_ticked_and_arguments_always(blender):
    numbers = "[request.get(name) for name in ('speed', 'direction', 'turn')]"
    assert blender(f"panel.speed, panel.turn = 1.4, radians(-90); request = sent(); {numbers}") == [1.4, None, -90]
    assert blender(f"panel.use_turn = False; request = sent(direction=0); {numbers}") == [1.4, 0, None]
    assert blender(f"panel.use_directing = False; request = sent(turn=radians(45)); {numbers}") == [None, None, 45]


def test_a_control_stands_for_the_joint_that_it_steers(blender):
    steered = {
        "hand_ik.L": "DEF-hand.L",
        "hand_fk.L": "DEF-hand.L",
        "ORG-hand.L": "DEF-hand.L",
        "forearm_fk.R": "DEF-forearm.R",
        "foot_ik.R": "DEF-foot.R",
        "thigh_ik_target.L": "DEF-shin.L",
        "head": "DEF-spine.006",
        "torso": "DEF-spine.002",
    }
    found = blender(
        """
        rig = open_rigify('basic_human')
        for number, name in enumerate(names):
            bpy.ops.rigmate.add_pin(bone=name, frame_start=1 + 2 * number, frame_end=2 + 2 * number)
        request = sent()
        joints = [request['skeleton']['joints'][pin['joint']] for pin in request['pins']]
        assert distance(*(np.array([each['position'] for each in some]) for some in (joints, request['pins']))) < 1e-3
        [each['name'] for each in joints]
        """,
        names=list(steered),
    )
    assert found == list(steered.values())
    with pytest.raises(pytest.fail.Exception, match="'root' does not steer one part"):
        blender("bpy.ops.rigmate.add_pin(bone='root')")


def test_one_press_pins_the_active_bone_where_it_is(blender):
    pin = blender("""
        rig.location.x, scene.frame_current, rig.data.bones.active = 2, 10, rig.data.bones['hand.L']
        ops.add_pin()
        pin = rig.rigmate_pins[0]
        pin.bone, pin.location, pin.frame_start, pin.frame_end
    """)
    assert pin == ["hand.L", pytest.approx([2.71, 0.01, 1.43]), 10, 250]
    blender("pin.target = add_object('Table', None, (1, 1, 1)); pin.target.rotation_euler.z = 1")
    blender("ops.place_target(kind='PIN', place='BONE')")
    assert blender("z_up(sent()['pins'][0]['position'])") == pytest.approx([2.71, 0.01, 1.43], abs=1e-4)
    assert blender("ops.remove_target(kind='PIN'); len(rig.rigmate_pins), bpy.data.objects['Table'].users") == [0, 1]


def test_a_moving_target_is_sampled_within_the_clip_and_the_scene_is_left_alone(blender):
    blender("""
        other = block(add_rig(), [1, 30])
        other.hide_viewport, bpy.context.view_layer.objects.active = True, rig
        mover = add_mover((0, -1, 1), (1, -1, 1), (1, 30))
        ops.add_pin(bone='hand.L', target=other.name, subtarget='hand.R', frame_start=-5, frame_end=14)
        ops.add_look(target='Mover', frame_start=20, frame_end=500)
        scene.frame_set(10)
        mover.location.z = 7  # not keyed
        before = file_contents()
        request = sent(seconds=0.5)
        pin, look = *request['pins'], *request['look_at']
    """)
    assert blender("file_contents() == before, mover.location.z, other.hide_viewport") == [True, 7, True]
    assert blender("pin['frames'], look['frames']") == [[0, 4], [10, 12]]
    blender("other.hide_viewport = False")
    assert blender("distance(z_up(pin['position']), heads(other, range(10, 15), 'hand.R'))") < 1e-4
    assert blender("distance(z_up(look['position']), places_of(mover, range(20, 23)))") < 1e-4


def test_at_its_own_pace_a_clip_has_its_targets_whatever_the_length(blender):
    blender("panel.follow = add_object('Goal', None, (0, -9, 0)); ops.add_look(frame_start=100, frame_end=120)")
    assert blender("sent(seconds=1, own_pace=True)['look_at'][0]['frames']") == [99, 119]


def test_a_pin_on_a_bone_that_your_pose_moves_is_left_out(blender):
    blender("rig = add_detailed_rig(); ops.add_pin(bone='sword')")
    assert "pins" in blender("sent()")
    assert "pins" not in blender("move(rig, 'sword', (0, 0, 0.3)); sent()")


def test_a_target_on_the_boat_that_carries_the_rig_stands_still(blender):
    assert blender("""
        rig.parent = add_object('Wheel', None, (0.3, -0.4, 1)).parent = add_mover((0, 0, 0), (5, 0, 1), (1, 13))
        ops.add_pin(bone='hand.L', target='Wheel')
        distance(z_up(sent(seconds=0.5)['pins'][0]['position']), np.array([0.3, -0.4, 1]))
    """) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("panel.turn = 1; panel.follow = add_object('Goal')", "Follow cannot be combined with Turn"),
        ("panel.seat = add_chair(); panel.root_motion = 'IN_PLACE'", "Seat cannot be combined with In Place"),
        ("panel.seat = add_mesh(3)", "'Mesh' has no level surface"),
        ("panel.ground.add().object = add_chair(); panel.loop = True", "Ground cannot be combined with Loop"),
        ("panel.ground.add().object = add_skin(HUMAN, rig)", "Ground has no object, other than those of 'Human'"),
        ("panel.seat = add_chair(); scene.collection.objects.unlink(panel.seat)", "'Chair' has been deleted"),
        ("ops.add_pin(bone='hand.L'); rig.data.bones['hand.L'].name = 'paw'", "no bone named 'hand.L'"),
        ("ops.add_pin(bone='head'); ops.add_pin(bone='head', frame_start=5)", "on 'head' are both on frame 5"),
        ("add_object('Cup').parent = rig; ops.add_look(target='Cup')", "'Cup' moves with 'Human'"),
    ],
)
def test_what_cannot_be_directed_is_refused_in_the_panels_words(blender, setup, message):
    assert message in blender(f"{setup}; before = file_contents(); run('generate').error")
    assert blender("file_contents() == before")


def test_ground_is_what_is_near_with_modifiers_and_instances_but_not_the_rig_or_the_seat(blender):
    corners = blender("""
        stairs = add_boxes('Stairs', ((-1, -1, 0), (1, -2, 0.2)))
        array = stairs.modifiers.new('', 'ARRAY')
        array.count, array.relative_offset_displace, stairs.hide_viewport = 2, (0, -1, 1), True
        rock, rocks = add_boxes('Rock', ((0, 0, 0), (1, 1, 0.1))), bpy.data.collections.new('Rocks')
        rocks.objects.link(rock)
        scene.collection.objects.unlink(rock)
        things = [stairs, add_skin(HUMAN, rig), add_chair(), add_object('Near', None, (2, 0, 0)), add_object('Far')]
        things[-1].location.x, things[-2].scale.x = 500, -1
        panel.ground_collection, panel.seat = bpy.data.collections.new('Set'), things[2]
        for each in things:
            panel.ground_collection.objects.link(each)
        for each in things[-2:]:
            each.instance_type, each.instance_collection = 'COLLECTION', rocks
        ground = sent()['ground']
        corners = z_up(ground['vertices'])[ground['triangles']]
        len(corners), corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    """)
    assert corners == [36, pytest.approx([-1, -3, 0], abs=1e-4), pytest.approx([2, 1, 0.4], abs=1e-4)]
    assert blender("""
        tops = corners[np.isclose(corners[..., 2], 0.1).all(axis=1)]
        np.sign(np.cross(tops[:, 1] - tops[:, 0], tops[:, 2] - tops[:, 0])[:, 2])
    """) == [1, 1], "a mirrored object's top still faces up"


def test_dense_ground_is_cut_to_the_way_or_refused(blender):
    blender("add_terrain(40, 250); bpy.context.view_layer.objects.active = rig")
    blender("reach = lambda **given: np.abs(sent(ground='Terrain', **given)['ground']['vertices']).max()")
    assert 7 < blender("reach(seconds=2.5)") < 9, "as far as a walk goes, since a run's reach has too many triangles"
    assert 4 < blender("reach(seconds=2.5, speed=0.5)") < 5
    error = blender("run('generate', ground='Terrain', seconds=10).error")
    assert "most of them in 'Terrain'. The limit is 50,000" in error


@QUICK
@given(seed=st.integers(0, 1000), radius=st.floats(0.1, 5), count=st.integers(1, 4))
def test_a_region_holds_all_within_its_radius_and_little_more(blender, seed, radius, count):
    inside, outside = blender(
        """
        dice = np.random.default_rng(seed)
        line, points = dice.uniform(-5, 5, (count, 3)), dice.uniform(-10, 10, (400, 2))
        stops = np.linspace(line[:-1], line[1:], 400).reshape(-1, 3) if count > 1 else line
        distances = np.linalg.norm(points[:, None] - stops[:, [0, 2]], axis=-1).min(axis=1)
        is_held = addon.generate.ground.Region([(line, radius)]).touches(points, points)
        distances[is_held].max(initial=0), distances[~is_held].min(initial=99)
        """,
        seed=seed,
        radius=radius,
        count=count,
    )
    assert inside < radius + 0.2 and outside > radius


@QUICK
@given(
    height=st.floats(0.3, 0.7),
    width=st.floats(0.4, 2),
    back=st.just(0) | st.floats(0.25, 0.8),
    arms=st.sampled_from([0, 0.2]),
    turn=st.floats(-3, 3),
    scale=st.sampled_from([0.01, 1, 100]),
)
def test_a_chair_gives_the_middle_of_its_seat_and_the_way_from_its_back(
    blender, height, width, back, arms, turn, scale
):
    position, facing = blender(
        """
        chair = add_chair(*shape)
        chair.location, chair.rotation_euler.z, chair.scale = np.array([3, 2, 1]) * scale, turn, [scale] * 3
        seat = addon.generate.seat.read_seat(bpy.context, chair)
        z_up(seat.position) / scale, None if seat.facing is None else z_up(seat.facing)
        """,
        shape=[height, width, back, arms],
        turn=turn,
        scale=scale,
    )
    assert position[:2] == pytest.approx([3, 2], abs=0.03) and position[2] == pytest.approx(1 + height, abs=1e-3)
    assert facing == (pytest.approx([sin(turn), -cos(turn), 0], abs=0.02) if back else None)


def test_an_empty_is_a_seat_that_faces_along_its_minus_y(blender):
    seat = blender("add_object('Spot', None, (1, -2, 0.5)).rotation_euler.z = radians(90); sent(seat='Spot')['seat']")
    assert seat == {"position": pytest.approx([1, 0.5, 2]), "facing": pytest.approx([1, 0, 0], abs=1e-6)}


def test_each_tool_takes_the_fields_that_suit_it(blender):
    blender("""
        block(rig, [1, 9])
        panel.speed, panel.seat = 1, add_chair()
        panel.ground.add().object = add_boxes('Floor', ((-3, -3, -1), (3, 3, 0)))
        ops.add_pin(bone='hand.L', frame_start=5)
        ops.add_look(frame_start=5)
    """)
    places = {"pins", "look_at", "ground"}
    assert DIRECTED & blender("sent('inbetween')").keys() == DIRECTED & blender("sent('edit')").keys() == places
    extension = blender("sent(start='END', seconds=1)")
    assert DIRECTED & extension.keys() == places | {"speed", "seat"}
    assert extension["pins"][0]["frames"] == [extension["keys"][-1]["frame"], extension["keys"][-1]["frame"] + 24]
    assert "Speed cannot be used through later keys" in blender("run('generate', start='POSE').error")
    assert "pins" not in blender("select(rig, 'head'); sent('edit', only_selected=True)")
    batch = blender("""
        add_rig()
        with mock.patch.object(addon.client.jobs.RequestQueue, 'start', side_effect=RigmateError('Not sent')):
            with mock.patch.object(addon.client.jobs.RequestQueue, 'add') as add:
                run('batch', rigs='SCENE')
        [list(call.args[0].to_json()) for call in add.call_args_list]
    """)
    assert [DIRECTED & set(each) for each in batch] == [places | {"speed"}, {"speed", "ground"}]


def test_each_gap_has_its_own_prompt_or_else_the_shared_one(blender):
    blender(
        "block(rig, [1, 13, 19, 25, 49]); panel.inbetween_prompt = 'walks'; text = drawn('RIGMATE_PT_inbetween').text"
    )
    assert "1 to 13 13 to 19 19 to 25 25 to 49" in blender("text")
    blender("rows = bpy.context.window_manager.rigmate_gap_rows; rows[0].prompt, rows[3].prompt = 'jumps', 'waves'")
    steps = "[(step['prompt'], step['seconds']) for step in request['sequence']]"
    assert blender(f"request = sent('inbetween'); {steps}") == [["jumps", 0.5], ["walks", 0.5], ["waves", 1]]
    blender(
        "select_keys(rig, 13, 25, 49); addon.ui.key_selection.watch_selection(); drawn('RIGMATE_PT_inbetween').text"
    )
    assert blender("rows[0].prompt, rows[1].prompt") == ["", "waves"]
    blender("request = sent('inbetween', prompt='', gap_prompts='bows\\n')")
    assert blender(steps) == [["bows", pytest.approx((10 + 12) / 24)], ["", pytest.approx(1)]]
    assert blender("sent('inbetween', prompt='runs')['prompt']") == "runs"
    assert "There are 2, and not 1" in blender("run('inbetween', gap_prompts='bows').error")


def test_a_take_remembers_its_directing_after_reopening(blender, tmp_path):
    blender(
        """
        panel.ground.add().object, panel.overlap, panel.speed = add_boxes('Floor', ((-3, -3, -1), (3, 3, 0))), 0.5, 1
        ops.add_pin(bone='hand.L', target=add_object('Cup', None, (0.3, -0.3, 1)).name, location=(0, 0, 0.1))
        ops.add_pin(bone='hand.R', frame_start=100)
        ops.add_look(location=(1, -2, 1.5), frame_end=4)
        first = run('generate', seconds=0.25, turn=0.1)
        ops.remove_ground(), ops.remove_target(kind='LOOK'), ops.add_pin(bone='head')
        panel.overlap, panel.direction = 2, 1
        rig = reopened(rig, folder)
        panel_text()
        bpy.ops.rigmate.reuse_settings()
        """,
        folder=str(tmp_path),
    )
    assert blender("first.warnings") == ["The pin on 'hand.R' is outside frames 1 to 7, and was left out."]
    assert blender("[(pin.bone, pin.enabled) for pin in rig.rigmate_pins]") == [
        ["hand.L", True],
        ["hand.R", True],
        ["head", False],
    ]
    assert "Offset" not in blender("drawn('RIGMATE_PT_directing').text")
    assert "Offset" in blender("rig.rigmate_active_pin = 0; drawn('RIGMATE_PT_directing').text")
    assert blender("bpy.ops.rigmate.discard_take(); sent()") == blender("first.request.to_json()")

"""Generated Rigify rigs are animated through their controls."""

import numpy as np
import pytest

PERCENT, DEGREES = 0.5, 3
LEGS = {"human": 2, "basic_human": 2, "basic_quadruped": 4, "wolf": 4, "cat": 4, "horse": 4, "bird": 2, "shark": 0}


def assert_follows(blender, **arguments) -> dict:
    missed = blender("misses(rig, take, **arguments)", arguments=arguments)
    assert missed["percent"] < PERCENT
    assert missed["degrees"] < DEGREES
    return missed


@pytest.mark.parametrize("kind", LEGS)
def test_the_deforming_bones_follow_the_reply_in_ik_and_in_fk(blender, kind, capsys):
    blender("rig = open_rigify(kind); bpy.data.objects.remove(bpy.data.objects['metarig'])", kind=kind)
    before = blender("file_contents()")
    assert blender("take = animate(rig, seconds=1); take.warnings") == []

    joints = blender("take.request.to_json()['skeleton']['joints']")
    assert [joint["name"] for joint in joints if joint["parent"] is None or "DEF-" not in joint["name"]] == ["root"]
    assert blender("[limb.kind for limb in take.reply.understanding.limbs].count('leg')") == LEGS[kind]
    assert not [name for name in blender("keyed_bones(rig)") if name.startswith(("DEF-", "ORG-", "MCH-", "VIS_"))]
    assert blender("file_contents()")["armatures"] == before["armatures"]
    assert blender("[bone['IK_FK'] for bone in rig.pose.bones if bone.get('IK_FK')]") == []

    in_ik = assert_follows(blender)
    blender("set_on_bones(rig, 'IK_FK', 1.0)")
    in_fk = assert_follows(blender)
    with capsys.disabled():
        figures = [f"{each['percent']:.2f} % and {each['degrees']:.1f}°" for each in (in_ik, in_fk)]
        print(f"\n  {kind}: worst error {figures[0]} in IK, {figures[1]} in FK ", end="")


@pytest.mark.parametrize("kind", ["basic_human", "horse"])
def test_each_limb_keeps_its_mode_and_its_pole(blender, kind):
    settings = "{bone.name: [bone['IK_FK'], bone['pole_vector']] for bone in rig.pose.bones if 'IK_FK' in bone}"
    blender(
        """
        rig = open_rigify(kind)
        rig.pose.bones['thigh_parent.L']['IK_FK'] = 1.0
        rig.pose.bones['upper_arm_parent.L']['IK_FK'] = 0.5
        for name in 'thigh_parent.R', 'upper_arm_parent.L':
            rig.pose.bones[name]['pole_vector'] = True
        rig.update_tag()
        """,
        kind=kind,
    )
    before = blender(settings)
    assert blender("take = animate(rig, prompt='runs'); take.warnings") == []
    assert_follows(blender)
    assert blender(settings) == before
    for mode in (0.0, 1.0):
        blender("set_on_bones(rig, 'IK_FK', mode)", mode=mode)
        assert_follows(blender)


def test_a_pole_that_is_off_is_ready_to_be_switched_on(blender):
    blender("rig = open_rigify('basic_human'); take = animate(rig); set_on_bones(rig, 'pole_vector', True)")
    assert_follows(blender)


def test_main_controls_carry_the_motion_and_tweaks_the_remainder(blender):
    travel, turn = blender("""
        rig = open_rigify('basic_human')
        animate(rig, seconds=1)
        names = keyed_bones(rig) - {'root'}
        (
            {name: np.abs(keyed_values(rig, name, 'location')).max(initial=0) for name in names},
            {name: np.abs(keyed_values(rig, name, 'rotation_quaternion'))[:, 1:].max(initial=0) for name in names},
        )
    """)
    assert min(travel[name] for name in ("torso", "foot_ik.L", "hand_ik.R")) > 0.3
    assert max(metres for name, metres in travel.items() if "tweak" in name) < 0.05
    assert max(metres for name, metres in travel.items() if "fk" in name) < 0.002
    assert min(turn[name] for name in ("hips", "chest", "neck", "thigh_fk.L")) > 0.005
    assert max(turn[name] for name in ("foot_spin_ik.L", "foot_heel_ik.L")) < 1e-4


def test_a_posed_scaled_and_turned_rig_with_other_parents_for_its_hands(blender):
    blender("""
        rig = open_rigify('basic_human')
        rig.scale, rig.rotation_euler.z = (0.01,) * 3, 2
        bones = rig.pose.bones
        bones['upper_arm_parent.L']['IK_parent'], bones['upper_arm_parent.R']['IK_parent'] = 2, 4
        bones['torso']['head_follow'] = bones['thigh_parent.L']['FK_limb_follow'] = 1.0
        bones['foot_heel_ik.L'].rotation_euler.x = bones['shin_tweak.R'].location.x = 0.5
        rig.update_tag()
    """)
    assert blender("take = animate(rig); take.warnings") == []
    assert_follows(blender)


def test_the_face_and_a_posed_hand_stay_as_they_are(blender):
    keyed, jaw, bends = blender("""
        rig = open_rigify('human')
        rig.pose.bones['jaw_master'].rotation_quaternion = 0.99, 0.14, 0, 0
        rig.pose.bones['f_index.01_master.L'].scale.y = 0.6
        before = bend(rig, 'DEF-f_index.02.L', 1)
        animate(rig)
        after = [bend(rig, f'DEF-f_index.02.{side}', 9) for side in 'LR']
        keyed_bones(rig), rig.pose.bones['jaw_master'].rotation_quaternion.x, [before, *after]
    """)
    assert not {"jaw_master", "eyes", "lip.T", "f_index.01_master.L"} & set(keyed)
    assert jaw == pytest.approx(0.14)
    assert bends[1] == pytest.approx(bends[0], abs=0.5)
    assert 5 < bends[2] < bends[0]


def test_an_excluded_arm_travels_with_the_chest_although_its_hand_hangs_from_the_root(blender):
    before, *after = blender("""
        rig = open_rigify('basic_human')
        rig.pose.bones['hand_ik.L'].location = 0.1, -0.1, 0.1
        rig.pose.bones['upper_arm_fk.L'].rigmate_excluded = True
        def hand_from_shoulder(frame):
            shoulder, hand = world_matrices(rig, [frame], ['DEF-shoulder.L', 'DEF-hand.L'])[0]
            return np.linalg.inv(shoulder) @ hand
        before = hand_from_shoulder(1)
        animate(rig, seconds=1)
        [before, *map(hand_from_shoulder, (1, 12, 25))]
    """)
    np.testing.assert_allclose(after, [before] * 3, atol=2e-3)


def test_root_motion_on_a_scaled_root_control(blender):
    travel = blender("""
        from mathutils import Matrix
        rig = open_rigify('basic_human')
        start = Matrix.Translation((3, 1, 0.5)) @ Matrix.Rotation(1, 4, 'Z') @ Matrix.Scale(2, 4)
        rig.pose.bones['root'].matrix_basis = start
        take = animate(rig, seconds=1, root_motion='ROOT')
        [np.ptp(keyed_values(rig, name, 'location'), axis=0).max() for name in ('root', 'torso')]
    """)
    assert blender("take.warnings") == []
    assert travel[0] > 0.5 > 0.15 > travel[1]
    assert_follows(blender, start=blender("np.array(start)"))


def test_a_fist_gets_no_warning(blender):
    assert blender("animate(open_rigify('human'), seconds=0.1, fingers='FIST').warnings") == []


def test_a_warning_passes_over_the_constraints_that_tie_the_mechanism_together(blender):
    (warning,) = blender("""
        rig = open_rigify('basic_human')
        rig.pose.bones['ORG-hand.L'].constraints.new('COPY_ROTATION').target = add_mesh(0)
        animate(rig, seconds=0.1).warnings
    """)
    blamed = warning.partition("Check the constraints on")[2]
    assert "ORG-hand.L" in blamed
    assert "DEF-" not in blamed
    assert "more" not in blamed

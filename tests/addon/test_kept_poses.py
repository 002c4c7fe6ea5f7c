"""Fingers, arm spacing, and the bones that stay the animator's."""

import numpy as np
import pytest

POSE = "rig.pose.bones[name].rotation_quaternion = np.cos(0.35), np.sin(0.35), 0, 0"
POSED_DEGREES = np.degrees(0.7)


def finger_bends(blender, fingers: str) -> list[float]:
    """Of a posed hand and of a flat one."""
    blender(f"rig = add_detailed_rig(); name = 'index2.L'; {POSE}")
    assert "WARNING" not in blender("generate(fingers=fingers)", fingers=fingers)
    return blender("[bend(rig, f'index2.{side}', 9) for side in 'LR']")


def test_by_default_a_posed_hand_is_kept_and_a_flat_one_relaxes(blender):
    posed, flat = finger_bends(blender, "AUTO")
    assert posed == pytest.approx(POSED_DEGREES, abs=0.1)
    assert 5 < flat < 35


def test_keeping_the_pose_keeps_a_flat_hand_too(blender):
    assert finger_bends(blender, "KEEP") == pytest.approx([POSED_DEGREES, 0], abs=0.1)


@pytest.mark.parametrize(("fingers", "least", "most"), [("RELAXED", 5, 35), ("FIST", 60, 120)])
def test_a_chosen_shape_replaces_the_pose(blender, fingers, least, most):
    left, right = finger_bends(blender, fingers)
    assert left == pytest.approx(right, abs=0.1)
    assert least < left < most


def test_face_hair_cloth_props_and_excluded_bones_keep_their_pose_and_get_no_keys(blender):
    names = ["jaw", "hair", "skirt", "sword", "forearm.L", "hand.L"]
    blender("rig = add_detailed_rig(); rig.pose.bones['forearm.L'].rigmate_excluded = True")
    blender(f"for name in names: {POSE}", names=names)
    assert blender("animate(rig).warnings") == []
    assert blender("[bend(rig, name, 9) for name in names]") == pytest.approx([POSED_DEGREES] * len(names), abs=0.1)
    assert not set(names) & set(blender("keyed_bones(rig)"))


def test_a_pose_that_came_from_the_earlier_action_is_held_by_the_new_one(blender):
    blender(f"rig = add_detailed_rig(); name = 'jaw'; {POSE}")
    assert blender("""
        rig.pose.bones['jaw'].keyframe_insert('rotation_quaternion')
        animate(rig)
        rig.pose.bones['jaw'].matrix_basis.identity()
        bend(rig, 'jaw', 9)
    """) == pytest.approx(POSED_DEGREES, abs=0.1)


def test_arm_spacing_moves_the_hands_apart(blender):
    usual, spaced = blender("""
        rig, gaps = add_rig(), []
        for bpy.context.scene.rigmate.arm_spacing in 0, np.radians(25):
            generate()
            gaps.append((heads(rig, [1], 'hand.L') - heads(rig, [1], 'hand.R'))[0, 0])
        gaps
    """)
    assert spaced > usual + 0.2


def test_a_bone_of_no_known_role_keeps_its_pose(blender):
    blender("""
        rig, name = add_rig(), 'lump'
        with editing(rig) as bones:
            add_bone(bones, name, (0.05, 0.1, 1.3), (0.1, 0.25, 1.3), 'chest')
    """)
    assert blender(f"{POSE}; animate(rig).roles[name]") == "other"
    assert blender("bend(rig, name, 9)") == pytest.approx(POSED_DEGREES, abs=0.1)


@pytest.mark.parametrize(
    ("rig", "name"),
    [("add_game_rig()", "hips"), ("add_detailed_rig()", "head"), ("open_rigify('basic_human')", "head")],
)
def test_an_even_scale_on_the_hips_or_the_head_is_kept(blender, rig, name):
    blender(f"rig = {rig}; rig.pose.bones[name].scale = [1.5] * 3", name=name)
    assert blender("animate(rig).warnings") == []
    np.testing.assert_allclose(blender("keyed_values(rig, name, 'scale')"), 1.5, atol=1e-4)

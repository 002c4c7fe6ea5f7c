"""What the server is told about an armature."""

import pytest


def weights(blender) -> dict:
    return {joint["name"]: joint.get("weight", "omitted") for joint in blender("joints_sent(rig)")}


def test_joints_are_the_rest_pose_in_the_world_with_y_up(blender):
    joints = blender("""
        rig = add_rig()
        rig.location, rig.rotation_euler, rig.scale = (10, 20, 30), (0, 0, np.pi / 2), (2, 2, 2)
        rig.pose.bones['hips'].location = 5, 5, 5
        joints_sent(rig)
    """)
    by_name = {joint["name"]: joint for joint in joints}
    shin = by_name["shin.L"]  # from (0.095, -0.015, 0.51) to (0.1, 0.02, 0.08) in the armature
    assert shin["position"] == pytest.approx([10.03, 31.02, -20.19])
    assert shin["tip"] == pytest.approx([9.96, 30.16, -20.2])
    assert joints[shin["parent"]]["name"] == "thigh.L"
    assert by_name["hips"]["parent"] is None
    assert [by_name[name]["can_translate"] for name in ("hips", "thigh.L", "shin.L")] == [True, True, False]


def test_without_a_mesh_only_non_deforming_bones_have_a_weight(blender):
    blender("rig = add_rig(); rig.data.bones['toe.L'].use_deform = False")
    assert {name: weight for name, weight in weights(blender).items() if weight != "omitted"} == {"toe.L": 0}


def test_weights_add_up_over_skinned_and_bone_parented_meshes(blender):
    blender("""
        rig = add_rig()
        rig.data.bones['neck'].use_deform = False
        for skin in add_mesh(4), add_mesh(4):
            skin.modifiers.new('', 'ARMATURE').object = rig
            for name in 'hips', 'neck', 'no such bone':
                skin.vertex_groups.new(name=name).add([0, 1, 2], 0.5, 'REPLACE')
        hat, feather, stranger = add_mesh(7), add_mesh(2), add_mesh(5)
        hat.parent, hat.parent_type, hat.parent_bone = rig, 'BONE', 'head'
        feather.parent = hat
        stranger.vertex_groups.new(name='chest').add([0], 1, 'REPLACE')
    """)
    assert {name: weight for name, weight in weights(blender).items() if weight != 0} == {"hips": 3, "head": 9}


def test_a_mirror_modifier_skins_the_other_side(blender):
    blender("""
        rig, half = add_rig(), add_mesh(4)
        half.modifiers.new('', 'MIRROR')
        half.modifiers.new('', 'ARMATURE').object = rig
        half.vertex_groups.new(name='hips').add([0], 1, 'REPLACE')
        half.vertex_groups.new(name='shin.L').add([1, 2, 3], 1, 'REPLACE')
        half.vertex_groups.new(name='shin.R')
    """)
    skinned = {name: weight for name, weight in weights(blender).items() if weight != 0}
    assert skinned == {"hips": 2, "shin.L": 3, "shin.R": 3}


def test_tails_that_an_importer_invented_give_way_to_the_skin(blender):
    blender("rig = add_rig(skinned=True)")
    built = {joint["name"]: joint["tip"] for joint in blender("joints_sent(rig)")}
    sent = blender("""
        with editing(rig) as bones:
            for bone in bones:
                bone.use_connect = False
            for bone in bones:
                bone.tail = bone.head + type(bone.head)((0, 0.3, 0))
        joints_sent(rig)
    """)
    tips = {joint["name"]: joint.get("tip") for joint in sent}
    assert tips["shin.L"] is None
    for leaf in ("toe.L", "head"):
        assert tips[leaf] == pytest.approx(built[leaf], abs=0.1)
    assert blender("inspected().understanding.result().summary") == "An upright body with 2 legs, 2 arms and a head."


@pytest.mark.parametrize(
    ("held_by", "has_envelopes", "toe"),
    [("['head', 'hand.R']", False, "omitted"), ("most", True, "omitted"), ("most", False, 0)],
)
def test_bone_parented_meshes_give_weights_only_if_the_body_is_made_of_them(blender, held_by, has_envelopes, toe):
    blender(f"""
        rig = add_rig()
        most = [bone.name for bone in rig.data.bones if 'toe' not in bone.name]
        for name in {held_by}:
            part = add_mesh(8)
            part.parent, part.parent_type, part.parent_bone = rig, 'BONE', name
        modifier = add_mesh(8).modifiers.new('', 'ARMATURE')
        modifier.object, modifier.use_bone_envelopes = rig, {has_envelopes}
    """)
    assert weights(blender)["toe.L"] == toe
    assert "2 legs, 2 arms" in blender("inspected().understanding.result().summary")

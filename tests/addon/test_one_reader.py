"""A .blend gives the command line the skeleton and the corrections that it gives the add-on."""

import os
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rigmate.core.errors import FileError
from rigmate.core.motion import Motion
from rigmate.formats import read_rig
from rigmate_server.cli.blender import open_rig, process, resolve_corrections
from rigmate_server.cli.corrections import NamedCorrections
from rigmate_server.schemas.skeleton import InspectRequest

RIGS = {
    "locks and marks": """
        rig = add_rig(skinned=True)
        rig.location, rig.rotation_euler, rig.scale = (1, 2, 0), (0, 0, 0.5), (2, 2, 2)
        rig.pose.bones['thigh.L'].lock_location = True, True, True
        rig.pose.bones['spine'].rigmate_hips = rig.pose.bones['hand.R'].rigmate_excluded = True
        rig.rigmate_facing, rig.rigmate_facing_turn, rig.rigmate_base = 'POS_X', 0.3, 'FIXED'
        rig.hide_viewport = True
    """,
    "mirror and bone-parented parts": """
        rig, half, hat = add_rig(), add_mesh(4), add_mesh(7)
        half.modifiers.new('', 'MIRROR')
        half.modifiers.new('', 'ARMATURE').object = rig
        half.vertex_groups.new(name='hips').add([0], 1, 'REPLACE')
        half.vertex_groups.new(name='shin.L').add([1, 2, 3], 1, 'REPLACE')
        half.vertex_groups.new(name='shin.R')
        hat.parent, hat.parent_type, hat.parent_bone = rig, 'BONE', 'head'
        rig.pose.bones['head'].location.x = 1
    """,
    "invented tails": """
        rig = add_rig(skinned=True)
        with editing(rig) as bones:
            for bone in bones:
                bone.use_connect = False
            for bone in bones:
                bone.tail = bone.head + type(bone.head)((0, 30, 0))
    """,
    "declared limbs, on a rig that lies down": """
        rig = add_rig()
        turn_rest_pose(rig, -90, 'X')
        rig.location.z, rig.rigmate_up, rig.rigmate_facing, rig.rigmate_floor = 1, 'POS_Y', 'POS_Z', -0.5
        rig.pose.bones['upper_arm.L'].rigmate_limb, rig.pose.bones['upper_arm.R'].rigmate_limb = 'WING', 'NONE'
        humanoid = {'human_bones': {'head': {'node': {'bone_name': 'head'}}}}
        rig.data['vrm_addon_extension'] = {'vrm1': {'humanoid': humanoid}}
    """,
    "capture that a take has replaced": """
        rig = add_capture(is_folded=True)
        animate(rig)
    """,
    "game rig": """
        rig = add_game_rig()
        rig.pose.bones['ik hand.L'].rigmate_excluded = True
    """,
    "rigify": """
        rig = open_rigify('basic_human')
        rig.pose.bones['torso'].rigmate_hips = rig.pose.bones['hand_ik.L'].rigmate_excluded = True
    """,
}


@pytest.fixture(autouse=True)
def same_blender(monkeypatch):
    """An older Blender cannot open what a newer one has saved."""
    python = os.environ.get("RIGMATE_TEST_BLENDER", sys.executable)
    monkeypatch.setattr(process, "blender_command", lambda: [python, str(process.LAUNCHER)])


def save_and_open(blender, folder):
    blender("bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)", path=str(folder / "rig.blend"))
    return open_rig(folder / "rig.blend")


@pytest.mark.parametrize("kind", RIGS)
def test_one_blend_gives_one_skeleton(blender, tmp_path, kind):
    blender(RIGS[kind])
    sent = blender("take = begin(rig); take.job.cancel(); take.request.skeleton.to_json()")
    request = InspectRequest.model_validate(sent)
    expected, rig = request.skeleton.to_skeleton(), save_and_open(blender, tmp_path)
    assert rig.skeleton.names == expected.names
    for name in ("parents", "positions", "tips", "weights", "can_translate", "hulls", "can_swing"):
        assert_allclose(getattr(rig.skeleton, name), getattr(expected, name), atol=1e-5, err_msg=name)

    found, marked = resolve_corrections(rig, NamedCorrections()), request.corrections
    assert (found.hips, sorted(found.excluded), found.fixed) == (marked.hips, marked.excluded, marked.fixed)
    assert_allclose(found.forward or np.nan, marked.forward or np.nan, atol=1e-6)
    assert (found.limbs, found.floor) == ({limb.joint: limb.kind for limb in marked.limbs}, marked.floor)
    assert (found.up and list(found.up), rig.skeleton.aliases) == (marked.up, expected.aliases)
    poses = [np.nan if each.poses is None else each.poses.positions for each in (rig.skeleton, expected)]
    assert_allclose(*poses, atol=1e-5)


def test_typed_corrections_replace_saved_ones_and_up_is_one_of_blenders_axes(blender, tmp_path):
    blender(RIGS["declared limbs, on a rig that lies down"])
    rig = save_and_open(blender, tmp_path)
    saved = resolve_corrections(rig, NamedCorrections())
    typed = resolve_corrections(rig, NamedCorrections.parse(limbs=["upper_arm.R=fin"], up="y", floor=0))
    limbs = {rig.skeleton.names[joint]: kind for joint, kind in typed.limbs.items()}
    assert (limbs, typed.up, typed.floor) == ({"upper_arm.L": "wing", "upper_arm.R": "fin"}, saved.up, 0)


def test_the_wheel_carries_the_reader_and_its_licence(blender, extension_zip, tmp_path, monkeypatch):
    with zipfile.ZipFile(extension_zip) as extension:
        [name] = [name for name in extension.namelist() if name.startswith("payload/rigmate-")]
        zipfile.ZipFile(extension.open(name)).extractall(packages := tmp_path / "site-packages")
    [info] = packages.glob("*.dist-info")
    assert "License-Expression: MIT AND GPL-3.0-or-later" in (info / "METADATA").read_text(encoding="utf-8")
    assert (info / "licenses/addon/LICENSE").exists()

    monkeypatch.setattr(process, "LAUNCHER", packages / "rigmate_server/cli/blender/launcher.py")
    blender("rig = add_rig(); rig.rigmate_base = 'FIXED'")
    assert save_and_open(blender, tmp_path).corrections.fixed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "warning", "fixed"),
    [("rig.rigmate_facing = 'POS_Z'", "points up or down", True), ("rig.rigmate_format_version = 99", "newer", None)],
)
def test_corrections_that_cannot_be_used_are_only_warned_of(blender, tmp_path, change, warning, fixed):
    blender(f"rig = add_rig(); rig.rigmate_base = 'FIXED'; {change}")
    rig = save_and_open(blender, tmp_path)
    assert rig.corrections == NamedCorrections(fixed=fixed)
    assert [warning in each for each in rig.warnings] == [True]


@pytest.mark.slow
def test_a_linked_rig_and_its_override_keep_their_corrections(blender, tmp_path):
    blender("rig = add_rig(); rig.rigmate_facing = 'POS_Z'; rig.pose.bones['head'].rigmate_excluded = True")
    blender(
        """
        rig = override_of(rig, folder)
        rig.rigmate_base, linked = 'FIXED', rig.override_library.reference
        bpy.context.scene.collection.objects.unlink(linked)
        """,
        folder=str(tmp_path),
    )
    assert save_and_open(blender, tmp_path).corrections == NamedCorrections(excluded=["head"], fixed=True)
    blender("bpy.context.scene.collection.objects.link(linked); bpy.data.objects.remove(rig)")
    assert save_and_open(blender, tmp_path).corrections == NamedCorrections(excluded=["head"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("rig.scale.x = 0", "has a scale of zero"),
        ("constrain(rig, 'a', 'COPY_TRANSFORMS', 'MCH-a')", "has no control that moves a deforming bone"),
    ],
)
def test_a_rig_that_the_add_on_refuses_is_refused_for_the_same_reason(blender, tmp_path, change, message):
    blender("rig = add_chain(['MCH-a', 'a'], [(0, 0, 1), (0, 0, 2), (0, 0, 3)])")
    blender(f"rig.data.bones['MCH-a'].use_deform = False; {change}")
    assert message in blender("error_of(begin, rig)")
    with pytest.raises(FileError, match=f"the armature '.*' {message}"):
        save_and_open(blender, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["human", "wolf", "cat"])  # with faces that are no joints, and tails that are reversed
def test_a_glb_of_a_rigify_rig_moves_the_deforming_bones_as_the_add_on_does(blender, tmp_path, kind):
    names = blender(
        """
        rig, skin = open_rigify(kind), add_mesh(0)
        deforming = [bone for bone in rig.data.bones if bone.use_deform]
        points = [point for bone in deforming for point in (bone.head_local, bone.tail_local, bone.tail_local * 1.001)]
        skin.data.from_pydata(points, [], np.arange(len(points)).reshape(-1, 3).tolist())
        for number, bone in enumerate(deforming):
            skin.vertex_groups.new(name=bone.name).add(range(3 * number, 3 * number + 3), 1, 'REPLACE')
        skin.parent, skin.modifiers.new('', 'ARMATURE').object = rig, rig
        [bone.name for bone in deforming]
        """,
        kind=kind,
    )
    rig = save_and_open(blender, tmp_path)
    rotations, positions, heads = map(
        np.array,
        blender(
            """
            take = animate(rig, prompt='runs')
            bpy.context.scene.frame_set(take.frames[-1])
            take.reply.rotations, take.reply.positions, [rig.pose.bones[name].head for name in names]
            """,
            names=names,
        ),
    )
    rig.save(tmp_path / "out.glb", Motion(30, np.roll(rotations, -1, axis=-1), positions), "runs")
    saved = read_rig(tmp_path / "out.glb")
    played = saved.clip("runs").positions[-1, list(map(saved.skeleton.names.index, names))]
    assert_allclose(played, heads[:, [0, 2, 1]] * [1, 1, -1], atol=0.01 * rig.skeleton.size)

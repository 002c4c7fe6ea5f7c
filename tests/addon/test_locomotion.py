"""The Locomotion Set's button and its export."""

import json

import numpy as np
import pytest

from rigmate.formats import read_rig
from rigmate.formats.gltf.document import load

MAKE = """
    def make(**arguments):
        with contextlib.suppress(RuntimeError):
            bpy.ops.rigmate.locomotion(seed=0, **arguments)
        return [(notice.level.value, notice.text) for notice in state.notices]

    def export(path, **arguments):
        with contextlib.suppress(RuntimeError):
            bpy.ops.rigmate.export_locomotion(filepath=path, **arguments)
        return state.notices[0].level.value

    def everything():
        names = {each.name: each.data.name for each in bpy.data.objects}
        return file_contents(), names, rig.data.bones.keys(), [each.matrix_basis[:] for each in rig.pose.bones]

    def add_keyed_rig():
        rig = add_rig(skinned=True)
        rig.pose.bones["hips"].location.x = 3
        rig.pose.bones["hips"].keyframe_insert("location")
        rig.animation_data.action.name = "Idle"
        return rig
"""


@pytest.fixture(scope="module")
def made(blender_process, relay_url, tmp_path_factory):
    """A file with a set, on a rig that had an action of its own."""
    path = str(tmp_path_factory.mktemp("locomotion") / "set.blend")
    blender_process("restore_helpers(); start_afresh(address)", address=relay_url)
    blender_process(MAKE)
    notices = blender_process("rig = add_keyed_rig(); make(walk_speed=1.2)")
    assert notices == [["INFO", "Keyed 16 clips. Flip through them under Takes."]]
    blender_process("bpy.ops.wm.save_as_mainfile(filepath=path)", path=path)
    return path


@pytest.fixture
def with_set(made, blender):
    blender("bpy.ops.wm.open_mainfile(filepath=path); rig = bpy.context.active_object", path=made)
    blender(
        "def show(name): bpy.context.scene.rigmate.shown_take = [e.action.name for e in rig.rigmate_takes].index(name)"
    )
    return blender


def test_each_clip_is_a_kept_action_with_its_speed_and_footfalls(with_set):
    names = with_set("[entry.action.name for entry in rig.rigmate_takes if entry.is_kept]")
    assert (names[:3], len(names)) == (["Idle", "Idle.001", "Walk Forward"], 17)
    assert with_set("len(curves_of(bpy.data.actions['Idle'])), rig.animation_data.action.name") == [3, "Idle.001"]
    with_set("show('Walk Forward'); action = rig.animation_data.action; first, last = map(int, action.frame_range)")
    assert with_set("[(each.name, each.frame == first) for each in action.pose_markers], action.use_cyclic") == [
        [["Left Foot", True], ["Right Foot", False]],
        True,
    ]
    hips = np.array(with_set("world_matrices(rig, [first, last], ['hips'])[:, 0, :3, 3]"))
    assert np.abs(hips[0, :2]).max() < 0.1  # not where the earlier action had put them
    assert np.linalg.norm(hips[1] - hips[0]) / with_set("(last - first) / 24") == pytest.approx(1.2, rel=0.01)
    assert "Walk Forward: 1.2 a second" in with_set("drawn('RIGMATE_PT_locomotion').text")


def test_a_glb_has_every_clip_and_a_root_bone_and_the_file_is_unchanged(with_set, tmp_path):
    with_set("show('Turn Left 90'); frames = range(1, int(rig.animation_data.action.frame_range[1]) + 1)")
    heads = np.array(with_set("world_matrices(rig, frames)[..., :3, 3]"))[..., [0, 2, 1]] * [1, 1, -1]
    with_set("rig.pose.bones['spine'].location.x = 0.5; before = repr(everything())")
    assert with_set("export(path), repr(everything()) == before", path=str(tmp_path / "a.glb")) == ["INFO", True]

    saved, animations = read_rig(tmp_path / "a.glb"), load(tmp_path / "a.glb").all("animations")
    assert len(saved.clip_names) == 16
    joints = [saved.skeleton.names.index(name) for name in with_set("rig.pose.bones.keys()")]
    assert saved.clip("Turn Left 90", 24).positions[:, joints] == pytest.approx(heads, abs=1e-3)
    walk, root = saved.clip("Walk Forward", 24), saved.skeleton.names.index("Root")
    assert np.linalg.norm(np.diff(walk.positions[:, root], axis=0), axis=1) * 24 == pytest.approx(1.2, rel=0.01)
    notes = {each["name"]: each["extras"]["rigmate"] for each in animations}
    assert notes["Walk Forward"]["footfalls"][0] == {"foot": "Left Foot", "time": 0}
    assert (notes["Walk Forward"]["speed"], notes["Idle"]["loop"]) == (pytest.approx(1.2), True)

    content = (tmp_path / "a.glb").read_bytes()
    assert with_set("export(path, add_root=False), export(path + '.obj'), export(path + '/b.glb')") == ["ERROR"] * 3
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


@pytest.mark.slow
def test_an_fbx_has_a_take_for_each_clip(with_set, tmp_path):
    with_set("show('Run Left'); last = int(rig.animation_data.action.frame_range[1])")
    wanted, name = with_set("world_matrices(rig, [last], ['hips'])[0, 0, :3, 3], rig.name")
    assert with_set("export(path, add_root=False)", path=str(tmp_path / "a.fbx")) == "INFO"
    with_set("bpy.ops.wm.read_homefile(use_empty=True); bpy.ops.import_scene.fbx(filepath=path)")
    with_set("rig = bpy.data.objects[name]; action = bpy.data.actions[f'{name}|Run Left']", name=name)
    with_set("addon.rig.actions.play(rig, action, action.slots[0].handle if hasattr(action, 'slots') else 0)")
    assert with_set("world_matrices(rig, [last], ['hips'])[0, 0, :3, 3]") == pytest.approx(wanted, abs=1e-3)
    notes = json.loads(with_set("rig.pose.bones['hips']['rigmate_locomotion']"))
    assert (len(notes), with_set("len(bpy.data.actions)"), notes["Run Left"]["direction"]) == (16, 16, 90)


def test_cancelling_or_a_rig_without_legs_leaves_nothing(blender):
    blender(MAKE)
    blender(
        "rig = add_keyed_rig(); before = repr(everything()); button = press('locomotion'); bpy.ops.rigmate.cancel()"
    )
    assert blender("send(button, 'TIMER'), repr(everything()) == before, state.job") == ["CANCELLED", True, None]
    [(level, text)] = blender("rig.rigmate_base = 'FIXED'; make()")
    assert (level, "fixed to its base" in text) == ("ERROR", True)
    assert blender("repr(everything()) == before, len(rig.rigmate_takes)") == [True, 0]


@pytest.mark.slow
def test_a_failure_on_the_last_clip_takes_back_the_others(blender):
    blender(MAKE)
    failure = """
        from unittest import mock
        rig = add_keyed_rig()
        before, faults = repr(everything()), [None] * 15 + [RigmateError("No room.")]
        with mock.patch.object(addon.locomotion.job, "store_examples", side_effect=faults):
            notices = make()
        bpy.context.view_layer.update()
        notices, repr(everything()) == before, len(rig.rigmate_takes)
    """
    assert blender(failure) == [[["ERROR", "No room."]], True, 0]


@pytest.mark.slow
def test_a_control_rig_travels_on_its_own_root_and_exports_as_it_plays(blender, tmp_path):
    blender(MAKE)
    assert [level for level, _ in blender("rig = open_rigify('basic_human'); make()")] == ["INFO"]
    blender("bpy.context.scene.rigmate.shown_take = 1; last = int(rig.animation_data.action.frame_range[1])")
    names = ["root", "DEF-foot.L", "DEF-hand.R"]
    heads = np.array(blender("world_matrices(rig, range(1, last + 1), names)[..., :3, 3]", names=names))
    assert heads[-1, 0, 1] < -0.5
    assert blender("export(path)", path=str(tmp_path / "a.glb")) == "INFO"
    saved = read_rig(tmp_path / "a.glb")
    played = saved.clip("Walk Forward", 24).positions[:, list(map(saved.skeleton.names.index, names))]
    assert "Root" not in saved.skeleton.names
    assert played == pytest.approx(heads[..., [0, 2, 1]] * [1, 1, -1], abs=0.01)


def test_an_animals_set_has_a_gallop_that_loops_and_is_exported(blender, tmp_path):
    blender(MAKE)
    notices = blender("rig = add_rig('quadruped'); make()")
    assert notices == [["INFO", "Keyed 17 clips. Flip through them under Takes."]]
    assert blender("action = bpy.data.actions['Gallop Forward']; action.use_cyclic, len(action.pose_markers)") == [
        True,
        4,
    ]
    assert blender("export(path)", path=str(tmp_path / "a.glb")) == "INFO"
    speeds = {each["name"]: each["extras"]["rigmate"]["speed"] for each in load(tmp_path / "a.glb").all("animations")}
    assert speeds["Gallop Forward"] > 1.2 * speeds["Run Forward"]

"""The action that Generate leaves behind."""

import httpx
import pytest


def test_clip_starts_at_the_playhead_and_follows_a_fractional_frame_rate(blender):
    frame_range, fps, playhead = blender("""
        rig, scene = add_rig(), bpy.context.scene
        scene.render.fps, scene.render.fps_base = 25, 2
        scene.frame_set(-5)
        generate(seconds=0.8)
        action = rig.animation_data.action
        action.frame_range, action['rigmate']['fps'], scene.frame_current
    """)
    assert (frame_range, fps, playhead) == ([-5, 5], 12.5, -5)


def test_keys_are_tagged_deselected_and_grouped_by_bone(blender):
    blender("rig = add_rig(); generate(); curves = curves_of(rig.animation_data.action)")
    assert blender("""
        {
            (key.type, key.select_control_point or key.select_left_handle or key.select_right_handle)
            for curve in curves for key in curve.keyframe_points
        }
    """) == [["GENERATED", False]]
    assert blender("all(f'[\"{curve.group.name}\"]' in curve.data_path for curve in curves)")


def test_only_the_channel_of_each_bones_rotation_mode_is_keyed(blender):
    keyed, mode = blender("""
        rig = add_rig()
        rig.pose.bones['head'].rotation_mode = 'ZXY'
        generate()
        curves = [curve for curve in curves_of(rig.animation_data.action) if curve.group.name == 'head']
        sorted({curve.data_path.rpartition('.')[2] for curve in curves}), rig.pose.bones['head'].rotation_mode
    """)
    assert (keyed, mode) == (["rotation_euler", "scale"], "ZXY")


def test_both_takes_and_the_panels_fields_survive_saving(blender, server_url, tmp_path):
    takes, playing, settings = blender(
        """
        rig = add_rig()
        generate(prompt='walks', seed=1)
        settings = bpy.context.scene.rigmate
        settings.prompt, settings.seconds, settings.seed = 'läuft "schnell"', 0.7, 2**31 - 1
        bpy.ops.rigmate.generate()
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.open_mainfile(filepath=path)
        (
            {action.name: action['rigmate'].to_dict() for action in bpy.data.actions},
            bpy.data.objects['Human'].animation_data.action.name,
            bpy.context.scene.rigmate.format_version,
        )
        """,
        path=str(tmp_path / "takes.blend"),
    )
    model = httpx.get(f"{server_url}/v1/health", trust_env=False).json()["models"][0]
    assert [len(take.pop("first_sway")) for take in takes.values()] == [16, 16]
    assert [take.pop("heights")["floor"] for take in takes.values()] == [0, 0]
    options = {"root_motion": "HIPS", "fingers": "AUTO", "arm_spacing": 0, "overlap": 1, "loop": False}
    common = {"format_version": 1, "model": model, "fps": 24, "settings": options}
    assert takes == {
        "walks": {**common, "prompt": "walks", "seed": 1, "seconds": 0.5},
        'läuft "schnell"': {**common, "prompt": 'läuft "schnell"', "seed": 2**31 - 1, "seconds": 0.7},
    }
    assert (playing, settings) == ('läuft "schnell"', 1)


def test_one_undo_takes_a_generation_back(blender):
    before, generated, undone, redone = blender("""
        add_rig()
        bpy.ops.ed.undo_push()
        states = [file_contents()]
        bpy.ops.rigmate.generate('EXEC_DEFAULT', True, seconds=0.5)
        for step in bpy.ops.ed.undo, bpy.ops.ed.redo:
            states.append(file_contents())
            step()
        [*states, file_contents()]
    """)
    assert generated != before
    assert (undone, redone) == (before, generated)


def test_an_unkeyed_pose_on_another_rig_is_left_alone(blender):
    location = blender("""
        other = add_rig('quadruped')
        other.pose.bones['hips'].keyframe_insert('location')
        add_rig()
        other.pose.bones['hips'].location.x = 3
        generate()
        other.pose.bones['hips'].location
    """)
    assert location == [3, 0, 0]


@pytest.mark.parametrize("earlier", ["pass", "rig.keyframe_insert('location')"])
def test_a_failure_while_writing_is_rolled_back(blender, earlier):
    blender(f"rig = add_rig(); {earlier}")
    before = blender("file_contents()")
    blender("""
        with contextlib.suppress(MemoryError), keying(rig, current_changes(rig)):
            raise MemoryError
    """)
    assert blender("file_contents()") == before

"""The animator keeps working while a job runs."""

import httpx
import pytest


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        ("bpy.data.objects.remove(rig)", "is gone"),
        ("bpy.data.objects.remove(rig); add_rig()", "is gone"),
        ("bpy.ops.wm.read_homefile(use_empty=True); add_rig()", "is gone"),
        ("with editing(rig) as bones: bones['head'].tail.z += 0.1", "changed"),
        ("with editing(rig) as bones: bones.remove(bones['toe.L'])", "changed"),
        ("rig.data.bones['head'].name = 'skull'", "changed"),
        ("bpy.ops.object.mode_set(mode='EDIT'); rig.data.edit_bones['head'].tail.z += 0.1", "changed"),
    ],
)
def test_a_reply_for_a_rig_that_is_no_more_is_dropped(blender, meanwhile, message):
    blender("rig = add_rig(); generation = begin(rig)")
    blender(meanwhile)
    before = blender("file_contents()")
    assert message in blender("error_of(generation.finish, bpy.context.scene)")
    assert blender("file_contents()") == before


@pytest.mark.parametrize(
    "meanwhile",
    [
        "rig.name = 'Renamed'; add_rig()",
        "rig.location.x = 4; bpy.context.scene.frame_set(50)",
        "rig.pose.bones['hips'].rotation_mode = 'YXZ'",
        "with editing(rig) as bones: bones['head'].roll = 1",
        "rig.hide_viewport = True",
        "bpy.ops.object.mode_set(mode='EDIT')",
        "bpy.ops.ed.undo_push(); add_mesh(1); bpy.ops.ed.undo_push(); bpy.ops.ed.undo()",
    ],
)
def test_harmless_changes_do_not_lose_the_reply(blender, meanwhile):
    blender("rig = add_rig(); rig['original'] = True; generation = begin(rig)")
    blender(meanwhile)
    assert blender("generation.finish(bpy.context.scene).warnings == generation.job.reply.result().warnings")
    animated = blender("""
        rigs = [each for each in bpy.data.objects if each.animation_data]
        [('original' in rig, rig.animation_data.action.frame_range) for rig in rigs]
    """)
    assert animated == [[True, [1, 13]]]


@pytest.mark.parametrize(
    "interruption",
    [
        "bpy.ops.rigmate.cancel()",
        "bpy.ops.wm.read_homefile(use_empty=True)",
        "addon.unregister(); addon.register()",
    ],
)
def test_an_abandoned_job_is_cancelled_on_the_server(blender, server_url, interruption):
    blender(f"generation = state.job = begin(add_rig(), seconds=120); {interruption}")
    assert blender("state.job is None")
    assert "cancelled" in blender("error_of(generation.job.reply.result)")
    job = httpx.get(f"{server_url}/v1/jobs/{blender('generation.job.latest.id')}", trust_env=False).json()
    assert job["state"] == "cancelled"
    assert blender("file_contents()")["actions"] == {}


@pytest.mark.parametrize(
    ("travel", "moved", "call"),
    [
        ("hips", "rig", "'inbetween'"),
        ("hips", "rig", "'edit'"),
        ("hips", "rig", "'generate', prompt='walks forward', start='END', seconds=0.5, root_motion='OBJECT'"),
        ("hips", "rig", "'generate', prompt='walks forward', start='END', follow='Goal', own_pace=True"),
        ("", "parent", "'edit'"),
    ],
)
def test_new_motion_in_an_action_goes_with_a_rig_that_is_moved_meanwhile(blender, travel, moved, call):
    blender(f"""
        from unittest import mock

        def motion(is_moved):
            start_afresh(os.environ['RIGMATE_SERVER'])
            parent, goal = add_mesh(1), add_mesh(1)
            goal.name, goal.location.y = 'Goal', -1
            rig = block(add_rig(), [1, 11], travel={travel!r})
            key_rotation(rig.pose.bones['hips'], (0, 1.5, 0), 11)
            rig.parent, finish = parent if {moved} is parent else None, KeyingJob.finish
            place = np.eye(4)

            def move_and_finish(self, scene):
                if is_moved:
                    {moved}.location.x, {moved}.rotation_euler.z, {moved}.scale = 4, 1, (2, 2, 2)
                place[:] = {moved}.matrix_basis
                return finish(self, scene)

            with mock.patch.object(KeyingJob, 'finish', move_and_finish):
                succeed({call})
            return (np.linalg.inv(place) @ world_matrices(rig, range(1, 24)))[..., :3, 3]
    """)
    assert blender("distance(motion(True), motion(False))") < 1e-4

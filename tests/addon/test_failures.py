"""Whatever goes wrong, the animator is told and the file stays as it was."""

import math

import pytest


def refusal(blender, **arguments) -> str:
    before = blender("file_contents()")
    (message,) = blender("generate(**arguments)", arguments=arguments)["ERROR"]
    assert blender("file_contents()") == before
    return message


def test_server_down(blender, dead_address):
    blender("add_rig().keyframe_insert('location'); os.environ['RIGMATE_SERVER'] = address", address=dead_address)
    assert f"No Rigmate server answers at {dead_address}" in refusal(blender)


def test_a_script_gets_the_error_as_an_exception(blender):
    message = blender("""
        add_rig()
        message = None
        try:
            bpy.ops.rigmate.generate(prompt=' ')
        except RuntimeError as error:
            message = str(error)
        message
    """)
    assert "Type a prompt" in message


@pytest.mark.parametrize(
    ("field", "value"), [("seconds", 500), ("seconds", -1), ("seed", -1), pytest.param("prompt", "a" * 2001, id="long")]
)
def test_the_servers_refusal_is_passed_on(blender, field, value):
    blender("add_rig()")
    assert field in refusal(blender, **{field: value})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        pytest.param({"state": "failed", "error": {"code": "x", "message": "No memory."}}, "No memory.", id="failed"),
        pytest.param({"state": "cancelled"}, "cancelled", id="cancelled by another client"),
        pytest.param({"positions": [[0, 0, 0]]}, "does not cover the bones", id="too few joints"),
        pytest.param({"positions": [[0, 0, math.nan]]}, "not one that this add-on understands", id="NaN"),
        pytest.param({"positions": [[0, 0, 0]], "hips": 1}, "not one that this add-on understands", id="no such hips"),
        pytest.param({"body": "<html>It works!</html>"}, "Is that a Rigmate server", id="another program"),
    ],
)
def test_an_unusable_answer(blender, answer_with, answer, message):
    blender("add_rig()")
    answer_with(**answer)
    assert message in refusal(blender)


def test_arm_spacing_out_of_range(blender):
    blender("add_rig()")
    assert "arm_spacing" in refusal(blender, arm_spacing=math.radians(90))


def test_a_flattened_rig(blender):
    blender("add_rig().scale.y = 0")
    assert "scale of zero" in refusal(blender)


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("pass", "Select an armature"),
        ("bpy.context.view_layer.objects.active = add_mesh(3)", "Select an armature"),
        ("with editing(add_rig()) as bones: [bones.remove(bone) for bone in list(bones)]", "no bones"),
    ],
)
def test_the_button_is_disabled_and_says_why(blender, setup, reason):
    blender(setup)
    assert not blender("bpy.ops.rigmate.generate.poll()")
    assert reason in blender("addon.ui.reports.obstacle_to_generating(bpy.context)")


@pytest.mark.parametrize("operator", ["promote", "clear_inbetweens"])
def test_promote_and_clear_report_a_rig_that_cannot_be_animated(blender, operator):
    blender(f"""
        from unittest import mock
        with mock.patch.object(addon.ui.edit, 'obstacle_to_generating', return_value=None):
            result = run('{operator}')
    """)
    assert "Select an armature" in blender("result.error")

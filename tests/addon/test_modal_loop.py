"""A button's job, event by event.

Without a window Blender has no event loop, so the tests press the real operator and hand it the events themselves.
"""

import pytest

START = "rig = add_rig(); button = press('generate', prompt='walks forward', seconds=SHORT, takes=takes)"
ANSWERED = "wait_until(lambda: state.job.is_answered)"


@pytest.fixture(autouse=True)
def no_job_is_left(blender):
    yield
    assert blender("state.job, len(addon.ui.modal_job._timers)") == [None, 0]


def test_input_passes_through_until_the_reply_is_keyed(blender):
    blender(START, takes=1)
    assert blender("send(button, 'MOUSEMOVE'), send(button, 'ESC'), playing()") == ["PASS_THROUGH", "PASS_THROUGH", {}]
    assert blender("bpy.ops.rigmate.generate.poll(), bpy.ops.rigmate.cancel.poll()") == [False, True]
    assert blender(f"{ANSWERED}; send(button, 'TIMER'), playing()") == ["FINISHED", {"Human": "walks forward"}]
    assert "Keyed" in blender("state.notices[0].text")


def test_keys_wait_while_the_animator_is_in_edit_mode(blender):
    blender(f"{START}; bpy.ops.object.mode_set(mode='EDIT'); {ANSWERED}", takes=1)
    assert blender("send(button, 'TIMER'), playing()") == ["PASS_THROUGH", {}]
    assert blender("bpy.ops.object.mode_set(mode='POSE'); send(button, 'TIMER')") == "FINISHED"


@pytest.mark.parametrize(
    "stop", ["bpy.ops.rigmate.cancel(); assert send(button, 'TIMER') == 'CANCELLED'", "button.cancel(bpy.context)"]
)
def test_a_cancelled_job_keys_nothing(blender, stop):
    assert blender(f"{START}; {stop}; playing()", takes=1) == {}


def test_a_failure_is_reported_and_ends_the_loop(blender):
    blender(f"{START}; {ANSWERED}; bpy.data.objects.remove(rig)", takes=1)
    assert blender("send(button, 'TIMER')") == "CANCELLED"
    assert "is gone" in blender("state.notices[0].text")


def test_a_refused_press_starts_no_loop(blender):
    assert blender("add_rig(); press('generate', prompt=' ')") is None
    assert "Type a prompt" in blender("state.notices[0].text")


def test_input_is_held_back_while_several_clips_are_keyed_and_escape_stops_there(blender):
    blender(f"{START}; {ANSWERED}", takes=3)
    blender("with mock.patch.object(addon.ui.modal_job, 'TICK_SECONDS', -1): first = send(button, 'TIMER')")
    assert blender("first, send(button, 'MOUSEMOVE'), len(rig.rigmate_takes)") == ["RUNNING_MODAL", "RUNNING_MODAL", 1]
    assert blender("send(button, 'ESC'); send(button, 'TIMER'), len(rig.rigmate_takes)") == ["FINISHED", 1]
    assert "1 of 3" in blender("state.notices[0].text")

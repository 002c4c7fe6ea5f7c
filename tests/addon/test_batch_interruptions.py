"""The animator keeps working while a batch or several takes are made."""

import httpx
import pytest

PAIR = "ann, bob = add_crowd(Ann='human', Bob='human')"
# Ann's clip is in, and Bob's is far from it.
HALF_DONE = f"""
{PAIR}
bob.rigmate_seconds = 120
bundle = begin_batch([ann, bob])
jobs = [item.generation.job for item in bundle.items]
wait_until(lambda: jobs[0].reply.done() and jobs[1].latest)
"""
SPOILERS = [
    ("bpy.data.objects.remove(bob)", "is gone"),
    ("with editing(bob) as bones: bones['head'].tail.z += 0.1", "changed"),
]
HARMLESS = ["bob.name = 'Ben'", "bpy.ops.ed.undo_push(); add_mesh(1); bpy.ops.ed.undo_push(); bpy.ops.ed.undo()"]


@pytest.mark.parametrize(("meanwhile", "message"), SPOILERS)
def test_a_rig_that_is_no_more_fails_alone(blender, meanwhile, message):
    blender(f"{PAIR}; bundle = begin_batch([ann, bob])")
    blender(meanwhile)
    assert blender("conclude(bundle).summary") == "Animated 1 of 2 rigs, 1 failed."
    assert message in blender("report()['Bob']['message']")
    assert blender("bpy.data.actions.keys()") == ["Ann: walks forward"]


@pytest.mark.parametrize(("meanwhile", "message"), SPOILERS)
def test_takes_for_a_rig_that_is_no_more_are_dropped(blender, meanwhile, message):
    blender("bob = add_rig(); bundle = begin_takes(bob)")
    blender(meanwhile)
    before = blender("file_contents()")
    assert message in blender("error_of(conclude, bundle)")
    assert blender("file_contents()") == before


@pytest.mark.parametrize("meanwhile", HARMLESS)
@pytest.mark.parametrize("begin", ["begin_batch([ann, bob])", "begin_takes(bob)"])
def test_harmless_changes_lose_nothing(blender, begin, meanwhile):
    blender(f"{PAIR}; bundle = {begin}; {meanwhile}")
    assert blender("conclude(bundle).warnings") == []
    assert (
        blender("[take.action.frame_range for rig in bpy.data.objects for take in rig.rigmate_takes]") == [[1, 6]] * 2
    )


def test_cancel_keeps_what_is_finished(blender):
    blender(HALF_DONE)
    assert 0.5 <= blender("bundle.progress.share") < 1
    assert "1 of 2" in blender("drawn('RIGMATE_PT_main').text")
    assert blender("bpy.ops.rigmate.cancel(); conclude(bundle).summary") == "Animated 1 of 2 rigs, 1 cancelled."
    assert blender("playing()") == {"Ann": "Ann: walks forward"}
    assert blender("error_of(jobs[1].reply.result); jobs[1].latest.state.value") == "cancelled"
    assert blender("bob.rigmate_seconds = SHORT; batch(retry=True); statuses()") == {"Ann": "keyed", "Bob": "keyed"}


@pytest.mark.parametrize(
    "interruption",
    [
        "bpy.ops.rigmate.cancel(); assert not conclude(bundle).has_keys",
        "bpy.ops.wm.read_homefile(use_empty=True)",
        "addon.unregister(); addon.register()",
    ],
)
@pytest.mark.parametrize("begin", ["begin_batch([ann, bob], 120)", "begin_takes(bob, 120)"])
def test_abandoned_jobs_are_cancelled_on_the_server(blender, server_url, begin, interruption):
    blender(f"""
        {PAIR}; bundle = {begin}
        jobs = [item.generation.job for item in bundle.items]
        wait_until(lambda: jobs[0].latest)
        {interruption}
    """)
    assert blender("state.job is None")
    assert blender("[error_of(job.reply.result) for job in jobs]") == ["The job was cancelled."] * 2
    for job in blender("[job.latest.id for job in jobs]"):
        assert httpx.get(f"{server_url}/v1/jobs/{job}", trust_env=False).json()["state"] == "cancelled"
    assert blender("file_contents()")["actions"] == {}


@pytest.mark.slow
def test_a_killed_server_costs_only_what_it_had_not_finished(blender, start_server, relay_url):
    with start_server() as server:
        blender("os.environ['RIGMATE_SERVER'] = address", address=server.url)
        blender(HALF_DONE)
        blender("takes = begin_takes(ann)")
    assert server.url in blender("error_of(conclude, takes)")
    assert blender("conclude(bundle).summary") == "Animated 1 of 2 rigs, 1 failed."
    assert server.url in blender("report()['Bob']['message']")
    assert blender("bpy.data.actions.keys()") == ["Ann: walks forward"]
    blender("os.environ['RIGMATE_SERVER'], bob.rigmate_seconds = address, SHORT", address=relay_url)
    assert blender("batch(retry=True); statuses()") == {"Ann": "keyed", "Bob": "keyed"}

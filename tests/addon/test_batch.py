"""Many rigs in one run."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

PAIR = "ann, bob = add_crowd(Ann='human', Bob='human')"


def test_each_rig_has_its_own_settings_or_the_shared_ones_and_they_are_saved(blender, tmp_path):
    blender(
        """
        ann, rex = add_crowd(Ann='human', Rex='quadruped')
        rex.rigmate_prompt, rex.rigmate_seconds, rex.rigmate_seed = 'runs', 0.25, 7
        reopened(rex, folder)
        bpy.context.scene.frame_set(10)
        """,
        folder=str(tmp_path),
    )
    assert blender("batch()") == [["INFO", "Animated 2 of 2 rigs."]]
    assert blender("playing()") == {"Ann": "Ann: walks forward", "Rex": "Rex: runs"}
    assert blender("[each.frame_range for each in bpy.data.actions]") == [[10, 15], [10, 16]]
    assert blender("[each['rigmate']['seed'] for each in bpy.data.actions]") == [blender("report()['Ann']['seed']"), 7]
    assert blender("bpy.data.objects['Rex'].rigmate_format_version") == 1


def test_copies_are_sent_together_and_differ_and_one_undo_takes_all_back(blender):
    blender("""
        ann, = add_crowd(Ann='human')
        bob = ann.copy()  # as Alt+D does: the two share their bones
        bob.name = 'Bob'
        bpy.context.scene.collection.objects.link(bob)
        bpy.ops.ed.undo_push()
        before = file_contents()
        with watching_batches() as sent:
            batch()
    """)
    assert blender("[len(call.args[1]) for call in sent.call_args_list]") == [2]
    assert blender("np.abs(world_matrices(ann, [4]) - world_matrices(bob, [4])).max()") > 0.01
    assert blender("bpy.ops.ed.undo(); file_contents() == before, report(), state.notices") == [True, {}, []]
    assert blender("bpy.ops.ed.redo(); statuses()") == {"Ann": "keyed", "Bob": "keyed"}


def test_a_seed_that_was_duplicated_with_its_rig_is_pointed_out(blender):
    blender(f"{PAIR}; ann.rigmate_seed = bob.rigmate_seed = 0; begin_batch([ann, bob]); state.stop()")
    assert "prompt and seed of 'Ann'" in blender("report()['Bob']['warnings'][0]")


@pytest.mark.parametrize(
    ("setup", "arguments", "expected"),
    [
        ("ann.select_set(True); skin.select_set(True)", {}, ["Ann", "Cy"]),
        ("pass", {}, ["Ann", "Bob", "Cy"]),
        ("ann.select_set(True)", {"rigs": "SCENE"}, ["Ann", "Bob", "Cy"]),
        ("ann.select_set(True)", {"collection": "Crowd"}, ["Bob"]),
        ("settings.batch_rigs, settings.batch_collection = 'COLLECTION', crowd", {}, ["Bob"]),
    ],
)
def test_which_rigs_are_meant(blender, dead_address, setup, arguments, expected):
    blender("""
        ann, bob, cy = add_crowd(Ann='human', Bob='human', Cy='human')
        skin, settings = add_mesh(1), bpy.context.scene.rigmate
        skin.modifiers.new('Armature', 'ARMATURE').object = cy
        crowd, inner = bpy.data.collections.new('Crowd'), bpy.data.collections.new('Inner')
        crowd.children.link(inner)
        inner.objects.link(bob)
    """)
    blender(f"{setup}; os.environ['RIGMATE_SERVER'] = address", address=dead_address)
    ((level, text),) = blender("batch(**arguments)", arguments=arguments)
    assert (level, text.partition(". ")[0]) == (
        "ERROR",
        f"{', '.join(expected)} failed: No Rigmate server answers at {dead_address}",
    )


@pytest.mark.parametrize(
    ("setup", "arguments", "message"),
    [
        ("pass", {}, "The scene has no armature."),
        ("add_rig()", {"rigs": "SELECTED"}, "Select some armatures"),
        ("add_rig()", {"rigs": "COLLECTION"}, "Choose a collection."),
        ("add_rig()", {"collection": "Nobody"}, "no collection named 'Nobody'"),
        ("add_rig()", {"prompt": " "}, "Human failed: Type a prompt"),
        ("add_rig()", {"seed": -1}, "A seed is from 0"),
        ("add_rig()", {"model": "nothing"}, "no model called 'nothing'"),
        ("add_rig()", {"retry": True}, "no failed or cancelled rig"),
    ],
)
def test_a_batch_that_can_do_nothing_says_why(blender, setup, arguments, message):
    before = blender(f"{setup}; file_contents()")
    ((level, text),) = blender("batch(**arguments)", arguments=arguments)
    assert level == "ERROR"
    assert message in text
    assert blender("file_contents()") == before


def test_failures_stop_nothing_else_and_can_be_retried_on_the_same_frame(blender):
    shown = blender("""
        ann, bob, cy = add_crowd(Ann='human', Bob='human', Cy='human')
        bob.rigmate_prompt, cy.scale.z = 'walks ' * 400, 0  # the server refuses the one, and the add-on the other
        batch()
    """)
    assert [level for level, _ in shown] == ["INFO", "WARNING", "WARNING"]
    assert shown[0][1] == "Animated 1 of 3 rigs, 2 failed."
    assert "2,000" in blender("report()['Bob']['message']")
    assert "scale of zero" in blender("report()['Cy']['message']")
    assert "Retry 2" in blender("drawn('RIGMATE_PT_batch').buttons.keys()")
    assert blender("rows_of_rigs()") == {"Ann": "CHECKMARK", "Bob": "CANCEL", "Cy": "CANCEL"}

    blender("bob.rigmate_prompt, bob.name, cy.scale.z = '', 'Ben', 1; bpy.context.scene.frame_set(40)")
    assert blender("batch(retry=True)") == [["INFO", "Animated 2 of 2 rigs."]]
    assert blender("statuses()") == dict.fromkeys(["Ann", "Ben", "Cy"], "keyed")
    assert blender("[each.frame_range for each in bpy.data.actions]") == [[1, 6]] * 3


def test_a_metarig_is_skipped_while_its_rig_exists(blender, request):
    blender("rig = open_rigify('basic_human'); batch(rigs='SCENE')")
    assert blender("statuses()") == {"metarig": "skipped", "rig": "keyed"}
    # Left disabled, Blender 5.0's Rigify would raise from its load handler in every later test that opens a rig.
    request.addfinalizer(lambda: blender("bpy.ops.preferences.addon_enable(module='rigify')"))
    blender("""
        bpy.ops.preferences.addon_disable(module='rigify')
        bpy.context.view_layer.objects.active = metarig = bpy.data.objects['metarig']
        rig.select_set(False), metarig.select_set(True)
    """)
    assert blender("batch()") == [["ERROR", "'metarig' was skipped. It is the metarig of 'rig'."]]
    blender("for each in rig.users_collection: each.objects.unlink(rig)")
    assert blender("batch(); statuses()") == {"metarig": "keyed"}


@pytest.mark.parametrize(
    "hide",
    [
        "rig.hide_viewport = skin.hide_viewport = is_hidden",
        "extras.hide_viewport = is_hidden",
        "bpy.context.view_layer.layer_collection.children['Extras'].exclude = is_hidden",
    ],
)
def test_a_rig_that_was_saved_hidden_moves_as_a_visible_one(blender, tmp_path, hide):
    blender(
        f"""
        def motion(is_hidden):
            start_afresh(os.environ['RIGMATE_SERVER'])
            rig, extras = add_rig(skinned=True), bpy.data.collections.new('Extras')
            skin, = rig.children
            bpy.context.scene.collection.children.link(extras)
            for each in (rig, skin):
                extras.objects.link(each), bpy.context.scene.collection.objects.unlink(each)
            {hide}
            rig.location, rig.rotation_euler.z, rig.pose.bones['hips'].location.x = (3, 1, 0), 1, 0.5
            rig = reopened(rig, folder)
            with watching_batches() as sent:
                batch(rigs='SCENE')
            assert rig.visible_get() != is_hidden and not report()['Human']['warnings']
            joints = sent.call_args.args[1][0].skeleton.joints
            return np.array([joint.tip for joint in joints]), keyed_values(rig, 'hips', 'location')
        """,
        folder=str(tmp_path),
    )
    assert max(blender("[np.abs(a - b).max() for a, b in zip(motion(True), motion(False))]")) < 1e-5


@pytest.mark.slow
def test_a_full_queue_is_waited_out(blender, relay_url):
    refusals = [json.dumps({"error": {"code": "queue_full", "message": "Try again shortly."}}).encode()] * 2

    class Busy(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "POST" and refusals:
                reply = httpx.Response(429, content=refusals.pop())
            else:
                reply = relay.request(
                    self.command, self.path, content=body, headers={"Content-Type": "application/json"}
                )
            self.send_response(reply.status_code)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = answer

    with httpx.Client(base_url=relay_url, trust_env=False) as relay, HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        blender(f"{PAIR}; os.environ['RIGMATE_SERVER'] = address", address=f"127.0.0.1:{server.server_port}")
        shown = blender("batch()")
        server.shutdown()
    assert (shown, refusals) == ([["INFO", "Animated 2 of 2 rigs."]], [])


def test_the_panel_says_why_its_button_is_disabled(blender):
    assert "Select some armatures" in blender(f"{PAIR}; drawn('RIGMATE_PT_batch').text")
    assert "Animate 1 Rig" in blender("bob.select_set(True); drawn('RIGMATE_PT_batch').text")

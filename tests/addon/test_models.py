"""Choosing, downloading and removing models, and the record of which made an action."""

import queue
import socket
import threading

import pytest
import uvicorn
from huggingface_hub import constants

import rigmate
from rigmate.models import download, store
from rigmate.models.unimate import installer
from rigmate_server.api.jobs import JobQueue
from rigmate_server.api.model_cache import ModelCache
from rigmate_server.api.server import Server

MIXAMO = "UniMate Mixamo (people only)"
DOWNLOAD = "bpy.ops.rigmate.download_model(model='unimate-mixamo', accept_licence=True)"


@pytest.fixture
def hub(blender, release_hub, shared, tmp_path, monkeypatch):
    """The add-on is pointed at a real server that downloads from this hub. On a thread, it starts at once."""
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, release_hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    app = Server(ModelCache(str(shared / "unimate" / "tiny"), rigmate.load_model), "", token=None).config.app
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))  # without the worker, which loads a text encoder
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        blender("os.environ['RIGMATE_SERVER'] = address", address=f"127.0.0.1:{listener.getsockname()[1]}")
        yield release_hub
        server.should_exit = True
        thread.join()


@pytest.fixture
def installed(shared):
    installer.install(shared / "unimate" / "tiny", "tiny")
    yield "tiny"
    store.remove("tiny")


def test_a_model_is_downloaded_only_with_consent_and_can_be_removed(blender, hub):
    items = blender("menu_items()")
    assert next(iter(items.items())) == ("Server's Own: tiny (non-commercial)", ["rigmate.choose_model", ""])
    assert items[f"{MIXAMO} (non-commercial), 765 MB..."] == ["rigmate.download_model", "unimate-mixamo"]
    refusal, dialog = blender("""
        try:
            bpy.ops.rigmate.download_model(model='unimate-mixamo')
        except RuntimeError as error:
            refusal = str(error)
        dialog = SimpleNamespace(model='unimate-mixamo', layout=Layout())
        bpy.types.RIGMATE_OT_download_model.invoke(dialog, mock.Mock(), None)
        bpy.types.RIGMATE_OT_download_model.draw(dialog, None)
        refusal, dialog.layout.text
    """)
    assert "CC BY-NC 4.0" in refusal and "CC BY-NC 4.0" in dialog and "765 MB" in dialog and not hub.requests

    assert f"Model: {MIXAMO} For non-commercial use only" in blender(f"{DOWNLOAD}; panel_text()")
    assert blender("menu_items()")[f"Remove {MIXAMO}..."] == ["rigmate.remove_model", "unimate-mixamo"]
    assert "Model: tiny" in blender("bpy.ops.rigmate.remove_model(model='unimate-mixamo'); panel_text()")
    assert store.installed() == ["built-in", "parts"]
    assert "own model" in blender("bpy.ops.rigmate.remove_model(model='tiny'); panel_text()")


def test_a_download_shows_its_progress_and_survives_a_break_and_a_cancel(blender, hub, monkeypatch):
    hub.patience = 2_000_000
    assert "goes on where it stopped" in blender(f"{DOWNLOAD}; panel_text()")
    assert f"Remove the Unfinished {MIXAMO}..." in blender("menu_items()")

    has_stalled, may_go_on, append = threading.Event(), threading.Event(), download._append

    def stalling(url, part, headers, report):
        report(0.5)
        has_stalled.set()
        may_go_on.wait()
        return append(url, part, headers, report)

    monkeypatch.setattr(download, "_append", stalling)
    blender(DOWNLOAD)
    assert has_stalled.wait(60)
    assert f"{MIXAMO}: 50%" in blender("panel_text(after_downloads=False)")
    assert "still downloading" in blender("add_rig(); generate()")["ERROR"][0]
    cancelled = blender("state.stop(); bpy.ops.rigmate.cancel_download(model='unimate-mixamo'); panel_text()")
    assert "is not installed" in cancelled and "%" not in cancelled
    may_go_on.set()
    assert "is not installed" not in blender(f"{DOWNLOAD}; panel_text()")
    assert "unimate-mixamo" in store.installed()


def test_choosing_a_model_has_the_server_load_it(blender, hub, monkeypatch):
    asked = queue.SimpleQueue()
    monkeypatch.setattr(JobQueue, "submit_warm_up", lambda _, work: asked.put(work.args))
    blender("menu_items(); bpy.ops.rigmate.choose_model(model='built-in')")
    assert asked.get(timeout=60) == ("built-in",)


@pytest.mark.parametrize(
    "call", ["'generate'", "'generate', start='POSE'", "'generate', start='END'", "'inbetween'", "'edit'"]
)
def test_every_task_sends_the_chosen_model(blender, call):
    blender("block(add_rig(), [1, 11]); bpy.ops.rigmate.choose_model(model='mine')")
    assert blender(f"request_of({call}).to_json()['model']") == "mine"


@pytest.mark.slow
def test_an_action_keeps_the_name_of_every_model_that_wrote_in_it(blender, installed, tmp_path):
    blender("rig = add_rig(); generate(); original = rig.animation_data.action.name")
    assert "was made with built-in " in blender("panel_text()")
    blender("del rig.animation_data.action['rigmate_models']")  # as in a file from before there was a choice
    assert blender("run('edit', model=name, frame_start=1, frame_end=6).error", name=installed) is None
    blender(
        "run('generate', start='END', seconds=0.2); bpy.ops.wm.save_as_mainfile(filepath=path)",
        path=str(tmp_path / "a.blend"),
    )
    shown = blender("bpy.ops.wm.open_mainfile(filepath=path); panel_text()")
    assert "was made with built-in, tiny (non-commercial)" in shown.replace("- ", "-")
    assert not blender("'rigmate_models' in bpy.data.actions[original]")


@pytest.mark.parametrize(("name", "advice"), [("unimate-v3", "Download it from the Model menu"), ("mine", "import")])
def test_a_file_keeps_a_choice_that_the_server_lacks(blender, dead_address, tmp_path, name, advice):
    blender("add_rig(); bpy.ops.rigmate.choose_model(model=name)", name=name)
    blender(
        "bpy.ops.wm.save_as_mainfile(filepath=p); bpy.ops.wm.open_mainfile(filepath=p)", p=str(tmp_path / "a.blend")
    )
    assert advice in blender("panel_text()")
    assert advice in blender("generate()")["ERROR"][0]
    assert blender("file_contents()")["actions"] == {}
    blender("os.environ['RIGMATE_SERVER'] = address", address=dead_address)
    assert f"Model: {name}" in blender("panel_text()")
    assert blender("menu_items()") == {"Server's Own": ["rigmate.choose_model", ""]}

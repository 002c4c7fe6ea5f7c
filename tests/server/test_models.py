import threading
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

import rigmate
from rigmate.core.errors import InputError
from rigmate.core.progress import silent
from rigmate.models import store
from rigmate.models.unimate import installer
from rigmate_server.api.jobs import JobQueue, JobSpec
from rigmate_server.api.model_cache import ModelCache
from rigmate_server.api.model_routes import create_model_router
from rigmate_server.cli import animate
from rigmate_server.cli import models as model_commands


@pytest.fixture
def tiny(shared, tmp_path, monkeypatch):
    """A folder to install from, and an empty home."""
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path / "models"))
    return shared / "unimate" / "tiny"


@pytest.mark.slow
def test_the_command_shows_the_licence_before_it_downloads(rigmate_command, release_hub, tmp_path):
    def models(*arguments):
        return rigmate_command("models", *arguments, RIGMATE_MODELS=str(tmp_path), **release_hub.environment)

    refused = models("pull", "unimate-mixamo")
    assert (refused.returncode, release_hub.requests) == (1, []) and "CC BY-NC 4.0" in refused.stdout
    assert models("pull", "unimate-mixamo", "--accept-licence").returncode == 0
    assert release_hub.requests[-1][0] == (
        "/Linzhan/UniMate/resolve/971da7cfc1c8d99c2af6c00be9d2ed5700f99073/"
        "unimate_mixamo_f60/checkpoints/checkpoint_step_120000.pt"
    )
    assert "unimate-mixamo   installed" in models("list").stdout
    assert models("remove", "unimate-mixamo").returncode == 0
    assert not [each for each in tmp_path.iterdir() if each.is_dir()]


@pytest.mark.slow
def test_the_server_downloads_and_removes(start_server, connect, release_hub, wait_until, tmp_path):
    with start_server(RIGMATE_MODELS=str(tmp_path), **release_hub.environment) as server, connect(server.url) as client:

        def pulled(name):
            def ended():
                (entry,) = (each for each in client.get("/v1/models").json()["models"] if each["name"] == name)
                return entry if not entry["download"] or entry["download"]["error"] else None

            assert client.post(f"/v1/models/{name}/download", json={"accept_licence": True}).status_code == 202
            return wait_until(ended)

        assert "CC BY-NC" in client.post("/v1/models/unimate-v3/download", json={}).json()["error"]["message"]
        wrong = pulled("unimate-v3")
        assert not wrong["installed"] and "SHA-256" in wrong["download"]["error"]["message"]
        assert pulled("unimate-mixamo")["installed"]
        assert client.get("/v1/health").json()["models"] == ["built-in", "parts", "unimate-mixamo"]
        assert client.delete("/v1/models/unimate-mixamo").status_code == 200
        assert client.get("/v1/health").json()["models"] == ["built-in", "parts"]


def test_an_import_is_named_after_any_folder(tiny, tmp_path):
    installer.install(tiny, "tiny")
    model_commands.import_model((store.home() / "tiny").rename(tmp_path / "My Model (1)"))
    assert store.installed() == ["built-in", "parts", "my-model-1"]


def test_a_model_that_was_replaced_is_loaded_again(tiny):
    installer.install(tiny, "mine")
    cache = ModelCache(str(tiny), rigmate.load_model)
    first = cache.get("mine", silent)
    assert cache.get("mine", silent) is first
    store.remove("mine")
    installer.install(tiny, "mine")
    assert cache.get("mine", silent) is not first


def test_a_model_is_loaded_ahead_of_its_first_clip_but_after_the_clips_that_wait(tiny, wait_until):
    done, app = [], FastAPI()

    def clip(_):
        done.append("clip")
        return SimpleNamespace(seed=0, motion=SimpleNamespace(rotations=np.zeros(1), positions=np.zeros(1)))

    def load(name):
        model = rigmate.load_model(name)
        model.prepare = lambda _: done.append(model.name)
        return model

    installer.install(tiny, "mine")
    app.include_router(
        create_model_router(ModelCache(str(tiny), load), queue := JobQueue(lambda _: done.append("start")))
    )
    with TestClient(app) as client:
        assert client.post("/v1/models/mine/load").status_code == 202
    queue.submit([JobSpec(label="clip", run=clip, held_bytes=0)])
    queue.worker.start()
    wait_until(lambda: done == ["start", "clip", "mine"])
    queue.close()


def test_a_clip_in_a_file_is_named_after_any_model_but_the_built_in_one():
    settings = animate.parse_settings(prompt="trots")
    assert [animate.name_clip(settings, model) for model in ("built-in", "mine")] == ["trots", "trots (mine)"]
    long = animate.name_clip(animate.parse_settings(prompt="é" * 60), "mine")
    assert long.endswith("é (mine)") and len(long.encode()) <= 63


def test_the_servers_own_model_is_marked_and_stays(tiny):
    installer.install(tiny, "mine")
    cache = ModelCache("mine", rigmate.load_model)
    with pytest.raises(InputError, match="own model"):
        cache.remove("mine")
    assert {name: cache.is_non_commercial(name) for name in cache.names()} == {
        "mine": True,
        "built-in": False,
        "parts": False,
    }


def test_a_download_can_be_started_again_before_the_cancelled_one_has_ended(tiny, monkeypatch, wait_until):
    chunk_arrives, app, path = threading.Event(), FastAPI(), "/v1/models/unimate-mixamo/download"

    def pull(name, progress):
        chunk_arrives.wait()
        progress("Downloading", 1)
        installer.install(tiny, name)

    monkeypatch.setattr(installer, "pull", pull)
    app.include_router(create_model_router(ModelCache(str(tiny), rigmate.load_model), JobQueue(print)))
    with TestClient(app) as client:
        client.post(path, json={"accept_licence": True})
        assert client.delete(path).json()["download"] is None
        assert client.post(path, json={"accept_licence": True}).json()["download"]
    chunk_arrives.set()
    wait_until(lambda: "unimate-mixamo" in store.installed())


def test_a_request_chooses_an_installed_model_and_no_other(client, body, shared):
    folder = shared / "unimate" / "tiny"
    for name, advice in (("unimate-v3", "rigmate models pull"), (str(folder), "no model called")):
        reply = client.post("/v1/generate", json=body | {"model": name})
        assert (reply.status_code, reply.json()["error"]["code"]) == (422, "unknown_model")
        assert advice in reply.json()["error"]["message"]
    installer.install(folder, "tiny")
    try:
        made = [client.post("/v1/generate", json=body | choice).json() for choice in ({"model": "tiny"}, {})]
    finally:
        store.remove("tiny")
    assert [each["model"] for each in made] == ["tiny", "built-in"]

from rigmate.models import store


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
        assert client.get("/v1/health").json()["models"] == ["built-in", "unimate-mixamo"]
        assert client.delete("/v1/models/unimate-mixamo").status_code == 200
        assert client.get("/v1/health").json()["models"] == ["built-in"]


def test_a_request_chooses_an_installed_model_and_no_other(client, body, shared):
    folder = shared / "unimate" / "tiny"
    for name, advice in (("unimate-v3", "rigmate models pull"), (str(folder), "no model called")):
        assert advice in client.post("/v1/generate", json=body | {"model": name}).json()["error"]["message"]
    store.install(folder, "tiny")
    try:
        made = [client.post("/v1/generate", json=body | choice).json() for choice in ({"model": "tiny"}, {})]
    finally:
        store.remove("tiny")
    assert [each["model"] for each in made] == ["tiny", "built-in"]

"""/v1/caption and /v1/captions."""

import pytest


@pytest.fixture
def clip(client, body):
    motion = client.post("/v1/generate", json=body | {"seconds": 1.5}).json()["motion"]
    return {"skeleton": body["skeleton"], "motion": motion}


def test_a_clip_is_captioned_at_once_or_as_a_job(client, clip):
    reply = client.post("/v1/caption", json=clip | {"name": "Take 001"}).json()
    assert reply["caption"]["prompt"].startswith("walks")
    assert (reply["caption"]["labelled_by"], reply["is_named"]) == ("model", False)
    job = client.post("/v1/captions", json=clip | {"name": "Stroll"}).json()
    assert client.wait_while(job["id"], "queued", "running")["result"] == reply | {"is_named": True}

    pose = clip["motion"] | {name: clip["motion"][name][:1] for name in ("rotations", "positions")}
    assert client.post("/v1/caption", json=clip | {"motion": pose}).json()["caption"]["action"] == "pose"
    for more, message in (({"vision": True}, "has no vision model"), ({"vision_model": "a/b"}, "vision_model")):
        refusal = client.post("/v1/caption", json=clip | more)
        assert refusal.status_code == 422 and message in refusal.text


@pytest.mark.slow
def test_the_vision_model_is_the_one_that_the_server_was_started_with(start_server, connect, clip):
    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    with start_server(RIGMATE_VISION_MODEL=name) as server, connect(server.url) as client:
        found = [client.post("/v1/caption", json=clip | {"vision": each}).json()["caption"] for each in (True, False)]
    assert [each["model"] for each in found] == [name, "motion"]

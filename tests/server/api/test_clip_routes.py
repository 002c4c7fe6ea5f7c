"""The routes that take an animator's own clips."""

import time

import numpy as np
import pytest


@pytest.fixture
def clip(client, body):
    return {"skeleton": body["skeleton"], "motion": client.post("/v1/generate", json=body).json()["motion"]}


@pytest.fixture
def short_legged(joints):
    return {"joints": [each | {"position": (np.array(each["position"]) ** [1, 1.5, 1]).tolist()} for each in joints]}


def test_a_reply_can_be_transferred_as_it_is_at_once_or_as_a_job(client, clip, short_legged):
    request = {"skeleton": short_legged, "source": clip, "method": "direct", "mix": clip | {"parts": ["head"]}}
    reply = client.post("/v1/transfer", json=request).json()
    assert (reply["model"], len(reply["motion"]["positions"])) == ("direct", 16)
    job = client.post("/v1/transfers", json=request).json()
    while job["state"] in ("queued", "running"):
        time.sleep(0.05)
        job = client.get(f"/v1/jobs/{job['id']}").json()
    assert job["result"] == reply


def test_match_and_phases(client, clip, short_legged):
    pairs = client.post("/v1/match", json={"skeleton": short_legged, "source": {"skeleton": clip["skeleton"]}}).json()
    assert {"target": 10, "source": 10, "by": "anatomy"} in pairs["pairs"]
    assert client.post("/v1/phases", json=clip | {"count": 1}).json() == {"phases": [{"frame": 0, "kind": 0}]}


def test_faults_are_named_before_any_work(client, clip, joints):
    def refusal(path, request):
        reply = client.post(path, json=request)
        assert reply.status_code == 422
        return reply.json()["error"]["message"]

    def transfer(**changes):
        return refusal("/v1/transfers", {"skeleton": clip["skeleton"], "source": clip} | changes)

    assert "rotations of the source must be 16 x 17 x 4" in transfer(
        source=clip | {"skeleton": {"joints": joints[:-1]}}
    )
    broken = {"joints": [joints[0] | {"position": [0]}]}
    assert transfer(source=clip | {"skeleton": broken}).startswith("In the source: Joint 0 ('Hips')")
    assert "pairs 500 with 0" in transfer(bone_map=[{"target": 500, "source": 0}])
    assert "'mix.parts[0]' must be" in transfer(mix=clip | {"parts": ["wheels"]})
    still = clip["motion"] | {name: clip["motion"][name][:1] * 9 for name in ("rotations", "positions")}
    lesson = {"skeleton": clip["skeleton"], "clips": [{"name": "Take 001", "motion": still}]}
    assert "Left out 'Take 001': static" in refusal("/v1/models/hero/learning", lesson)
    assert "installed already" in refusal("/v1/models/built-in/learning", lesson)


def listed(client, name):
    return next((each for each in client.get("/v1/models").json()["models"] if each["name"] == name), None)


def test_learning_is_listed_goes_one_at_a_time_and_can_be_stopped(client, clip):
    lesson = {"skeleton": clip["skeleton"], "clips": [{"name": "Walk_01", "motion": clip["motion"]}]}
    assert client.post("/v1/models/hero/learning", json=lesson).json() == {"prompts": ["walk"], "warnings": []}
    try:
        model = listed(client, "hero")
        assert (model["installed"], model["non_commercial"], model["learning"]["error"]) == (False, False, None)
        assert "still learning hero" in client.post("/v1/models/other/learning", json=lesson).text
    finally:
        client.delete("/v1/models/hero/learning")
    assert listed(client, "hero") is None

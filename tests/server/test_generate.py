import numpy as np
import pytest

import rigmate
from rigmate_server.schemas import GenerateReply, GenerateRequest


def test_health_tells_the_version_the_model_and_the_limits(client):
    health = client.get("/v1/health").json()
    assert health["version"] == rigmate.__version__
    assert health["device"].startswith(("cpu", "cuda", "mps"))
    assert len(health["models"]) == 1
    assert health["limits"]["max_joints"] == 1000
    assert health["limits"]["max_queued_jobs"] == 256


def test_the_reply_covers_every_joint_and_frame(client, body, joints):
    reply = GenerateReply.model_validate(client.post("/v1/generate", json={**body, "fps": 24}).json())
    assert (reply.seed, reply.motion.fps) == (7, 24)
    assert [reply.model] == client.get("/v1/health").json()["models"]
    assert np.shape(reply.motion.rotations) == (13, len(joints), 4)
    assert np.shape(reply.motion.positions) == (13, len(joints), 3)
    np.testing.assert_allclose(np.linalg.norm(reply.motion.rotations, axis=-1), 1, atol=1e-6)


def test_only_the_skeleton_is_needed_and_the_drawn_seed_repeats_the_take(client, joints):
    body = {"skeleton": {"joints": joints}}
    first = client.post("/v1/generate", json=body).json()
    assert len(first["motion"]["positions"]) == 76
    assert client.post("/v1/generate", json={**body, "seed": first["seed"]}).json() == first


@pytest.mark.parametrize("change", [{"seed": 8}, {"prompt": "jumps"}, {"in_place": True}])
def test_each_setting_reaches_the_model(client, body, change):
    plain, changed = (client.post("/v1/generate", json=sent).json() for sent in (body, body | change))
    assert plain["motion"] != changed["motion"]


def test_loop_and_keys_are_accepted_when_they_ask_for_nothing(client, body):
    assert client.post("/v1/generate", json={**body, "loop": False, "keys": []}).status_code == 200


def test_optional_fields_reach_the_skeleton(body, joints):
    joints[1] |= {"tip": [0, 1.5, 0], "weight": 12.5, "can_translate": False}
    body["skeleton"]["floor"] = -0.25
    skeleton = GenerateRequest.model_validate(body).skeleton.to_skeleton()
    assert skeleton.floor == -0.25
    np.testing.assert_array_equal(skeleton.parents[:2], [-1, 0])
    np.testing.assert_array_equal(skeleton.tips[:2], [[np.nan] * 3, [0, 1.5, 0]])
    np.testing.assert_array_equal(skeleton.weights[:2], [np.nan, 12.5])
    np.testing.assert_array_equal(skeleton.can_translate[:2], [True, False])


def test_the_openapi_schema_gives_every_error_one_shape(client):
    paths = client.get("/openapi.json").json()["paths"]
    errors = {
        reply["content"]["application/json"]["schema"]["$ref"]
        for methods in paths.values()
        for operation in methods.values()
        for status, reply in operation["responses"].items()
        if not status.startswith("2")
    }
    assert errors == {"#/components/schemas/ErrorReply"}

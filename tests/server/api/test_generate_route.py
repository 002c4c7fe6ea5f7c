import numpy as np

import rigmate
from rigmate_server.schemas.generate import GenerateRequest
from rigmate_server.schemas.replies import GenerateReply


def test_health_tells_the_version_the_model_and_the_limits(client):
    health = client.get("/v1/health").json()
    assert health["version"] == rigmate.__version__
    assert health["device"].startswith(("cpu", "cuda", "mps"))
    assert health["models"] == ["built-in", "parts"]
    assert health["limits"]["max_joints"] == 1000
    assert health["limits"]["max_queued_jobs"] == 256


def test_the_reply_covers_every_joint_and_frame(client, body, joints):
    reply = GenerateReply.model_validate(client.post("/v1/generate", json={**body, "fps": 24}).json())
    assert (reply.seed, reply.motion.fps) == (7, 24)
    assert reply.model == client.get("/v1/health").json()["models"][0]
    assert np.shape(reply.motion.rotations) == (13, len(joints), 4)
    assert np.shape(reply.motion.positions) == (13, len(joints), 3)
    np.testing.assert_allclose(np.linalg.norm(reply.motion.rotations, axis=-1), 1, atol=1e-6)


def test_only_the_skeleton_is_needed_and_the_drawn_seed_repeats_the_take(client, joints):
    body = {"skeleton": {"joints": joints}}
    first = client.post("/v1/generate", json=body).json()
    assert len(first["motion"]["positions"]) == 76
    assert client.post("/v1/generate", json={**body, "seed": first["seed"]}).json() == first


def test_each_setting_reaches_the_model(client, body):
    plain = client.post("/v1/generate", json=body).json()["motion"]
    changes = {"seed": 8, "prompt": "jumps", "in_place": True, "loop": True, "path": {"points": [[1, 0, 0]]}}
    for name, value in changes.items():
        assert client.post("/v1/generate", json=body | {name: value}).json()["motion"] != plain, name


def test_loop_and_keys_are_accepted_when_they_ask_for_nothing(client, body):
    assert client.post("/v1/generate", json={**body, "loop": False, "keys": []}).status_code == 200


def test_keys_are_met_over_the_wire(client, body):
    source = client.post("/v1/generate", json=body).json()["motion"]
    keys = [
        {"frame": frame} | {name: source[name][15 - frame] for name in ("rotations", "positions")} for frame in (2, 13)
    ]
    keys[1]["positions"][6][1] += 0.1
    motion = client.post("/v1/generate", json=body | {"keys": keys}).json()["motion"]
    for key in keys:
        np.testing.assert_allclose(motion["positions"][key["frame"]], key["positions"], atol=1e-6)
        agreement = (np.array(motion["rotations"][key["frame"]]) * key["rotations"]).sum(axis=1)
        np.testing.assert_allclose(np.abs(agreement), 1, atol=1e-7)
    varied = client.post(
        "/v1/generate", json=body | {"variation": {name: source[name] for name in ("rotations", "positions")}}
    )
    assert 0 < np.abs(np.subtract(varied.json()["motion"]["positions"], source["positions"])).mean() < 0.1


def test_a_sequence_is_as_long_as_its_steps(client, joints):
    sequence = [{"prompt": "walks", "seconds": 0.9}, {"prompt": "jumps", "seconds": 0.2}]
    reply = client.post("/v1/generate", json={"skeleton": {"joints": joints}, "sequence": sequence}).json()
    assert len(reply["motion"]["positions"]) == 34
    assert any("may be over" in warning for warning in reply["warnings"])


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

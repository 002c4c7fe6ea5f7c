import numpy as np
import pytest


def test_inspect_tells_what_a_clip_is_made_from(client, body):
    understood = client.post("/v1/inspect", json={"skeleton": body["skeleton"]}).json()
    assert (understood["plan"], understood["forward"], understood["hips"]) == ("humanoid", [0, 0, 1], 0)
    assert understood["joints"][11] == {"role": "leg", "side": "left", "animated": True}
    assert [limb["joints"][0] for limb in understood["limbs"] if limb["bears_weight"]] == [10, 14]
    assert client.post("/v1/generate", json=body).json()["understanding"] == understood


def test_inspect_does_not_wait_for_the_queue(client, long_body):
    job = client.submit(long_body)
    assert client.post("/v1/inspect", json={"skeleton": long_body["skeleton"]}).status_code == 200
    assert client.job(job)["state"] in ("queued", "running")


def test_a_corrected_facing_is_walked_in(client, body):
    reply = client.post("/v1/generate", json=body | {"seconds": 2, "corrections": {"forward": [0, 0, -1]}}).json()
    hips, path = np.array(reply["motion"]["positions"])[:, 0], np.array(reply["path"]["positions"])
    assert hips[-1, 2] < -0.5
    assert np.abs(path - hips * [1, 0, 1]).max() < 0.2
    assert reply["path"]["headings"][0] == 0


@pytest.mark.parametrize("route", ["/v1/inspect", "/v1/jobs"])
@pytest.mark.parametrize(
    ("corrections", "cause"),
    [
        ({"hips": 18}, "joint 18"),
        ({"hips": "Hips"}, "'corrections.hips' must be a whole number"),
        ({"excluded": [0]}, "leave no body"),
        ({"forward": [0, 1, 0]}, "along the floor"),
        ({"facing": 90}, "'corrections.facing' is not a field"),
    ],
)
def test_a_faulty_correction_is_refused_at_once(client, body, route, corrections, cause):
    reply = client.post(route, json={"skeleton": body["skeleton"], "corrections": corrections})
    assert reply.status_code == 422
    assert cause in reply.json()["error"]["message"]

import numpy as np
import pytest

GROUND = {"vertices": [[-9, 0.3, -9], [9, 0.3, -9], [0, 0.3, 9]], "triangles": [[0, 1, 2]]}


def test_pins_looks_and_ground_cross_the_wire(client, body):
    way = np.linspace([0.3, 1.4, 0.3], [0.3, 1.5, 0.3], 16)
    directed = {
        "prompt": "stands",
        "pins": [{"joint": 6, "position": way.tolist(), "frames": [0, 15]}],
        "look_at": [{"position": [2, 1.6, 2], "frames": [0, 15]}],
        "ground": GROUND,
    }
    reply = client.post("/v1/generate", json=body | directed).json()
    positions = np.array(reply["motion"]["positions"])
    np.testing.assert_allclose(positions[:, 6], way, atol=0.005)
    assert positions[..., 1].min() == pytest.approx(0.3, abs=0.02)
    assert reply["motion"]["rotations"][8][3][1] > 0.25
    assert not reply["warnings"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"ground": GROUND | {"triangles": [[0, 1, 2]] * 50_001}}, "50"),
        ({"ground": GROUND | {"triangles": [[0, 1, 10**30]]}}, "ground"),
        ({"ground": GROUND, "loop": True}, "cannot be combined with loop"),
        ({"pins": [{"joint": 6, "position": [0, 0], "frames": [0, 1]}]}, "position"),
        ({"pins": [{"joint": 6, "position": [0, 0, 0], "frames": [0, 99]}]}, "from 0 to 15"),
        ({"seat": {"position": [0, 0, 0], "facing": [0, 0, 0]}}, "along the floor"),
    ],
)
def test_bad_directing_is_refused_before_it_is_queued(client, body, fields, words):
    reply = client.post("/v1/jobs", json=body | fields)
    assert reply.status_code == 422
    assert words in reply.json()["error"]["message"]

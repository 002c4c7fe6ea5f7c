from typing import get_args

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rigmate.anatomy.corrections import Declared
from rigmate_server.schemas.skeleton import LimbKind

STILL = {"rotations": [[[0, 0, 0, 1]] * 18], "positions": [[[0, 0, 0]] * 18]}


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
        ({"limbs": [{"joint": 18, "kind": "leg"}]}, "joint 18"),
        ({"limbs": [{"joint": 4, "kind": "tentacle"}]}, "'corrections.limbs[0].kind' must be 'leg', 'arm'"),
        ({"limbs": [{"joint": 4, "kind": "leg"}, {"joint": 4, "kind": "arm"}]}, "both leg and arm"),
        ({"limbs": [{"joint": 5, "kind": "wing"}], "excluded": [4]}, "it is excluded"),
        ({"up": [0, 0, 0]}, "up axis must be a direction"),
        ({"floor": 1e300}, "floor must be a finite number"),
    ],
)
def test_a_faulty_correction_is_refused_at_once(client, body, route, corrections, cause):
    reply = client.post(route, json={"skeleton": body["skeleton"], "corrections": corrections})
    assert reply.status_code == 422
    assert cause in reply.json()["error"]["message"]


def inspect(client, joints, corrections=None, **evidence):
    reply = client.post(
        "/v1/inspect", json={"skeleton": {"joints": joints, **evidence}, "corrections": corrections or {}}
    )
    assert reply.status_code == 200, reply.text
    return reply.json()


def starts_of(understood, kind):
    return sorted(limb["joints"][0] for limb in understood["limbs"] if limb["kind"] == kind)


def test_every_kind_of_the_library_can_be_declared():
    assert list(get_args(LimbKind)) == list(Declared)


def test_declared_limbs_and_a_floor_are_heeded(client, joints):
    limbs = [{"joint": 4, "kind": "wing"}, {"joint": 7, "kind": "wing"}]
    understood = inspect(client, joints, {"limbs": limbs, "floor": -0.5}, floor=0)
    assert (starts_of(understood, "wing"), starts_of(understood, "arm"), understood["floor"]) == ([4, 7], [], -0.5)
    assert (understood["up"], understood["stance"]) == ([0, 1, 0], None)


def test_a_rig_that_lies_at_rest_walks_upright(client, body):
    for joint in body["skeleton"]["joints"]:
        x, y, z = joint["position"]
        joint["position"] = [x, z, -y]
    reply = client.post("/v1/generate", json=body | {"corrections": {"up": [0, 0, -1]}}).json()
    understood = reply["understanding"]
    assert (understood["plan"], understood["up"]) == ("humanoid", [0, 0, -1])
    assert understood["stance"]["positions"][3][1] == pytest.approx(1.6, abs=0.1)
    assert np.array(reply["motion"]["positions"])[:, 3, 1].min() > 1.4


def test_poses_unfold_a_rig_whose_bones_all_rest_along_one_axis(client, joints):
    standing = np.array([joint["position"] for joint in joints], float)
    turns, rest = [Rotation.identity()] * len(joints), np.zeros_like(standing)
    for child, joint in enumerate(joints[1:], 1):
        parent = joint["parent"]
        bone = standing[child] - standing[parent]
        if parent == child - 1:
            turns[parent] = turns[child] = Rotation.align_vectors([bone], [[1, 0, 0]])[0]
        rest[child] = rest[parent] + turns[parent].inv().apply(bone)
    folded = [joint | {"position": position} for joint, position in zip(joints, rest.tolist(), strict=True)]
    poses = {"rotations": [[turn.as_quat().tolist() for turn in turns]], "positions": [standing.tolist()]}
    understood = inspect(client, folded, poses=poses)
    assert (starts_of(understood, "leg"), starts_of(understood, "arm")) == ([10, 14], [4, 7])
    assert np.allclose(understood["stance"]["positions"], standing)


def test_aliases_tell_what_joints_are(client, joints):
    aliases, nameless = [""] * len(joints), [joint | {"name": "wing"} for joint in joints]
    aliases[4:10] = [side + part for side in ("left", "right") for part in ("UpperArm", "LowerArm", "Hand")]
    assert starts_of(inspect(client, nameless, aliases=aliases), "arm") == [4, 7]


def test_a_doubt_names_its_topic_and_its_joints(client, joints):
    starts = [4, 7]
    for height in (1.3, 1.15):  # six arms are two too many
        for side in (1, -1):
            starts.append(len(joints))
            for parent, x in ((1, 0.2), (starts[-1], 0.4), (starts[-1] + 1, 0.6)):
                joints.append({"name": "arm", "parent": parent, "position": [side * x, height, 0]})
    understood = inspect(client, joints, {"limbs": [{"joint": joint, "kind": "arm"} for joint in starts]})
    [doubt] = [doubt for doubt in understood["doubts"] if "more than the model can move" in doubt["message"]]
    assert (doubt["topic"], doubt["message"] in understood["warnings"]) == ("limb", True)
    assert set(starts).intersection(doubt["joints"]) == set(starts) - set(starts_of(understood, "arm"))


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"aliases": ["hips"]}, "1 aliases for its 18 joints"),
        ({"aliases": ["x" * 1001] * 18}, "at most 1,000 characters"),
        ({"poses": {"rotations": [], "positions": []}}, "at least 1 entries"),
        ({"poses": {name: values * 33 for name, values in STILL.items()}}, "at most 32 entries"),
        ({"poses": STILL | {"positions": STILL["positions"] * 2}}, "of the skeleton's poses must be"),
        ({"poses": STILL | {"positions": [[[0, 0, 0]], []]}}, "all equally long"),
        ({"poses": STILL | {"rotations": [[[0, 0, 0, 0]] * 18]}}, "of length 1"),
    ],
)
def test_faulty_aliases_and_poses_are_refused(client, joints, evidence, cause):
    reply = client.post("/v1/inspect", json={"skeleton": {"joints": joints, **evidence}})
    assert reply.status_code == 422
    assert cause in reply.json()["error"]["message"]

import pytest

from rigmate_server.schemas.replies import JobReply


@pytest.fixture
def asked(joints):
    return {"skeleton": {"joints": joints}, "seed": 3, "walk_speed": 1.0}


def test_a_set_is_a_job_with_progress(client, asked, wait_until):
    submitted = client.post("/v1/locomotion-sets", json=asked)
    assert submitted.status_code == 202
    wait_until(lambda: client.job(submitted.json()["id"])["stage"].startswith("Making "))
    result = JobReply.model_validate(client.wait_while(submitted.json()["id"], "running")).result
    assert (len(result.clips), result.seed) == (16, 3)
    walk = result.clips[1]
    assert (walk.name, walk.kind, walk.loop, walk.speed) == ("Walk Forward", "walk", True, pytest.approx(1))
    assert [asked["skeleton"]["joints"][each.joint]["name"] for each in walk.footfalls] == ["LeftToe", "RightToe"]
    assert walk.path.positions[-1][2] == pytest.approx((len(walk.motion.positions) - 1) / 30)


def test_cancelling_a_set_frees_the_worker(client, asked, body):
    job_id = client.post("/v1/locomotion-sets", json=asked).json()["id"]
    client.wait_while(job_id, "queued")
    assert client.delete(f"/v1/jobs/{job_id}").json()["state"] == "cancelled"
    assert client.post("/v1/generate", json=body).status_code == 200
    assert client.job(job_id)["result"] is None


@pytest.mark.parametrize("route", ["/v1/locomotion", "/v1/locomotion-sets"])
@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"corrections": {"fixed": True}}, "fixed to its base"),
        ({"directions": 5}, "'directions' must be 4 or 8"),
        ({"run_speed": 0.5}, "more than the walk's"),
    ],
)
def test_a_faulty_set_is_refused_before_it_is_queued(client, asked, route, fields, fault):
    reply = client.post(route, json=asked | fields)
    assert reply.status_code == 422
    assert fault in reply.json()["error"]["message"]

import numpy as np
import pytest


def submit(client, *requests):
    reply = client.post("/v1/batches", json={"requests": requests})
    assert reply.status_code == 202, reply.text
    return [job["id"] for job in reply.json()["jobs"]]


def test_each_job_of_a_batch_gives_what_it_gives_alone(client, body):
    requests = [body, body | {"seed": 8}, body | {"prompt": "jumps"}, body | {"prompt": "", "seconds": 1.5}]
    for request, job_id in zip(requests, submit(client, *requests), strict=True):
        found = client.wait_while(job_id, "queued", "running")["result"]["motion"]
        alone = client.post("/v1/generate", json=request).json()["motion"]
        np.testing.assert_allclose(found["positions"], alone["positions"], atol=1e-3)


def test_jobs_of_a_batch_run_at_once_and_end_one_by_one(client, body, long_body):
    cancelled, long, short = submit(client, long_body, long_body, body)
    client.delete(f"/v1/jobs/{cancelled}")
    assert client.wait_while(short, "queued", "running")["state"] == "done"
    assert [client.job(each)["state"] for each in (cancelled, long)] == ["cancelled", "running"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seconds": -1}, "Request 1: 'seconds' must be more than 0"),
        ({"skeleton": {"joints": [{"name": "Tail"}]}}, "Request 1: Joint 0 ('Tail')"),
        ({"corrections": {"hips": 999}}, "Request 1: "),
        ({"model": "another"}, "one model"),
    ],
)
def test_a_faulty_request_refuses_the_whole_batch(client, long_body, change, words):
    reply = client.post("/v1/batches", json={"requests": [long_body, long_body | change]})
    assert reply.status_code == 422
    assert words in reply.json()["error"]["message"]
    assert not client.unfinished_jobs()


def test_a_batch_that_does_not_fit_in_the_queue_is_not_begun(client, long_body):
    client.wait_while(client.submit(long_body), "queued")
    for size in [16] * 15 + [10]:
        submit(client, *[long_body] * size)
    assert client.post("/v1/batches", json={"requests": [long_body] * 7}).status_code == 429
    assert len(client.unfinished_jobs()) == 251

import http.client
import json
from concurrent.futures import ThreadPoolExecutor

from rigmate_server.schemas.replies import JobReply


def test_a_job_gives_what_generate_gives(client, body):
    submitted = client.post("/v1/jobs", json=body)
    assert submitted.status_code == 202
    assert JobReply.model_validate(submitted.json()).state == "queued"

    job = client.wait_while(submitted.json()["id"], "queued", "running")
    assert (job["state"], job["progress"], job["error"]) == ("done", 1, None)
    assert job["result"] == client.post("/v1/generate", json=body).json()
    assert {**job, "result": None} in client.get("/v1/jobs").json()["jobs"]
    assert client.delete(f"/v1/jobs/{job['id']}").json() == job


def test_a_running_job_shows_progress_while_health_answers(client, long_body, wait_until):
    job_id = client.submit(long_body)
    client.wait_while(job_id, "queued")
    wait_until(lambda: client.job(job_id)["progress"] > 0)
    assert client.get("/v1/health").status_code == 200
    job = client.job(job_id)
    assert (job["state"], job["result"]) == ("running", None)


def test_cancelling_frees_the_worker(client, body, long_body):
    running, queued, last = client.submit(long_body), client.submit(long_body), client.submit(body)
    client.wait_while(running, "queued")
    for job_id in (queued, running):
        assert client.delete(f"/v1/jobs/{job_id}").json()["state"] == "cancelled"

    assert client.wait_while(last, "queued", "running")["state"] == "done"
    for job in map(client.job, (queued, running)):
        assert (job["state"], job["result"], job["error"]) == ("cancelled", None, None)


def test_a_blocked_request_learns_that_it_was_cancelled(client, long_body, wait_until):
    with ThreadPoolExecutor() as pool:
        blocked = pool.submit(client.post, "/v1/generate", json=long_body)
        [job] = wait_until(client.unfinished_jobs)
        client.delete(f"/v1/jobs/{job['id']}")
    assert (blocked.result().status_code, blocked.result().json()["error"]["code"]) == (409, "cancelled")


def test_hanging_up_drops_the_job(client, long_body, wait_until):
    ahead = client.submit(long_body)
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
    connection.request("POST", "/v1/generate", json.dumps(long_body), {"Content-Type": "application/json"})
    wait_until(lambda: len(client.unfinished_jobs()) == 2)
    connection.close()
    wait_until(lambda: len(client.unfinished_jobs()) < 2)
    assert [job["id"] for job in client.unfinished_jobs()] == [ahead]


def test_a_full_queue_says_when_to_retry(client, long_body):
    replies = (client.post("/v1/jobs", json=long_body) for _ in range(1000))
    refusal = next(reply for reply in replies if reply.status_code != 202)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (429, "queue_full")
    assert "256" in refusal.json()["error"]["message"]
    assert int(refusal.headers["Retry-After"]) > 0

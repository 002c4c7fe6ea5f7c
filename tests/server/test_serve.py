import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest


def test_a_taken_port_is_one_line(rigmate_command, server_url):
    port = urlsplit(server_url).port
    run = rigmate_command("serve", "--port", port)
    [line] = run.stderr.splitlines()
    assert run.returncode == 1
    assert f"Port {port} is in use" in line


def test_without_the_text_encoder_jobs_say_what_to_do(start_server, no_text_encoder, connect, body):
    body["prompt"] = "[/bold] walks\n\x1b[2J"
    with start_server(**no_text_encoder) as server, connect(server.url) as client:
        reply = client.post("/v1/generate", json=body)
        error = reply.json()["error"]
        assert (reply.status_code, error["code"]) == (503, "text_encoder_missing")
        assert "internet" in error["message"]

        job = client.wait_while(client.submit(body), "queued", "running")
        assert (job["state"], job["error"]) == ("failed", error)
        assert client.get("/v1/health").status_code == 200
        assert repr(body["prompt"]) in server.output
        assert "Traceback" not in server.output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to a single process")
def test_ctrl_c_answers_waiting_clients_and_exits_cleanly(start_server, connect, long_body, wait_until):
    with start_server() as server, connect(server.url) as client, ThreadPoolExecutor() as pool:
        blocked = pool.submit(client.post, "/v1/generate", json=long_body)
        wait_until(client.unfinished_jobs)
        server.process.send_signal(signal.SIGINT)
        assert (blocked.result().status_code, blocked.result().json()["error"]["code"]) == (503, "shutting_down")
        assert server.process.wait(timeout=60) == 0
        assert "Traceback" not in server.output

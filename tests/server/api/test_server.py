import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from rigmate import RigmateError
from rigmate_server.api.listener import Listener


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


def test_a_server_with_a_token_that_ends_with_its_parent(start_server, no_text_encoder, connect):
    token = "a-token-of-some-length"
    with start_server("--until-stdin-closes", RIGMATE_TOKEN=token, **no_text_encoder) as server:
        with connect(server.url) as client:
            for given in ("", token, "Bearer wrong", f"Bearer {token}x", b"Bearer \xe9"):
                reply = client.get("/v1/health", headers={"Authorization": given})
                assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized")
            known = {"Authorization": f"Bearer {token}", "Host": "studio.example"}
            assert client.get("/v1/health", headers=known).status_code == 200

        server.process.stdin.close()
        assert server.process.wait(timeout=60) == 0
        assert token not in server.output
        assert "Traceback" not in server.output


@pytest.mark.parametrize(
    ("host", "token", "words"),
    [("0.0.0.0", None, "needs a token"), ("0.0.0.0", "short", "at least 16"), ("studio", None, "IP address")],
)
def test_no_other_address_is_served_without_a_good_token(host, token, words):
    with pytest.raises(RigmateError, match=words):
        Listener(host, 0, token)

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

PATIENCE_SECONDS = 300
TLS = httpx.create_ssl_context()  # or each client would read the certificates again

# name, parent, position
BIPED = [
    ("Hips", None, (0, 1.0, 0)),
    ("Spine", 0, (0, 1.2, 0)),
    ("Neck", 1, (0, 1.5, 0)),
    ("Head", 2, (0, 1.6, 0)),
    ("LeftArm", 1, (0.2, 1.45, 0)),
    ("LeftForeArm", 4, (0.45, 1.45, 0)),
    ("LeftHand", 5, (0.7, 1.45, 0)),
    ("RightArm", 1, (-0.2, 1.45, 0)),
    ("RightForeArm", 7, (-0.45, 1.45, 0)),
    ("RightHand", 8, (-0.7, 1.45, 0)),
    ("LeftUpLeg", 0, (0.1, 0.95, 0)),
    ("LeftLeg", 10, (0.1, 0.5, 0.02)),
    ("LeftFoot", 11, (0.1, 0.08, 0)),
    ("LeftToe", 12, (0.1, 0, 0.14)),
    ("RightUpLeg", 0, (-0.1, 0.95, 0)),
    ("RightLeg", 14, (-0.1, 0.5, 0.02)),
    ("RightFoot", 15, (-0.1, 0.08, 0)),
    ("RightToe", 16, (-0.1, 0, 0.14)),
]


@pytest.fixture
def joints():
    return [{"name": name, "parent": parent, "position": list(position)} for name, parent, position in BIPED]


@pytest.fixture
def body(joints):
    """A request that is quick to sample."""
    return {"skeleton": {"joints": joints}, "prompt": "walks forward", "seconds": 0.5, "seed": 7}


@pytest.fixture
def long_body(body):
    """A request that keeps the worker busy until it is cancelled."""
    return {**body, "seconds": 120}


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False, verify=TLS)

    def submit(self, body):
        reply = self.post("/v1/jobs", json=body)
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def job(self, job_id):
        return self.get(f"/v1/jobs/{job_id}").json()

    def unfinished_jobs(self):
        return [job for job in self.get("/v1/jobs").json()["jobs"] if job["state"] in ("queued", "running")]

    def wait_while(self, job_id, *states):
        wait_until(lambda: self.job(job_id)["state"] not in states)
        return self.job(job_id)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return outcome


@pytest.fixture(name="wait_until", scope="session")
def wait_until_fixture():
    return wait_until


@pytest.fixture(scope="session")
def connect():
    return Client


@pytest.fixture
def client(server_url):
    with Client(server_url) as client:
        yield client
        for job in reversed(client.unfinished_jobs()):  # the server is shared, so leave it idle
            client.delete(f"/v1/jobs/{job['id']}")


@pytest.fixture(scope="session")
def rigmate_command():
    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "rigmate_server", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
            timeout=PATIENCE_SECONDS,
        )

    return run


@pytest.fixture
def no_text_encoder(tmp_path):
    """The environment of a machine that is offline and has never downloaded the text encoder."""
    home = tmp_path / "huggingface"
    return {"HF_HOME": str(home), "HF_HUB_CACHE": str(home / "hub"), "HF_HUB_OFFLINE": "1"}


def commands_in_one_process():
    loop = [sys.executable, Path(__file__).with_name("command_loop.py")]
    with subprocess.Popen(loop, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(*arguments):
            watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
            watchdog.start()
            try:
                print(json.dumps(list(map(str, arguments))), file=process.stdin, flush=True)
                return SimpleNamespace(**json.loads(process.stdout.readline()))
            finally:
                watchdog.cancel()

        yield run
        process.kill()


@pytest.fixture(scope="module")
def light_command():
    """For commands that must not load torch."""
    yield from commands_in_one_process()


@pytest.fixture(scope="module")
def heavy_command():
    yield from commands_in_one_process()


@pytest.fixture
def rig(tmp_path, joints):
    def block(index, origin):
        joint = joints[index]
        offset = " ".join(f"{here - there:g}" for here, there in zip(joint["position"], origin, strict=True))
        kind, moves = ("JOINT", "3") if index else ("ROOT", "6 Xposition Yposition Zposition")
        inner = [block(child, joint["position"]) for child, other in enumerate(joints) if other["parent"] == index]
        head = [f"{kind} {joint['name']}", "{", f"OFFSET {offset}", f"CHANNELS {moves} Zrotation Xrotation Yrotation"]
        return "\n".join([*head, *(inner or ["End Site\n{\nOFFSET 0 0 0.05\n}"]), "}"])

    path = tmp_path / "héro [red].bvh"
    frame = "0 1 0" + " 0 0 0" * len(joints)
    path.write_text(f"HIERARCHY\n{block(0, (0, 0, 0))}\nMOTION\nFrames: 1\nFrame Time: 0.04\n{frame}\n", newline="\n")
    return path

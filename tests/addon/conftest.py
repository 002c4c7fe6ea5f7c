"""One real Blender for all the add-on's tests, with the built zip installed in a temporary profile.

RIGMATE_TEST_BLENDER names another Python to run it with, which is how other versions of bpy are tested.
"""

import json
import os
import socket
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from rigmate_server.schemas.generate import GenerateRequest

ROOT = Path(__file__).resolve().parents[2]
CONSOLE = Path(__file__).parent / "in_blender" / "console.py"
ANSWER_SECONDS = 600  # room for the text encoder's first download


class Blender:
    """Call it with Python source, and any variables, to run that in Blender and get the last expression's value."""

    def __init__(self, archive: Path, profile: Path):
        self.log = profile / "blender.log"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [os.environ.get("RIGMATE_TEST_BLENDER", sys.executable), "-u", CONSOLE, archive],
                env={
                    **os.environ,
                    "BLENDER_USER_RESOURCES": str(profile),
                    "RIGMATE_ENVIRONMENTS": str(profile.with_name(f"{profile.name} environments")),
                    "PYTHONPATH": str(ROOT),
                },
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __call__(self, source: str, **variables):
        watchdog = threading.Timer(ANSWER_SECONDS, self.process.kill)
        watchdog.start()
        try:
            print(json.dumps([textwrap.dedent(source), variables]), file=self.process.stdin, flush=True)
            line = self.process.stdout.readline()
        finally:
            watchdog.cancel()
        if not line:
            pytest.fail(f"Blender crashed or hung:\n{self.output}", pytrace=False)
        answer = json.loads(line)
        if "traceback" in answer:
            pytest.fail(answer["traceback"])
        return answer["value"]

    @property
    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "scripts.build_extension", "--output", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.zip"))


@pytest.fixture(scope="session")
def start_blender(extension_zip):
    """`with start_blender(profile) as blender:` ends by killing it."""

    @contextmanager
    def start(profile: Path):
        blender = Blender(extension_zip, profile)
        with blender.process:
            try:
                yield blender
            finally:
                blender.process.kill()

    return start


@pytest.fixture(scope="session")
def blender_process(start_blender, tmp_path_factory):
    with start_blender(tmp_path_factory.mktemp("profile")) as blender:
        yield blender


def meaning_of(body: bytes) -> str | None:
    """The request as the server reads it, with its defaults. None if it is faulty or leaves the seed to chance."""
    with suppress(ValueError):
        request = GenerateRequest.model_validate_json(body)
        return None if request.seed is None else request.model_dump_json()
    return None


def meanings_in(path: str, body: bytes) -> list[str | None]:
    """Those of a batch are marked, since sampling together rounds differently."""
    if path != "/v1/batches":
        return [meaning_of(body)] if path == "/v1/jobs" else []
    meanings = (meaning_of(json.dumps(each).encode()) for each in json.loads(body)["requests"])
    return [meaning and f"together: {meaning}" for meaning in meanings]


@pytest.fixture(scope="session")
def relay_url(server_url):
    """The real server, behind a relay that answers a repeated request with the job that the first one finished.

    Many tests ask for the same take, and sampling it is most of their time.
    The server's own tests, which have no relay, check that a seed repeats its take.
    """
    requests: dict[str, str] = {}  # by the job's id
    finished: dict[str, httpx.Response] = {}

    def repeat(path: str, meanings: list[str | None]) -> httpx.Response | None:
        if not (meanings and all(each in finished for each in meanings)):
            return None
        replies = [finished[each] for each in meanings]
        return (
            replies[0] if path == "/v1/jobs" else httpx.Response(202, json={"jobs": [each.json() for each in replies]})
        )

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            meanings = meanings_in(self.path, body) if self.command == "POST" else []
            if (reply := repeat(self.path, meanings)) is None:
                headers = {name: value for name, value in self.headers.items() if name != "Host"}
                reply = server.request(self.command, self.path, content=body, headers=headers)
                job = reply.json()
                if meanings and reply.is_success:
                    started = zip(job.get("jobs", [job]), meanings, strict=True)
                    requests.update({each["id"]: meaning for each, meaning in started if meaning})
                if job.get("state") == "done" and job["id"] in requests:
                    finished[requests[job["id"]]] = reply
            with suppress(ConnectionError):
                self.send_response(reply.status_code)
                self.end_headers()
                self.wfile.write(reply.content)

        do_GET = do_POST = do_DELETE = relay

        def log_message(self, *_):
            pass

    with (
        httpx.Client(base_url=server_url, timeout=ANSWER_SECONDS, trust_env=False) as server,
        ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay,
    ):
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_port}"
        relay.shutdown()


@pytest.fixture
def blender(blender_process, relay_url):
    """An empty file, with the add-on pointed at the real server. Any traceback that Blender prints is a failure."""
    blender_process("restore_helpers(); start_afresh(address)", address=relay_url)
    already_printed = len(blender_process.output)
    yield blender_process
    assert "Traceback" not in blender_process.output[already_printed:]


@pytest.fixture
def dead_address():
    """A port that is ours, with nothing listening on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


def finished_job(state="done", error=None, positions=None, hips=0, warnings=(), **fields) -> str:
    """With `positions`, its result is one frame of a rig at rest."""
    result = positions and {
        "motion": {"fps": 24, "positions": [positions], "rotations": [[[0, 0, 0, 1]] * len(positions)]},
        "path": {"positions": [[0, 0, 0]], "headings": [0]},
        "understanding": {
            **{
                "plan": "legless",
                "summary": "",
                "forward": [0, 0, 1],
                "floor": 0,
                "hips": hips,
                "root": None,
                "limbs": [],
                "warnings": [],
            },
            "joints": [{"role": "spine", "animated": True}] * len(positions),
        },
        **{"seed": 0, "model": "still", "warnings": warnings},
        **fields,
    }
    return json.dumps({"id": "1", "state": state, "stage": "", "progress": 1, "result": result, "error": error})


@pytest.fixture
def answer_with(blender, server_url):
    """Point the add-on at a server with one fixed answer to jobs, which the real one cannot be made to give."""

    class Handler(BaseHTTPRequestHandler):
        body: bytes

        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(httpx.get(f"{server_url}{self.path}", trust_env=False).content)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(202)
            self.end_headers()
            self.wfile.write(self.body)

    def answer(body: str | None = None, **job) -> None:
        Handler.body = (body or finished_job(**job)).encode()
        blender("os.environ['RIGMATE_SERVER'] = address", address=f"http://127.0.0.1:{server.server_port}")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield answer
        server.shutdown()

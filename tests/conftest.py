"""Fixtures for every part's tests."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]
START_SECONDS = 180


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def output(self) -> str:
        return read_log(self.log)


def read_log(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace")


def wait_for_address(process: subprocess.Popen[bytes], log: Path) -> str:
    """The server prints its address once it accepts connections."""
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if address := re.search(r"(http://127\.0\.0\.1:\d+)\s", read_log(log)):
            return address[1]
        time.sleep(0.1)
    pytest.fail(f"The server did not start:\n{read_log(log)}", pytrace=False)


@pytest.fixture(scope="session")
def start_server(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., AbstractContextManager[Server]]:
    """`with start_server("--option", NAME="value") as server:` runs a real server, with that in its environment."""

    @contextmanager
    def start(*options: str, **environment: str) -> Iterator[Server]:
        log = tmp_path_factory.mktemp("server") / "output.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "rigmate_server", "serve", "--port", "0", *options],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
            )
        try:
            yield Server(wait_for_address(process, log), process, log)
        finally:
            process.kill()
            process.wait()
            if process.stdin:
                process.stdin.close()

    return start


@pytest.fixture(scope="session")
def server_url(start_server: Callable[..., AbstractContextManager[Server]]) -> Iterator[str]:
    """A real server with the built-in weights, on a free loopback port."""
    with start_server() as server:
        yield server.url


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of rigs, clips and reference vectors that lies beside the repository."""
    folder = REPOSITORY.parent / "shared"
    if not folder.is_dir():
        pytest.skip(f"needs the reference data in {folder}")
    return folder


@pytest.fixture(scope="session", autouse=True)
def no_installed_models(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """The tests neither see nor change the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RIGMATE_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture
def counting_video(tmp_path: Path) -> Callable[..., Path]:
    """Writes a video without a subject, whose frame n is all of the grey `4 * n`."""
    import av
    import numpy as np

    def write(name: str = "clip.mp4", frames: int = 20, fps: int = 10) -> Path:
        with av.open(tmp_path / name, "w") as container:
            stream = container.add_stream("mpeg4", fps, width=64, height=48, bit_rate=10**6)
            for number in range(frames):
                pixels = np.full((48, 64, 3), 4 * number % 256, np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode())
        return tmp_path / name

    return write


@dataclass
class Hub:
    """Serves the tiny checkpoint for every release, and breaks off each reply after `patience` bytes."""

    url: str
    requests: list[tuple[str, str | None]]  # the path and the range
    patience: int | None = None

    @property
    def environment(self) -> dict[str, str]:
        return {"HF_ENDPOINT": self.url, "no_proxy": "127.0.0.1"}


@pytest.fixture
def release_hub(shared: Path) -> Iterator[Hub]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            hub.requests.append((self.path, wanted := self.headers["Range"]))
            files = (shared / "unimate" / "tiny").rglob(f"*{Path(self.path).suffix}")
            content = next(files).read_bytes()[int(wanted[6:-1]) if wanted else 0 :]
            self.send_response(416 if not content else 206 if wanted else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: hub.patience])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub = Hub(f"http://127.0.0.1:{server.server_port}", [])
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        server.shutdown()

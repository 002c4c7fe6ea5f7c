"""Fixtures for every part's tests."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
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
    """`with start_server(NAME="value") as server:` runs a real server with those extra environment variables."""

    @contextmanager
    def start(**environment: str) -> Iterator[Server]:
        log = tmp_path_factory.mktemp("server") / "output.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "rigmate_server", "serve", "--port", "0"],
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
            )
        try:
            yield Server(wait_for_address(process, log), process, log)
        finally:
            process.kill()
            process.wait()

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

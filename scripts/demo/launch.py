"""Running a module in a Blender of its own, with the built add-on and a server."""

import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from ..build_extension import build_extension
from ..run import ROOT, announce

SERVER_START_SECONDS = 300
BLENDER_SECONDS = 3600  # the first run waits for the text encoder's download


@contextmanager
def running_server() -> Iterator[str]:
    """Yields the address of a server on a free port. Its output, download progress included, is passed through."""
    command = [sys.executable, "-m", "rigmate_server", "serve", "--port", "0"]
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    server = subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
    )
    address: Future[str] = Future()

    def relay_output() -> None:
        for line in server.stdout or ():
            print(f"    {line}", end="", flush=True)
            if not address.done() and (match := re.search(r"http://127\.0\.0\.1:\d+", line)):
                address.set_result(match[0])
        if not address.done():
            address.set_exception(SystemExit("The server did not start; its reason is above."))

    threading.Thread(target=relay_output, daemon=True).start()
    try:
        yield address.result(SERVER_START_SECONDS)
    finally:
        server.kill()
        server.wait()


def run_in_blender(module: str, *arguments: str) -> int:
    """The module's first argument is the add-on's zip. Returns its exit status."""
    with tempfile.TemporaryDirectory(prefix="rigmate-") as scratch:
        announce("Building the add-on")
        archive = build_extension(Path(scratch))
        announce("Starting the server")
        with running_server() as address:
            command = [sys.executable, "-m", module, str(archive), *arguments]
            environment = {**os.environ, "RIGMATE_SERVER": address, "BLENDER_USER_RESOURCES": scratch}
            return subprocess.call(command, cwd=ROOT, env=environment, timeout=BLENDER_SECONDS)

"""Fine-tuning for the server. It runs in a process of its own, which can be killed, and frees its memory."""

import json
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory

import rigmate
from rigmate.core.errors import ModelError, RigmateError
from rigmate.core.progress import Progress

POLL_SECONDS = 0.3


def run_finetune(
    lessons: Sequence["rigmate.Lesson"], name: str, minutes: float, device: str, progress: Progress
) -> None:
    """Raise from `progress` to stop it."""
    with TemporaryDirectory(prefix="rigmate-") as folder:
        (arguments := Path(folder, "arguments.pickle")).write_bytes(pickle.dumps((lessons, name, minutes, device)))
        # -P, or a file in the folder that the server was started in could stand in for a library.
        command = [sys.executable, "-P", "-m", __name__, str(arguments)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
            try:
                _relay_progress(process, progress)
            finally:
                process.kill()


def _relay_progress(process: subprocess.Popen[bytes], progress: Progress) -> None:
    lines, latest = SimpleQueue[bytes](), {"stage": "Starting", "share": 0.0}

    def read_lines() -> None:
        for line in process.stdout or ():
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=read_lines, name="finetune", daemon=True).start()
    while True:
        with suppress(Empty, ValueError):  # a library may print something
            if not (line := lines.get(timeout=POLL_SECONDS)):
                break
            latest = json.loads(line)
        match latest:
            case {"error": str(message)}:
                raise ModelError(message)
            case {"stage": str(stage), "share": float(share)}:
                progress(stage, share)
    if code := process.wait():
        raise ModelError(f"Learning stopped with code {code}. It may have run out of memory; see the server's log.")


def _print_json(**fields: object) -> None:
    """It raises once the server is gone, which ends this process."""
    print(json.dumps(fields), flush=True)


def main() -> None:
    lessons, name, minutes, device = pickle.loads(Path(sys.argv[1]).read_bytes())
    try:
        rigmate.finetune(
            lessons,
            name,
            minutes=minutes,
            device=device,
            progress=lambda stage, share: _print_json(stage=stage, share=float(share)),
        )
    except RigmateError as error:
        _print_json(error=str(error))


if __name__ == "__main__":
    main()

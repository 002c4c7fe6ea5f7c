"""A Python process that lives no longer than Blender: it ends when its standard input, which we hold, closes."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

POLL_SECONDS = 0.05
STOP_SECONDS = 5.0
TAIL_BYTES = 8192
QUOTED_CHARACTERS = 500
WINDOWS_CRASH = 0xC0000000  # and higher exit statuses
ERROR_MARKS = ("ERROR: ", "Error: ", "error: ")

# Deaf to Blender's PYTHON variables and the user's own packages; prints at once, and in UTF-8.
PYTHON_OPTIONS = ("-I", "-u", "-X", "utf8")

Variables = Mapping[str, str | None]  # changes to our own; None removes one


class ChildProcess:
    """It prints into a file. A pipe would stall it while Blender is busy, and break when Blender crashes."""

    def __init__(self, python: Path, arguments: Sequence[str | Path], log: Path, variables: Variables) -> None:
        self.log = log
        log.parent.mkdir(parents=True, exist_ok=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        with log.open("ab") as output:
            self._log_start = output.tell()
            self._process = subprocess.Popen(
                [python, *PYTHON_OPTIONS, *arguments],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={name: value for name, value in {**inherited, **variables}.items() if value is not None},
                start_new_session=True,  # out of reach of a Ctrl-C that is meant for a render
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    @property
    def exit_status(self) -> int | None:
        return self._process.poll()

    def lines(self, give_up: threading.Event) -> Iterator[str]:
        """What it prints, as it does, until it ends or `give_up` is set."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            unfinished = b""
            while True:
                has_ended = self.exit_status is not None
                *lines, unfinished = (unfinished + log.read()).split(b"\n")
                yield from map(_text, lines)
                if has_ended or give_up.wait(POLL_SECONDS):
                    return

    def ends_within(self, seconds: float | None) -> bool:
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def stop(self, patience: float = STOP_SECONDS) -> None:
        """Waits until it has ended. After `patience` seconds it is killed."""
        if self._process.stdin:
            self._process.stdin.close()
        if not self.ends_within(patience):
            self._process.kill()
            self._process.wait()

    def describe_exit(self) -> str:
        if (status := self.exit_status or 0) < 0:
            hint = ", as happens when memory runs out" if status == -9 and sys.platform != "win32" else ""
            return f"It was ended by signal {-status}{hint}."
        if status >= WINDOWS_CRASH:
            return f"It crashed with code 0x{status:08X}."
        lines = self.last_lines()
        errors = [line.partition(": ")[2] for line in lines if line.startswith(ERROR_MARKS)]
        words = " ".join(errors or lines[-1:])[:QUOTED_CHARACTERS].rstrip(".")
        return f"{words} (exit status {status})." if words else f"It ended with exit status {status}."

    def last_lines(self) -> list[str]:
        try:
            with self.log.open("rb") as log:
                log.seek(max(self._log_start, self.log.stat().st_size - TAIL_BYTES))
                return [text for line in log if (text := _text(line))]
        except OSError:
            return []


def _text(line: bytes) -> str:
    """Drivers and system libraries print in any encoding, and Blender cuts a label short at a NUL."""
    return "".join(filter(str.isprintable, line.decode("utf-8", "replace"))).strip()

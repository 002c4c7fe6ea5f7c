"""Terminal output. Text is printed as it is: nothing in a prompt or a file name can act as markup or an escape."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console
from rich.text import Text

from rigmate.core.progress import Progress

LOG_INTERVAL_SECONDS = 5

out = Console(soft_wrap=True)
err = Console(soft_wrap=True, stderr=True)


def say(message: str) -> None:
    out.print(Text(printable(message, out)))


def warn(message: str) -> None:
    err.print(Text.assemble(("Warning: ", "yellow"), printable(message, err)))


def fail(message: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), printable(message, err)))


def printable(text: str, console: Console) -> str:
    """One line, with control characters and whatever the console's encoding lacks written as escapes."""
    line = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
    return line.encode(console.encoding, "backslashreplace").decode(console.encoding)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """A bar in a terminal; in a log, a line for each stage and more while a slow one lasts."""
    if not err.is_terminal:
        yield ProgressLines()
        return
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    with rich.progress.Progress(*columns, console=err, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1)

        def report(stage: str, share: float) -> None:
            bar.update(task, description=stage, completed=min(share, 0.999))  # a full bar would stop the clock

        yield report


class ProgressLines:
    def __init__(self) -> None:
        self._stage = ""
        self._printed_at = 0.0

    def __call__(self, stage: str, share: float) -> None:
        now = time.monotonic()
        if stage != self._stage or now - self._printed_at > LOG_INTERVAL_SECONDS:
            err.print(Text(stage if stage != self._stage else f"{stage}: {share:.0%}"))
            self._stage, self._printed_at = stage, now

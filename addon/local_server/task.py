"""A change to the environment, on a thread of its own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from ..errors import SetupError


class Progress(NamedTuple):
    stage: str
    share: float  # of the whole task


class Task:
    """Starts on creation. `progress` is replaced whole, so any thread may read it."""

    def __init__(self, work: Callable[["Task"], str], can_be_cancelled: bool, uses_network: bool) -> None:
        self.progress = Progress("Starting", 0.0)
        self.can_be_cancelled, self.uses_network = can_be_cancelled, uses_network
        self.cancelled = threading.Event()
        self.outcome: Future[str] = Future()  # what to tell the animator
        threading.Thread(target=self._run, args=[work], name="Rigmate setup", daemon=True).start()

    def _run(self, work: Callable[["Task"], str]) -> None:
        try:
            self.outcome.set_result(work(self))
        except OSError as error:
            self.outcome.set_exception(SetupError(f"Rigmate's setup could not be changed: {error}"))
        except Exception as error:
            self.outcome.set_exception(error)

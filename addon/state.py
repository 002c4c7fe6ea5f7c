"""What the panel shows and the operators change. None of it is saved."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum

from .server.client import Address
from .server.messages import Health
from .server.workers import check_health
from .takes.inspection import Inspection
from .takes.run import Run

HEALTH_LIFETIME_SECONDS = 5.0


class Level(Enum):
    """Named as Operator.report names them."""

    INFO = "INFO"
    WARNING = "WARNING"
    ERROR = "ERROR"


@dataclass(frozen=True)
class Notice:
    level: Level
    text: str


class ServerMonitor:
    """The server's last known health. Reading it never waits."""

    def __init__(self) -> None:
        self._address: Address | None = None
        self._checked_at = 0.0
        self._check: Future[Health] | None = None
        self._earlier_check: Future[Health] | None = None

    @property
    def is_checking(self) -> bool:
        return self._check is not None and not self._check.done()

    def latest(self, address: Address) -> Future[Health] | None:
        """The newest finished check of this address, if any. Starts another when that one is old."""
        is_old = not self.is_checking and time.monotonic() - self._checked_at > HEALTH_LIFETIME_SECONDS
        if address != self._address or is_old:
            self._earlier_check = self._check if address == self._address else None
            self._address, self._checked_at, self._check = address, time.monotonic(), check_health(address)
        return self._earlier_check if self.is_checking else self._check


@dataclass
class State:
    generation: Run | None = None  # the one running in the background
    notices: list[Notice] = field(default_factory=list)  # what came of the last one
    inspection: Inspection | None = None  # of the rig that the Rig panel last showed
    server: ServerMonitor = field(default_factory=ServerMonitor)

    def stop(self) -> None:
        if self.generation:
            self.generation.job.cancel()
        self.generation = None
        self.notices = []


state = State()

"""What the panel shows and the operators change. None of it is saved."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .batch.rigs import Batch
from .client.http import Address
from .client.jobs import Status, check_status
from .client.messages.replies import Health
from .client.models import Catalogue
from .generate.base_job import Job
from .generate.inspection import Inspection

STATUS_LIFETIME_SECONDS = 5.0
PROGRESS_LIFETIME_SECONDS = 0.5  # while a model downloads or learns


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
    """The server's last known health and models. Reading it never waits."""

    def __init__(self) -> None:
        self._address: Address | None = None
        self._checked_at = 0.0
        self._check: Future[Status] | None = None
        self._earlier_check: Future[Status] | None = None
        self._change: Future[Any] | None = None

    @property
    def is_checking(self) -> bool:
        return self._check is not None and not self._check.done()

    @property
    def catalogue(self) -> Catalogue | None:
        """None while the server is out of reach."""
        check = self._finished_check
        return check.result().catalogue if check and not check.exception() else None

    @property
    def health(self) -> Health | None:
        check = self._finished_check
        return check.result().health if check and not check.exception() else None

    @property
    def has_failed(self) -> bool:
        """False until the first check is over."""
        check = self._finished_check
        return check is not None and check.exception() is not None

    @property
    def is_installing(self) -> bool:
        catalogue = self.catalogue
        return catalogue is not None and any(model.is_downloading or model.is_learning for model in catalogue.models)

    @property
    def refusal(self) -> str | None:
        """Why the last change to the server's models failed."""
        error = self._change.exception() if self._change and self._change.done() else None
        return str(error) if error else None

    def latest(self, address: Address) -> Future[Status] | None:
        """The newest finished check of this address, if any. Starts another when that one is old."""
        lifetime = PROGRESS_LIFETIME_SECONDS if self.is_installing else STATUS_LIFETIME_SECONDS
        if address != self._address or (not self.is_checking and time.monotonic() - self._checked_at > lifetime):
            self._start_check(address)
        return self._finished_check

    def follow(self, address: Address, change: Future[Any]) -> None:
        """Checks again as soon as the server has answered this change to its models."""
        self._start_check(address, change)
        self._change = change

    def check_after(self, address: Address, work: Future[Any]) -> None:
        """Likewise, for work that reports its own failure."""
        self._start_check(address, work)

    def forget(self) -> None:
        """For when the server at an address is known to have changed."""
        self._address = self._check = self._earlier_check = self._change = None

    def forget_refusal(self) -> None:
        self._change = None

    @property
    def _finished_check(self) -> Future[Status] | None:
        return self._earlier_check if self.is_checking else self._check

    def _start_check(self, address: Address, after: Future[Any] | None = None) -> None:
        self._earlier_check = self._finished_check
        if address != self._address:
            self._earlier_check = self._change = None
        self._address, self._checked_at, self._check = address, time.monotonic(), check_status(address, after)


@dataclass
class State:
    job: Job | None = None  # the one running in the background
    batch: Batch | None = None  # the last one, for its results
    notices: list[Notice] = field(default_factory=list)  # what came of the last one
    inspection: Inspection | None = None  # of the rig that the Rig panel last showed
    server: ServerMonitor = field(default_factory=ServerMonitor)

    def stop(self) -> None:
        if self.job:
            self.job.abandon()
        self.job = None
        self.notices = []


state = State()

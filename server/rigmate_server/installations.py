"""Models that are on their way: being downloaded, or learned."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel, Field

from rigmate.core.errors import RigmateError
from rigmate.core.progress import Progress

from .errors import Failure, JobCancelledError
from .replies import error_body
from .schemas import ErrorBody

log = logging.getLogger(__name__)


class ProgressBody(BaseModel):
    stage: str = "Starting"
    progress: float = 0.0
    error: ErrorBody | None = Field(default=None, description="Set once it has failed.")


class Installation(threading.Thread):
    """Beside the queue, so that animators can work meanwhile."""

    def __init__(self, label: str, work: Callable[[Progress], None], earlier: "Installation | None") -> None:
        super().__init__(name=label, daemon=True)
        self.state, self.is_cancelled = ProgressBody(), False
        self._work, self._earlier = work, earlier

    @property
    def is_running(self) -> bool:
        return self.is_alive() and not self.is_cancelled

    def run(self) -> None:
        if self._earlier:
            self._earlier.join()  # a cancelled one holds the files until it next reports
        try:
            with suppress(JobCancelledError):
                self._work(self._report)
        except Exception as error:
            log.warning("The %s failed: %s", self.name, error, exc_info=not isinstance(error, RigmateError))
            self.state = ProgressBody(stage="Failed", error=error_body(Failure.of(error)))
        finally:
            del self._work, self._earlier  # a lesson's clips are large

    def _report(self, stage: str, share: float) -> None:
        if self.is_cancelled:
            raise JobCancelledError
        self.state = ProgressBody(stage=stage, progress=share)

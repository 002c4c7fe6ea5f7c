"""A thread that downloads or fine-tunes a model."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel, Field

from rigmate.core.errors import RigmateError
from rigmate.core.progress import Progress

from ..schemas.replies import ErrorBody
from .errors import Failure, JobCancelledError
from .responses import error_body

log = logging.getLogger(__name__)


class ProgressBody(BaseModel):
    stage: str = "Starting"
    progress: float = 0.0
    error: ErrorBody | None = Field(default=None, description="Set once it has failed.")


class Installation(threading.Thread):
    """It runs outside the job queue, so that clips can be generated meanwhile."""

    def __init__(self, label: str, install: Callable[[Progress], None], previous: "Installation | None") -> None:
        super().__init__(name=label, daemon=True)
        self.state, self.is_cancelled = ProgressBody(), False
        self._install, self._previous = install, previous

    @property
    def is_running(self) -> bool:
        return self.is_alive() and not self.is_cancelled

    def run(self) -> None:
        if self._previous:
            self._previous.join()  # a cancelled one holds the files until it next reports
        try:
            with suppress(JobCancelledError):
                self._install(self._report)
        except Exception as error:
            log.warning("The %s failed: %s", self.name, error, exc_info=not isinstance(error, RigmateError))
            self.state = ProgressBody(stage="Failed", error=error_body(Failure.of(error)))
        finally:
            del self._install, self._previous  # the clips to fine-tune on are large

    def _report(self, stage: str, share: float) -> None:
        if self.is_cancelled:
            raise JobCancelledError
        self.state = ProgressBody(stage=stage, progress=share)

"""The job queue, and the one thread that runs the model."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from rigmate.core.errors import RigmateError
from rigmate.core.progress import Progress
from rigmate.network.dynamic_batching import run_together

from ..schemas.captions import CaptionReply
from ..schemas.health import LIMITS
from ..schemas.replies import JobState
from .errors import Failure, JobCancelledError, NotFoundError, QueueFullError, ShutdownError

if TYPE_CHECKING:
    from rigmate import LocomotionSet, Take

Result: TypeAlias = "Take | LocomotionSet | CaptionReply"

log = logging.getLogger(__name__)

WAITING = "Waiting in the queue"
SHUTTING_DOWN = "The server is shutting down."
MAX_QUEUED_BYTES = 512 * 2**20
MAX_STORED_BYTES = 4 * LIMITS.max_video_bytes


@dataclass(frozen=True)
class JobSpec:
    """What a job is to do."""

    run: Callable[[Progress], Result]
    label: str  # for the log
    held_bytes: int = 0  # of the poses that it keeps in memory while it waits
    stored_bytes: int = 0  # of the file that it keeps on disk
    release: Callable[[], None] = lambda: None  # deletes that: when the job ends, and again when its work has stopped


@dataclass(frozen=True)
class Retention:
    """How long, how many and how much of the finished jobs is kept for clients to fetch."""

    seconds: float = 15 * 60
    jobs: int = 1024
    result_bytes: int = 512 * 2**20


@dataclass(frozen=True)
class Job:
    """A job at one moment. Being frozen, it can be read on any thread while the job moves on."""

    id: str
    state: JobState = JobState.QUEUED
    stage: str = WAITING
    progress: float = 0.0
    take: "Result | None" = None
    failure: Failure | None = None

    @property
    def result_bytes(self) -> int:
        if isinstance(self.take, CaptionReply):
            return 0
        clips = getattr(self.take, "clips", [self.take]) if self.take else []
        return sum(clip.motion.rotations.nbytes + clip.motion.positions.nbytes for clip in clips)


class JobQueue:
    """Runs `warm_up`, and then the jobs, a batch at a time, first come first served. All methods are thread-safe."""

    def __init__(self, warm_up: Callable[[Progress], None], retention: Retention | None = None) -> None:
        self._first_warm_up = warm_up
        self._pending_warm_up: Callable[[Progress], None] | None = None
        self._retention = retention or Retention()
        self._changed = threading.Condition()
        self._jobs: dict[str, Job] = {}
        self._queued: dict[str, tuple[JobSpec, str]] = {}  # with the id of its batch, oldest first
        self._futures: dict[str, Future[Job]] = {}  # of the jobs that are queued or running
        self._finished_at: dict[str, float] = {}  # oldest first
        self._warm_up_progress = (WAITING, 0.0)
        self._closed = False
        # A daemon, so that a stalled download cannot keep the process alive.
        self.worker = threading.Thread(target=self._run_worker, name="model", daemon=True)

    def submit(self, specs: Sequence[JobSpec]) -> list[tuple[Job, Future[Job]]]:
        """Takes all or none, to be sampled together. Returns each new job, with a future of its final state."""
        with self._changed:
            self._check_capacity(specs)
            batch = uuid.uuid4().hex
            self._changed.notify()
            return [self._add(spec, batch) for spec in specs]

    def submit_warm_up(self, warm_up: Callable[[Progress], None]) -> None:
        """It runs once no job is waiting, and replaces an earlier warm-up that has not begun."""
        with self._changed:
            self._pending_warm_up = warm_up
            self._changed.notify()

    def get(self, job_id: str) -> Job:
        with self._changed:
            if job_id not in self._jobs:
                raise NotFoundError("The server has no such job. It may have expired, or the server was restarted.")
            return self._jobs[job_id]

    def all(self) -> list[Job]:
        with self._changed:
            return list(self._jobs.values())

    def cancel(self, job_id: str) -> Job:
        """Takes effect at once; a running job stops at its next progress report. A finished job stays as it is."""
        with self._changed:
            self._finish(job_id, JobState.CANCELLED)
            return self.get(job_id)

    def discard(self, job_id: str) -> None:
        """Cancel the job if it is unfinished, and forget it."""
        with self._changed:
            self._finish(job_id, JobState.CANCELLED)
            self._jobs.pop(job_id, None)
            self._finished_at.pop(job_id, None)

    def close(self) -> None:
        """Fail every unfinished job, and let the worker end."""
        with self._changed:
            self._closed = True
            for job_id in list(self._futures):
                self._finish(job_id, JobState.FAILED, failure=Failure.of(ShutdownError(SHUTTING_DOWN)))
            self._changed.notify()

    def _check_capacity(self, specs: Sequence[JobSpec]) -> None:
        if self._closed:
            raise ShutdownError(SHUTTING_DOWN)
        waiting = [*specs, *(spec for spec, _ in self._queued.values())]
        is_heavy = sum(spec.held_bytes for spec in waiting) > MAX_QUEUED_BYTES
        is_heavy |= sum(spec.stored_bytes for spec in waiting) > MAX_STORED_BYTES
        if len(waiting) > LIMITS.max_queued_jobs or (self._queued and is_heavy):
            raise QueueFullError(f"The server already has {len(self._queued)} jobs waiting. Try again shortly.")

    def _add(self, spec: JobSpec, batch: str) -> tuple[Job, Future[Job]]:
        future: Future[Job] = Future()
        future.set_running_or_notify_cancel()  # from here on, a waiter that gives up cannot cancel the future
        release = spec.release  # so that the future does not keep the whole spec
        future.add_done_callback(lambda _: release())
        job = Job(uuid.uuid4().hex, stage=self._warm_up_progress[0], progress=self._warm_up_progress[1])
        self._jobs[job.id], self._queued[job.id], self._futures[job.id] = job, (spec, batch), future
        return job, future

    def _run_worker(self) -> None:
        self._run_warm_up(self._first_warm_up)
        while runs := self._claim_next():
            if len(runs) == 1:
                runs[0]()
            else:
                run_together(runs)
            runs.clear()  # or an idle server would hold on to their poses

    def _claim_next(self) -> list[Callable[[], None]]:
        with self._changed:
            while not (self._queued or self._pending_warm_up or self._closed):
                self._changed.wait(timeout=min(60, self._retention.seconds))  # results expire on an idle server too
                self._expire()
            if self._closed:
                return []
            if not self._queued and (warm_up := self._pending_warm_up):
                self._pending_warm_up = None
                return [partial(self._run_warm_up, warm_up)]
            _, oldest = next(iter(self._queued.values()))
            claimed = [job_id for job_id, (_, batch) in self._queued.items() if batch == oldest]
            self._jobs.update((job_id, Job(job_id, JobState.RUNNING, stage="Starting")) for job_id in claimed)
            return [partial(self._run, job_id, self._queued.pop(job_id)[0]) for job_id in claimed]

    def _run_warm_up(self, warm_up: Callable[[Progress], None]) -> None:
        try:
            warm_up(self._report_warm_up)
        except ShutdownError:
            return
        except Exception as error:  # each job tries again, so the user can mend the cause without a restart
            log.warning("The model is not ready. %s", error, exc_info=not isinstance(error, RigmateError))
        self._set_waiting_progress(WAITING, 0.0)

    def _run(self, job_id: str, spec: JobSpec) -> None:
        started, label = time.monotonic(), spec.label
        try:
            take = spec.run(partial(self._report, job_id))
        except JobCancelledError:
            log.info("Cancelled %s", label)
        except Exception as error:
            log.warning("Failed %s: %s", label, error, exc_info=not isinstance(error, RigmateError))
            self._finish(job_id, JobState.FAILED, failure=Failure.of(error))
        else:
            seed = "" if isinstance(take, CaptionReply) else f" with seed {take.seed}"
            log.info("Generated %s%s in %.1f s", label, seed, time.monotonic() - started)
            self._finish(job_id, JobState.DONE, take=take)
        spec.release()

    def _report(self, job_id: str, stage: str, share: float) -> None:
        with self._changed:
            if job_id not in self._futures:
                raise JobCancelledError
            self._jobs[job_id] = Job(job_id, JobState.RUNNING, stage, share)

    def _report_warm_up(self, stage: str, share: float) -> None:
        if self._closed:
            raise ShutdownError(SHUTTING_DOWN)
        self._set_waiting_progress(stage, share)

    def _set_waiting_progress(self, stage: str, share: float) -> None:
        with self._changed:
            self._warm_up_progress = stage, share
            for job_id in self._queued:
                self._jobs[job_id] = replace(self._jobs[job_id], stage=stage, progress=share)

    def _finish(
        self, job_id: str, state: JobState, take: "Result | None" = None, failure: Failure | None = None
    ) -> None:
        """The first call wins: a job that completes after it was cancelled stays cancelled."""
        with self._changed:
            if (future := self._futures.pop(job_id, None)) is None:
                return
            progress = 1.0 if state is JobState.DONE else self._jobs[job_id].progress
            job = self._jobs[job_id] = Job(job_id, state, state.capitalize(), progress, take, failure)
            self._queued.pop(job_id, None)
            self._finished_at[job_id] = time.monotonic()
            self._expire()
            future.set_result(job)

    def _expire(self) -> None:
        """Forget finished jobs, oldest first. The newest result is kept for its full time, however large."""
        now, keep = time.monotonic(), self._retention
        sizes = {job_id: self._jobs[job_id].result_bytes for job_id in self._finished_at}
        held = sum(sizes.values())
        for job_id, size in sizes.items():
            too_old = now - self._finished_at[job_id] > keep.seconds
            too_many = len(self._finished_at) > keep.jobs
            too_much = held > keep.result_bytes and 0 < size < held
            if too_old or too_many or too_much:
                del self._jobs[job_id], self._finished_at[job_id]
                held -= size

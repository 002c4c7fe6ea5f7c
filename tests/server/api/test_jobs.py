"""The queue by itself, for what a real model cannot be made to do on cue."""

import threading
from contextlib import ExitStack

import numpy as np
import pytest

from rigmate import Take
from rigmate.core.motion import Motion
from rigmate_server.api.errors import NotFoundError, QueueFullError, ShutdownError
from rigmate_server.api.jobs import MAX_QUEUED_BYTES, MAX_STORED_BYTES, JobQueue, JobSpec, Retention

TAKE = Take(Motion(30, np.zeros((10, 2, 4)), np.zeros((10, 2, 3))), 0, "still", (), path=None, understanding=None)
TAKE_BYTES = 10 * 2 * 7 * 8


@pytest.fixture
def start_queue():
    with ExitStack() as cleanup:

        def start(warm_up=lambda progress: None, **retention):
            queue = JobQueue(warm_up, Retention(**retention))
            queue.worker.start()
            cleanup.callback(queue.close)
            return queue

        yield start


def finish(queue, run=lambda progress: TAKE):
    [(_, future)] = queue.submit([JobSpec(run, "a test")])
    return future.result(timeout=60)


def test_a_job_that_waits_for_the_warm_up_shows_its_stage(start_queue, wait_until):
    downloaded = threading.Event()

    def warm_up(progress):
        progress("Downloading", 0.25)
        downloaded.wait()

    queue = start_queue(warm_up)
    [(job, future)] = queue.submit([JobSpec(lambda progress: TAKE, "a test")])
    wait_until(lambda: queue.get(job.id).progress)
    job = queue.get(job.id)
    assert (job.state, job.stage, job.progress) == ("queued", "Downloading", 0.25)
    downloaded.set()
    assert future.result(timeout=60).take is TAKE


def test_a_bug_fails_its_job_and_no_other(start_queue):
    queue = start_queue(warm_up=lambda progress: 1 / 0)
    failed = finish(queue, lambda progress: 1 / 0)
    assert (failed.state, failed.failure.status, failed.failure.code) == ("failed", 500, "internal_error")
    assert finish(queue).state == "done"


@pytest.mark.parametrize("reports_again", [True, False])
def test_a_cancelled_job_stops_at_its_next_report_and_stays_cancelled(start_queue, reports_again):
    queue, steps = start_queue(), []

    def run(progress):
        queue.cancel(queue.all()[0].id)
        if reports_again:
            progress("Sampling", 0.5)
            steps.append("one too many")
        return TAKE

    cancelled = finish(queue, run)
    finish(queue)
    assert queue.get(cancelled.id).state == "cancelled"
    assert not steps


@pytest.mark.parametrize(
    ("retention", "kept"), [({"jobs": 3}, 3), ({"result_bytes": 2 * TAKE_BYTES}, 2), ({"result_bytes": 1}, 1)]
)
def test_the_oldest_results_make_way(start_queue, retention, kept):
    queue = start_queue(**retention)
    finished = [finish(queue).id for _ in range(5)]
    assert [job.id for job in queue.all()] == finished[-kept:]


def test_results_expire_on_an_idle_queue(start_queue, wait_until):
    queue = start_queue(seconds=0.01)
    job = finish(queue)
    wait_until(lambda: not queue.all())
    with pytest.raises(NotFoundError):
        queue.get(job.id)


def test_a_closed_queue_takes_no_job(start_queue):
    queue = start_queue()
    queue.close()
    with pytest.raises(ShutdownError):
        finish(queue)


@pytest.mark.parametrize(("run", "state"), [(lambda progress: TAKE, "done"), (lambda progress: 1 / 0, "failed")])
def test_a_file_is_released_by_the_time_its_job_has_ended(start_queue, run, state):
    queue, released = start_queue(), threading.Event()
    [(job, future)] = queue.submit([JobSpec(run, "a test", release=released.set)])
    future.result(timeout=60)
    assert (queue.get(job.id).state, released.is_set()) == (state, True)


@pytest.mark.parametrize("size", [{"held_bytes": MAX_QUEUED_BYTES // 2}, {"stored_bytes": MAX_STORED_BYTES // 2}])
def test_waiting_jobs_cannot_fill_the_memory_or_the_disk(size):
    queue, heavy = JobQueue(lambda progress: None), JobSpec(lambda progress: TAKE, "a test", **size)
    [(first, _), _] = queue.submit([heavy, heavy])
    with pytest.raises(QueueFullError):
        queue.submit([heavy])
    queue.cancel(first.id)
    assert len(queue.submit([heavy])) == 1

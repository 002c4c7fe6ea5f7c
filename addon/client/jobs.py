"""Requests that run on threads of their own, so that Blender never waits for the network."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx

from ..errors import ServerBusy, ServerError
from .http import TIMEOUT, Address, Client
from .messages.replies import Health, JobInfo, JobState, Reply, Understanding
from .messages.requests import Request
from .messages.skeleton import Skeleton
from .messages.video import VideoRequest
from .models import Catalogue, Model

Result = TypeVar("Result")

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Status:
    health: Health
    catalogue: Catalogue


class RemoteJob:
    """Submits a request and follows it. `latest` is replaced whole, so any thread may read it."""

    def __init__(self, address: Address, request: Request) -> None:
        self.latest: JobInfo | None = None
        self.model: Model | None = None  # the one that was asked, as the server lists it
        self._request = request
        self._cancelled = threading.Event()
        self.reply: Future[Reply] = run_in_background(address, self._follow)

    def cancel(self) -> None:
        """Returns at once; the worker tells the server."""
        self._cancelled.set()

    def _follow(self, client: Client) -> Reply:
        catalogue = client.catalogue()
        if obstacle := catalogue.obstacle_to_using(self._request.model):
            raise ServerError(obstacle)
        self.model = catalogue.find(self._request.model)
        if isinstance(self._request, VideoRequest):
            job = self.latest = client.submit_video(self._request, self._report_upload)
        else:
            job = self.latest = client.submit(self._request)
        while job.is_pending:
            if self._cancelled.wait(POLL_SECONDS):
                self.latest = client.cancel(job)
                break
            job = self.latest = client.poll(job)
        return reply_of(job, self._request)

    def _report_upload(self, share: float) -> None:
        if self._cancelled.is_set():
            raise ServerError("The job was cancelled.")
        self.latest = JobInfo("", JobState.QUEUED, "Sending the video", share, None, None)


def reply_of(job: JobInfo, request: Request) -> Reply:
    """Of a job that has ended."""
    if job.reply is None:
        raise ServerError(job.error or "The job was cancelled.")
    _require_cover(job.reply.understanding, request.skeleton)
    return job.reply


def check_status(address: Address, after: Future[Any] | None = None) -> Future[Status]:
    def check(client: Client) -> Status:
        wait([after] if after else [])
        return Status(client.health(), client.catalogue())

    return run_in_background(address, check, restart=False)


def change_model(address: Address, change: Callable[[Client, str], Result], model: str) -> Future[Result]:
    return run_in_background(address, lambda client: change(client, model))


def inspect(address: Address, skeleton: Skeleton) -> Future[Understanding]:
    return run_in_background(address, lambda client: _require_cover(client.inspect(skeleton), skeleton), restart=False)


def _require_cover(understanding: Understanding, skeleton: Skeleton) -> Understanding:
    if len(understanding.roles) != len(skeleton.joints):
        raise ServerError("The server's reply does not cover the bones that were sent.")
    return understanding


def run_in_background(
    address: Address, work: Callable[[Client], Result], restart: bool = True, timeout: httpx.Timeout = TIMEOUT
) -> Future[Result]:
    """What a mere redraw asks for must not `restart`: a server that keeps dying would be started over and over."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            with Client(address, restart, timeout) as client:
                future.set_result(work(client))
        except Exception as error:
            future.set_exception(error)

    # Not an executor: its threads are joined at exit, and a silent server would keep Blender from quitting.
    threading.Thread(target=run, name="Rigmate", daemon=True).start()
    return future


LARGEST_BATCH = 16
# Enough that the server never runs dry, and few enough that another animator's job need not wait for a whole crowd.
MOST_AT_THE_SERVER = 2 * LARGEST_BATCH


class QueuedRequest:
    """One request in a queue. It is read as a `RemoteJob` is."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.latest: JobInfo | None = None
        self.model: Model | None = None
        self.reply: Future[Reply] = Future()


class RequestQueue:
    """Add the requests, which all name one model, and then start it. Every request gets a reply or an error."""

    def __init__(self, address: Address) -> None:
        self.watched: JobInfo | None = None  # the oldest that the server has yet to finish
        self.alongside = 0  # the unfinished jobs of its batch, itself included
        self._address = address
        self._items: list[QueuedRequest] = []
        self._unsent: deque[list[QueuedRequest]] = deque()
        self._sent: deque[tuple[QueuedRequest, JobInfo, int]] = deque()  # with what `alongside` is to be
        self._cancelled = threading.Event()

    def add(self, request: Request) -> QueuedRequest:
        self._items.append(QueuedRequest(request))
        return self._items[-1]

    def start(self) -> None:
        self._unsent.extend(_split_into_batches(self._items))
        if self._items:
            run_in_background(self._address, self._work).add_done_callback(self._fail_the_rest)

    def cancel(self) -> None:
        """Returns at once; the worker tells the server."""
        self._cancelled.set()

    def _work(self, client: Client) -> None:
        catalogue, name = client.catalogue(), self._items[0].request.model
        if obstacle := catalogue.obstacle_to_using(name):
            raise ServerError(obstacle)
        for item in self._items:
            item.model = catalogue.find(name)
        while (self._unsent or self._sent) and not self._cancelled.is_set():
            pause = self._send(client)
            self._collect(client)
            self._cancelled.wait(pause)
        for item, job, _ in reversed(self._sent):  # or the server would start each one as the last is stopped
            with suppress(ServerError):
                item.latest = client.cancel(job)

    def _send(self, client: Client) -> float:
        """As much as there is room for. Returns the seconds to wait before the next try."""
        while self._unsent and len(self._sent) + len(self._unsent[0]) <= MOST_AT_THE_SERVER:
            batch = self._unsent.popleft()
            try:
                jobs = client.submit_batch([item.request for item in batch])
            except ServerBusy as busy:
                self._unsent.appendleft(batch)
                return max(busy.seconds, POLL_SECONDS)
            except ServerError as error:
                if len(batch) == 1:
                    batch[0].reply.set_exception(error)
                else:  # one faulty request has the whole batch refused
                    self._unsent.extendleft([batch[len(batch) // 2 :], batch[: len(batch) // 2]])
                client.health()  # raises if the fault is the server's, which spares the others their timeouts
            else:
                self._sent.extend(zip(batch, jobs, range(len(batch), 0, -1), strict=True))
        return POLL_SECONDS

    def _collect(self, client: Client) -> None:
        """The server works in order, so only the oldest job is asked after, however many there are."""
        while self._sent:
            item, job, self.alongside = self._sent[0]
            try:
                job = self.watched = item.latest = client.poll(job) if job.is_pending else job
                if job.is_pending:
                    return
                item.reply.set_result(reply_of(job, item.request))
            except ServerError as error:
                item.reply.set_exception(error)
                client.health()  # as above
            self.watched = None
            self._sent.popleft()

    def _fail_the_rest(self, work: Future[None]) -> None:
        for item in self._items:
            if not item.reply.done():
                item.reply.set_exception(work.exception() or ServerError("The job was cancelled."))


def _split_into_batches(items: Iterable[QueuedRequest]) -> list[list[QueuedRequest]]:
    kinds: dict[Hashable, list[QueuedRequest]] = {}
    for item in items:
        joints = tuple((joint.name, joint.parent) for joint in item.request.skeleton.joints)
        kinds.setdefault((joints, item.request.seconds), []).append(item)
    return [kind[n : n + LARGEST_BATCH] for kind in kinds.values() for n in range(0, len(kind), LARGEST_BATCH)]

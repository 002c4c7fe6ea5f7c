"""Requests that run on threads of their own, so that Blender never waits for the network."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx

from ..errors import ServerError
from .client import TIMEOUT, Address, Client
from .messages import Health, Job, Reply, Request, Skeleton, Understanding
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
        self.latest: Job | None = None
        self.model: Model | None = None  # the one that was asked, as the server lists it
        self._request = request
        self._cancelled = threading.Event()
        self.reply: Future[Reply] = in_background(address, self._follow)

    def cancel(self) -> None:
        """Returns at once; the worker tells the server."""
        self._cancelled.set()

    def _follow(self, client: Client) -> Reply:
        catalogue = client.catalogue()
        if obstacle := catalogue.obstacle_to_using(self._request.model):
            raise ServerError(obstacle)
        self.model = catalogue.find(self._request.model)
        job = self.latest = client.submit(self._request)
        while job.is_pending:
            if self._cancelled.wait(POLL_SECONDS):
                self.latest = client.cancel(job)
                break
            job = self.latest = client.poll(job)
        return reply_of(job, self._request)


def reply_of(job: Job, request: Request) -> Reply:
    """Of a job that has ended."""
    if job.reply is None:
        raise ServerError(job.error or "The job was cancelled.")
    _require_cover(job.reply.understanding, request.skeleton)
    return job.reply


def check_status(address: Address, after: Future[Any] | None = None) -> Future[Status]:
    def check(client: Client) -> Status:
        wait([after] if after else [])
        return Status(client.health(), client.catalogue())

    return in_background(address, check, revive=False)


def change_model(address: Address, change: Callable[[Client, str], Result], model: str) -> Future[Result]:
    return in_background(address, lambda client: change(client, model))


def inspect(address: Address, skeleton: Skeleton) -> Future[Understanding]:
    return in_background(address, lambda client: _require_cover(client.inspect(skeleton), skeleton), revive=False)


def _require_cover(understanding: Understanding, skeleton: Skeleton) -> Understanding:
    if len(understanding.roles) != len(skeleton.joints):
        raise ServerError("The server's reply does not cover the bones that were sent.")
    return understanding


def in_background(
    address: Address, work: Callable[[Client], Result], revive: bool = True, timeout: httpx.Timeout = TIMEOUT
) -> Future[Result]:
    """What a mere redraw asks for must not `revive`: a server that keeps dying would be started over and over."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            with Client(address, revive, timeout) as client:
                future.set_result(work(client))
        except Exception as error:
            future.set_exception(error)

    # Not an executor: its threads are joined at exit, and a silent server would keep Blender from quitting.
    threading.Thread(target=run, name="Rigmate", daemon=True).start()
    return future

"""Many requests on one thread. Those that are alike are sent as one batch, which the server samples together."""

import threading
from collections import deque
from collections.abc import Hashable, Iterable
from concurrent.futures import Future
from contextlib import suppress

from ..errors import ServerBusy, ServerError
from .client import Address, Client
from .messages import Job, Reply, Request
from .models import Model
from .workers import POLL_SECONDS, in_background, reply_of

LARGEST_BATCH = 16
# Enough that the server never runs dry, and few enough that another animator's job need not wait for a whole crowd.
MOST_AT_THE_SERVER = 2 * LARGEST_BATCH


class Ticket:
    """One request of a dispatch. It is read as a `RemoteJob` is."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.latest: Job | None = None
        self.model: Model | None = None
        self.reply: Future[Reply] = Future()


class Dispatch:
    """Add the requests, which all name one model, and then start it. Every ticket gets a reply or an error."""

    def __init__(self, address: Address) -> None:
        self.watched: Job | None = None  # the oldest that the server has yet to finish
        self.alongside = 0  # the unfinished jobs of its batch, itself included
        self._address = address
        self._tickets: list[Ticket] = []
        self._unsent: deque[list[Ticket]] = deque()
        self._sent: deque[tuple[Ticket, Job, int]] = deque()  # with what `alongside` is to be
        self._cancelled = threading.Event()

    def add(self, request: Request) -> Ticket:
        self._tickets.append(Ticket(request))
        return self._tickets[-1]

    def start(self) -> None:
        self._unsent.extend(_batches_of(self._tickets))
        if self._tickets:
            in_background(self._address, self._work).add_done_callback(self._fail_the_rest)

    def cancel(self) -> None:
        """Returns at once; the worker tells the server."""
        self._cancelled.set()

    def _work(self, client: Client) -> None:
        catalogue, name = client.catalogue(), self._tickets[0].request.model
        if obstacle := catalogue.obstacle_to_using(name):
            raise ServerError(obstacle)
        for ticket in self._tickets:
            ticket.model = catalogue.find(name)
        while (self._unsent or self._sent) and not self._cancelled.is_set():
            pause = self._send(client)
            self._collect(client)
            self._cancelled.wait(pause)
        for ticket, job, _ in reversed(self._sent):  # or the server would start each one as the last is stopped
            with suppress(ServerError):
                ticket.latest = client.cancel(job)

    def _send(self, client: Client) -> float:
        """As much as there is room for. Returns the seconds to wait before the next try."""
        while self._unsent and len(self._sent) + len(self._unsent[0]) <= MOST_AT_THE_SERVER:
            batch = self._unsent.popleft()
            try:
                jobs = client.submit_batch([ticket.request for ticket in batch])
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
            ticket, job, self.alongside = self._sent[0]
            try:
                job = self.watched = ticket.latest = client.poll(job) if job.is_pending else job
                if job.is_pending:
                    return
                ticket.reply.set_result(reply_of(job, ticket.request))
            except ServerError as error:
                ticket.reply.set_exception(error)
                client.health()  # as above
            self.watched = None
            self._sent.popleft()

    def _fail_the_rest(self, work: Future[None]) -> None:
        for ticket in self._tickets:
            if not ticket.reply.done():
                ticket.reply.set_exception(work.exception() or ServerError("The job was cancelled."))


def _batches_of(tickets: Iterable[Ticket]) -> list[list[Ticket]]:
    kinds: dict[Hashable, list[Ticket]] = {}
    for ticket in tickets:
        joints = tuple((joint.name, joint.parent) for joint in ticket.request.skeleton.joints)
        kinds.setdefault((joints, ticket.request.seconds), []).append(ticket)
    return [kind[n : n + LARGEST_BATCH] for kind in kinds.values() for n in range(0, len(kind), LARGEST_BATCH)]

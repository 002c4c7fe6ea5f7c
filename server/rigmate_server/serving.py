"""The server's life: take the port, load the model, answer, stop."""

import errno
import logging
import os
import signal
import socket
from contextlib import suppress
from functools import partial

import uvicorn

import rigmate
from rigmate.core.progress import Progress

from . import console
from .app import create_app
from .errors import PortError
from .jobs import JobQueue
from .shelf import Loader, Shelf

HOST = "127.0.0.1"
STOP_SECONDS = 3


class Server(uvicorn.Server):
    def __init__(self, shelf: Shelf, address: str) -> None:
        model = shelf.default
        self.queue = JobQueue(warm_up=partial(warm_up, model))
        self._greeting = f"Rigmate {rigmate.__version__} is at {address} with {model.name} on {model.device}."
        app = create_app(shelf, self.queue)
        super().__init__(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=STOP_SECONDS))

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        console.say(f"{self._greeting} Ctrl-C stops it.")
        self.queue.worker.start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.queue.close()  # first, or uvicorn would wait on the requests that wait on jobs
        await super().shutdown(sockets)


def run_server(port: int, model_name: str | None, load: Loader) -> None:
    """Serve until Ctrl-C or SIGTERM. Port 0 takes any free one."""
    with listen(port) as listener:
        server = Server(Shelf(model_name, load), f"http://{HOST}:{listener.getsockname()[1]}")
        log_to_console()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has shut down
            server.run([listener])
    console.say("Stopped.")
    if server.queue.worker.is_alive():
        end_worker(server.queue)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortError(f"Port {port} is in use. Is Rigmate already running? --port picks another.") from error
        raise PortError(f"Port {port} cannot be opened: {error.strerror}. --port picks another.") from error
    # asyncio does not set this on a socket that it is handed, and without it each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def warm_up(model: "rigmate.Model", report_to_jobs: Progress) -> None:
    with console.show_progress() as report_to_console:

        def report(stage: str, share: float) -> None:
            report_to_jobs(stage, share)
            report_to_console(stage, share)

        model.prepare(report)
    console.say("Ready.")


def log_to_console() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", datefmt="%H:%M:%S"))
    logger = logging.getLogger(__package__)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False


def end_worker(queue: JobQueue) -> None:
    """Python aborts if it exits while a thread is inside torch, so a worker that will not stop is cut off."""
    with suppress(KeyboardInterrupt):
        queue.worker.join(STOP_SECONDS)
    if queue.worker.is_alive():
        console.err.show_cursor()  # the worker's progress bar may have hidden it
        os._exit(0)

"""Starts and stops the server: uvicorn, the model's warm-up and the worker thread."""

import logging
import os
import signal
import socket
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn

import rigmate
from rigmate.core.progress import Progress

from .. import console
from .app import create_app
from .jobs import JobQueue
from .listener import Listener, url_of
from .model_cache import Loader, ModelCache
from .uploads import delete_abandoned_uploads

STOP_SECONDS = 3


class Server(uvicorn.Server):
    def __init__(self, cache: ModelCache, address: str, token: str | None) -> None:
        model = cache.default
        self.queue = JobQueue(warm_up=partial(warm_up, model))
        self._greeting = f"Rigmate {rigmate.__version__} is at {address} with {model.name} on {model.device}."
        app = create_app(cache, self.queue, token)
        super().__init__(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=STOP_SECONDS))

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        delete_abandoned_uploads()
        await super().startup(sockets)
        console.say(f"{self._greeting} Ctrl-C stops it.")
        self.queue.worker.start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.queue.close()  # first, or uvicorn would wait on the requests that wait on jobs
        await super().shutdown(sockets)


def run_server(listener: Listener, model_name: str | None, load: Loader, until_stdin_closes: bool = False) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    with listener.open() as sock:
        server = Server(ModelCache(model_name, load), url_of(sock), listener.token)
        if until_stdin_closes:
            stop_when_stdin_closes(server)
        log_to_console()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has shut down
            server.run([sock])
    console.say("Stopped.")
    if server.queue.worker.is_alive():
        stop_worker(server.queue)


def stop_when_stdin_closes(server: Server) -> None:
    """The pipe closes when the program that started the server ends, however it ends."""
    pipe = os.dup(0)
    with Path(os.devnull).open() as nothing:  # on Windows, a read that waits on stdin blocks libraries from loading
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        with suppress(OSError):
            while os.read(pipe, 4096):
                pass
        server.should_exit = True

    threading.Thread(target=watch, name="stdin", daemon=True).start()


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


def stop_worker(queue: JobQueue) -> None:
    """Python aborts if it exits while a thread is inside torch, so a worker that will not stop needs a hard exit."""
    with suppress(KeyboardInterrupt):
        queue.worker.join(STOP_SECONDS)
    if queue.worker.is_alive():
        console.err.show_cursor()  # the worker's progress bar may have hidden it
        os._exit(0)

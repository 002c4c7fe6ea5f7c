"""The server on this computer: started when it is first needed, and again after it has died."""

import os
import re
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from ..client.http import Address, Client
from ..client.token import TOKEN_VARIABLE
from ..errors import ServerError
from .environment import Environment
from .lock import mark_in_use
from .process import STOP_SECONDS, ChildProcess

# Any free port: then neither another program nor a server left from earlier is in the way, or taken for ours.
COMMAND = ("-m", "rigmate_server", "serve", "--port", "0", "--until-stdin-closes")
ADDRESS_LINE = re.compile(r"Rigmate \S+ is at (http://127\.0\.0\.1:\d+) ")
START_SECONDS = 300.0  # a virus scanner may first read all of PyTorch
DYING_SECONDS = 1.0  # its connections break a moment before it is seen to have ended
STATUS_TIMEOUT = httpx.Timeout(2.0)  # Blender's main thread may be the one that waits
LOG_LIFETIME_SECONDS = 7 * 24 * 3600
RESTARTS = "It starts again with the next clip."


@dataclass(frozen=True)
class LaunchOptions:
    """What the server is told as it starts. To follow a change, it has to restart."""

    is_online: bool  # whether it may download
    use_gpu: bool


class Launch:
    """One life of the server."""

    def __init__(self, environment: Environment, options: LaunchOptions) -> None:
        self.options = options
        self.token = secrets.token_urlsafe()  # keeps the computer's other users out
        self.url: str | None = None
        self._abandoned = threading.Event()
        self._why_abandoned = ""
        log = environment.logs / f"server-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
        variables = {TOKEN_VARIABLE: self.token} | ({} if options.is_online else {"HF_HUB_OFFLINE": "1"})
        arguments = [*COMMAND, "--device", "auto" if options.use_gpu else "cpu"]
        try:
            self._process = ChildProcess(environment.python, arguments, log, variables)
        except OSError as error:
            raise ServerError(f"The server could not be started: {error}. Press Repair in its preferences.") from error
        self._mark = mark_in_use(environment.server_locks)
        threading.Thread(target=self._release_mark, name="Rigmate server", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.exit_status is None and not self._abandoned.is_set()

    def wait_for_url(self) -> str:
        if self.url is None and self.is_alive:
            self.url = self._read_address()
        if self.url is None or not self.is_alive:
            raise ServerError(self.explain_exit())
        return self.url

    def stop(self, why: str) -> None:
        self._why_abandoned = why
        self._abandoned.set()
        self._process.stop(STOP_SECONDS if self.url else 0)  # while it loads it heeds nothing, and Blender would wait
        self._release_mark()

    def is_learning(self) -> bool:
        with suppress(ServerError), self._connect() as client:
            return any(model.is_learning for model in client.catalogue().models)
        return False

    def stop_downloads(self) -> None:
        """What they have fetched is kept."""
        with suppress(ServerError), self._connect() as client:
            for model in client.catalogue().models:
                if model.is_downloading:
                    client.stop_download(model.name)

    def explain_exit(self) -> str | None:
        if self._abandoned.is_set():
            return f"{self._why_abandoned} {RESTARTS}"
        if not self._process.ends_within(DYING_SECONDS):
            return None
        cause, log = self._process.describe_exit(), self._process.log
        if self.url is None:
            return f"The server could not start. {cause} Try Repair in Rigmate's preferences. The log is {log}"
        return f"The server has stopped. {cause} {RESTARTS} The log is {log}"

    def _connect(self) -> Client:
        if self.url is None or not self.is_alive:
            raise ServerError("The server is not listening.")
        return Client(Address(self.url, is_local=True, token=self.token), timeout=STATUS_TIMEOUT)

    def _release_mark(self) -> None:
        """Once it has ended."""
        if self._mark and self._process.ends_within(None):
            self._mark.close()

    def _read_address(self) -> str | None:
        why = f"The server did not start within {START_SECONDS:.0f} s; its log is {self._process.log}."
        deadline = threading.Timer(START_SECONDS, self.stop, [why])
        deadline.daemon = True
        deadline.start()
        try:
            matches = filter(None, map(ADDRESS_LINE.search, self._process.lines(give_up=self._abandoned)))
            return next((match[1] for match in matches), None)
        finally:
            deadline.cancel()


class ManagedServer:
    """One launch after another."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._launch: Launch | None = None
        self._closed_because: str | None = None
        self._launching = threading.Lock()

    @property
    def is_running(self) -> bool:
        launch = self._launch
        return launch is not None and launch.is_alive

    @property
    def is_starting(self) -> bool:
        launch = self._launch
        return launch is not None and launch.is_alive and launch.url is None

    def is_learning(self) -> bool:
        launch = self._launch
        return launch is not None and launch.is_learning()

    def would_restart(self, is_online: bool) -> bool:
        """Whether restarting it would end the work that it is doing."""
        launch = self._launch
        return launch is not None and launch.is_alive and launch.options.is_online != is_online

    def ensure_running(self, restart: bool, options: LaunchOptions) -> Address:
        with self._launching:
            if self._closed_because:
                raise ServerError(self._closed_because)
            launch = self._launch
            if launch and launch.options.is_online and not options.is_online:
                launch.stop_downloads()  # at once, though the restart waits for the next clip
            if launch is None or (restart and _needs_restart(launch, options)):
                self.stop("The server was stopped, to follow a change in the preferences.")
                _delete_old_logs(self._environment.logs)
                launch = self._launch = Launch(self._environment, options)
        return Address(launch.wait_for_url(), is_local=True, token=launch.token, explain_exit=launch.explain_exit)

    def stop(self, why: str = "The server was stopped.") -> None:
        if launch := self._launch:
            launch.stop(why)

    def close(self, why: str) -> None:
        """Stops it, and keeps it from starting until `reopen`."""
        with self._launching:
            self._closed_because = why
        self.stop(why)

    def reopen(self) -> None:
        with self._launching:
            self._closed_because = self._launch = None


def _needs_restart(launch: Launch, options: LaunchOptions) -> bool:
    """A restart would lose what the server is learning, so it waits for that to end."""
    if launch.options == options or not launch.is_learning():
        return launch.options != options or not launch.is_alive
    if launch.options.is_online and not options.is_online:
        raise ServerError("The server has to restart to go offline, but is learning a model. Wait, or stop that.")
    return False


def _delete_old_logs(folder: Path) -> None:
    for log in folder.glob("server-*.log"):
        with suppress(OSError):  # another Blender has it open, or was quicker
            if time.time() - log.stat().st_mtime > LOG_LIFETIME_SECONDS:
                log.unlink()


# Any program may have the port, and Windows takes two seconds to say that none has.
PROBE_TIMEOUT = httpx.Timeout(1.0, connect=0.25)


@dataclass(frozen=True)
class ServerSelector:
    """A `ServerProvider`. A server that was started by hand spares us starting our own, if it is of our version."""

    own: ManagedServer
    started_by_hand: Address
    version: str
    options: LaunchOptions

    def ensure_running(self, restart: bool) -> Address:
        if not self.own.is_running and _version_at(self.started_by_hand) == self.version:
            return self.started_by_hand
        return self.own.ensure_running(restart, self.options)


def _version_at(address: Address) -> str | None:
    try:
        with Client(address, timeout=PROBE_TIMEOUT) as client:
            return client.health().version
    except ServerError:
        return None

"""Which server on this computer does the work, once Set Up has installed one."""

from dataclasses import dataclass

import httpx

from ..errors import ServerError
from ..server.client import Address, Client
from .server import LaunchOptions, ManagedServer

# Any program may have the port, and Windows takes two seconds to say that none has.
GLANCE = httpx.Timeout(1.0, connect=0.25)


@dataclass(frozen=True)
class Choice:
    """A `Keeper`. A server that was started by hand spares us starting our own, if it is of our version."""

    own: ManagedServer
    started_by_hand: Address
    version: str
    options: LaunchOptions

    def wake(self, revive: bool) -> Address:
        if not self.own.is_running and _version_at(self.started_by_hand) == self.version:
            return self.started_by_hand
        return self.own.wake(revive, self.options)


def _version_at(address: Address) -> str | None:
    try:
        with Client(address, timeout=GLANCE) as client:
            return client.health().version
    except ServerError:
        return None

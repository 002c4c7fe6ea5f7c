"""The address that the server listens on, and the token that any address but loopback requires."""

import errno
import ipaddress
import re
import socket
from dataclasses import dataclass, field

from rigmate.core.errors import InputError

from .errors import PortError

TOKEN_VARIABLE = "RIGMATE_TOKEN"  # not an option, which other users could read in the list of processes
MIN_TOKEN_LENGTH = 16
LOOPBACK_ADDRESSES = ("127.0.0.1", "::1")


@dataclass(frozen=True)
class Listener:
    host: str
    port: int  # 0 takes any free one
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            host = str(ipaddress.ip_address(self.host))
        except ValueError:
            raise InputError(f"--host must be an IP address, such as 0.0.0.0 for all, not {self.host!r}.") from None
        if self.token is None and host not in LOOPBACK_ADDRESSES:
            raise InputError(f"Serving at {host} needs a token. Set {TOKEN_VARIABLE} to a long random text.")
        if self.token is not None and not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},}}", self.token):
            raise InputError(f"{TOKEN_VARIABLE} must be at least {MIN_TOKEN_LENGTH} ASCII characters, without spaces.")

    def open(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            sock = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                message = f"Port {self.port} is in use. Is Rigmate already running? --port picks another."
            elif error.errno == errno.EADDRNOTAVAIL:
                message = f"{self.host} is not an address of this computer."
            else:
                message = f"Port {self.port} cannot be opened: {error.strerror}. --port picks another."
            raise PortError(message) from error
        # asyncio does not set this on a socket that it is handed, and without it each reply waits 40 ms for an ACK.
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock


def url_of(sock: socket.socket) -> str:
    host, port, *_ = sock.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

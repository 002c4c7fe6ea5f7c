"""Middleware that refuses a request before any time or memory is spent on it."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import Failure, ForbiddenError, TooLargeError, UnauthorizedError
from .responses import error_response

LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


@dataclass
class LoopbackOnly:
    """Keeps web pages out, which can reach loopback through the user's browser.

    The Origin header shows a page on another site, and the Host header shows DNS rebinding.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_local(Headers(scope=scope)):
            return await self.app(scope, receive, send)
        error = ForbiddenError("Rigmate answers only programs on this computer, at 127.0.0.1 or localhost.")
        await error_response(Failure.of(error))(scope, receive, send)


def is_local(headers: Headers) -> bool:
    host = headers.get("host", "").lower()
    return LOOPBACK_HOST.fullmatch(host) is not None and headers.get("origin") in (None, f"http://{host}")


@dataclass
class TokenOnly:
    """Accepts any Host, but only with the bearer token, which a web page does not have."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or self._has_token(Headers(scope=scope)):
            return await self.app(scope, receive, send)
        error = UnauthorizedError("This server asks for its token, which was missing or wrong.")
        await error_response(Failure.of(error), {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), self.token.encode())


@dataclass
class BodyLimit:
    """Refuses a large body by its declared length or, if it comes in chunks, as soon as it passes the limit."""

    app: ASGIApp
    max_bytes: int
    max_bytes_by_path: Mapping[str, int]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0
        limit = self.max_bytes_by_path.get(scope["path"], self.max_bytes)

        async def receive_within_limit() -> Message:
            nonlocal received
            _check_size(declared, limit)
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        await self.app(scope, receive_within_limit, send)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        # FastAPI turns any other exception from reading a body into a 400.
        raise HTTPException(TooLargeError.status, f"The request is larger than {limit >> 20} MB.")

"""Refuses a request before any work or memory is spent on it."""

import gc
import json
import re
import secrets
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..schemas import LIMITS
from .errors import Failure, ForbiddenError, TooLargeError, UnauthorizedError
from .responses import error_response

LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


@dataclass
class LoopbackOnly:
    """Keeps web pages out, which can reach loopback through the user's browser.

    A page on another site gives itself away by its Origin; one whose name was rebound to 127.0.0.1, by its Host.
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
    """Answers under any name, but only those who know the token. A web page does not."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or self._is_known(Headers(scope=scope)):
            return await self.app(scope, receive, send)
        error = UnauthorizedError("This server asks for its token, which was missing or wrong.")
        await error_response(Failure.of(error), {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    def _is_known(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), self.token.encode())


@dataclass
class BodyLimit:
    """Refuses a large body by its declared length or, if it comes in chunks, as soon as it passes the limit."""

    app: ASGIApp
    max_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            self._check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            self._check(received)
            return message

        await self.app(scope, receive_within_limit, send)

    def _check(self, size: int) -> None:
        if size > self.max_bytes:
            # FastAPI turns any other exception from reading a body into a 400.
            raise HTTPException(TooLargeError.status, f"The request is larger than {self.max_bytes >> 20} MB.")


# The largest valid request has 153,000: 8 for each joint, and 5 for a key on each frame.
MOST_TEXTS_AND_OBJECTS = 200_000
MOST_LISTS = LIMITS.max_request_bytes // len("[0,0,0],")
TEXT_OR_OBJECT = re.compile(rb'\{|"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class CountingRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_counted(request: Request) -> Response:
            return await handle(_CountedRequest(request.scope, request.receive))

        return handle_counted


class _CountedRequest(Request):
    async def json(self) -> Any:
        return parse(await self.body())


def parse(body: bytes) -> Any:
    if body.count(b"[") > MOST_LISTS or any(islice(TEXT_OR_OBJECT.finditer(body), MOST_TEXTS_AND_OBJECTS, None)):
        advice = f"A rig has at most {LIMITS.max_joints:,} joints, and a frame at most one key."
        raise HTTPException(TooLargeError.status, f"The request has too many entries. {advice}")
    gc.disable()  # JSON has no cycles, and looking for them would take longer than parsing
    try:
        return json.loads(body)
    finally:
        gc.enable()

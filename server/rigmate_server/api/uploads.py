"""Receives a form of two parts: `request`, which is JSON, and `video`, which goes to a private file as it arrives."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from fastapi import FastAPI
from filelock import FileLock
from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header
from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request

from ..schemas.health import LIMITS
from ..schemas.video import VideoRequest
from ..validation import explain_error, quote
from .errors import (
    DiskFullError,
    JobCancelledError,
    MalformedBodyError,
    MalformedFormError,
    ShutdownError,
    TooLargeError,
)
from .jobs import SHUTTING_DOWN
from .json_limits import parse_json

FORM = "multipart/form-data"
PARTS = ("request", "video")
USAGE = f"Send {FORM} with two parts: 'request', which is JSON, and 'video', which is the file."
MAX_NAME_CHARACTERS = 255
PREFIX, VIDEO, LOCK = "rigmate-video-", "video", "lock"

SCHEMAS = "#/components/schemas/"
_PROPERTIES = {
    "request": {"$ref": SCHEMAS + VideoRequest.__name__},
    "video": {"type": "string", "format": "binary"},
}
_CONTENT = {
    "schema": {"type": "object", "required": list(PARTS), "properties": _PROPERTIES},
    "encoding": {"request": {"contentType": "application/json"}},
}
OPENAPI_BODY = {"requestBody": {"required": True, "content": {FORM: _CONTENT}}}


def add_request_schemas(app: FastAPI) -> None:
    """FastAPI lists only the schemas of the bodies that it reads itself."""
    describe = app.openapi

    def describe_with_uploads() -> dict[str, Any]:
        document, own = describe(), VideoRequest.model_json_schema(ref_template=SCHEMAS + "{model}")
        components = document["components"]
        components["schemas"] = own.pop("$defs") | {VideoRequest.__name__: own} | components["schemas"]
        return document

    app.openapi = describe_with_uploads  # type: ignore[method-assign]


def delete_abandoned_uploads() -> None:
    """Those of this user's servers that were killed. A server that runs holds the lock beside each of its videos."""
    for lock in Path(gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):  # a lock that is held raises one too
            is_own = sys.platform == "win32" or lock.parent.lstat().st_uid == os.getuid()
            if is_own and lock.with_name(VIDEO).exists():
                with FileLock(lock, timeout=0):
                    lock.with_name(VIDEO).unlink()
                shutil.rmtree(lock.parent)


class Upload:
    """A video in a folder that only the server's user can open. The client's `name` for it is only for messages."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
        self.path, self.name = Path(self._folder.name, VIDEO), "the video"
        self._lock = FileLock(self.path.with_name(LOCK), thread_local=False)
        self._lock.acquire()

    def delete(self) -> None:
        """It may be called again: Windows does not delete a file that is open."""
        self._lock.release()
        self._folder.cleanup()

    async def receive(self, request: Request) -> VideoRequest:
        """A faulty `request` that comes first is refused before the video is read."""
        part, text, body, seen = "", bytearray(), None, set[str]()
        try:
            with self.path.open("wb") as file:
                async for event in _read_form(request):
                    if isinstance(event, MultipartSegment):
                        part = self._begin(event, seen)
                    elif event and part == "video":
                        await asyncio.to_thread(file.write, event)
                    elif event:
                        text += event
                        if len(text) > LIMITS.max_request_bytes:
                            raise TooLargeError(f"The part 'request' is over {LIMITS.max_request_bytes >> 20} MB.")
                    elif part == "request":
                        body = await asyncio.to_thread(_parse_request, bytes(text))
        except asyncio.CancelledError as error:  # by uvicorn, which would log it as a bug
            raise ShutdownError(SHUTTING_DOWN) from error
        except OSError as error:
            raise DiskFullError(f"The server could not store {self.name}: {error.strerror}.") from error
        if body is None or "video" not in seen:
            raise MalformedFormError(f"The part '{'video' if body else 'request'}' is missing. {USAGE}")
        return body

    def _begin(self, segment: MultipartSegment, seen: set[str]) -> str:
        part = segment.name or ""
        if part not in PARTS or part in seen:
            raise MalformedFormError(f"The part {quote(part)} is one too many. {USAGE}")
        seen.add(part)
        if part == "video":
            name = PureWindowsPath(segment.filename or "").name  # which knows both kinds of slash
            self.name = "".join(filter(str.isprintable, name))[-MAX_NAME_CHARACTERS:] or self.name
        return part


async def _read_form(request: Request) -> AsyncIterator[MultipartSegment | bytes | None]:
    """For each part: its headers, its content in pieces, and None."""
    kind, options = parse_options_header(request.headers.get("content-type", ""))
    if kind != FORM:
        raise MalformedFormError(USAGE)
    try:
        with PushMultipartParser(options.get("boundary", "")) as parser:
            async for chunk in request.stream():
                for event in parser.parse(chunk):
                    yield event
    except MultipartError as error:
        raise MalformedFormError(f"The form is damaged or cut short. {USAGE}") from error
    except ClientDisconnect as error:
        raise JobCancelledError("The upload was broken off.") from error


def _parse_request(text: bytes) -> VideoRequest:
    try:
        given = parse_json(text)
    except (ValueError, RecursionError) as error:
        raise MalformedBodyError("The part 'request' cannot be read as JSON.") from error
    try:
        return VideoRequest.model_validate(given)
    except ValidationError as invalid:
        detail = invalid.errors()[0]
        raise explain_error(detail, detail["loc"], given) from None

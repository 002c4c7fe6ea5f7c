"""Gives every error, FastAPI's own included, the one JSON shape that clients know."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from rigmate.core.errors import RigmateError

from ..validation import explain_error, quote
from .errors import Failure, MalformedBodyError, MethodError, NotFoundError, TooLargeError
from .responses import error_response

Handler = Callable[[Request, Any], Awaitable[Response]]


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(RequestValidationError)(clear_traceback_first(handle_invalid_body))
    app.exception_handler(HTTPException)(clear_traceback_first(handle_http_error))
    app.exception_handler(RigmateError)(clear_traceback_first(handle_error))
    app.exception_handler(Exception)(handle_error)  # unlike the others, this one is also logged with its traceback


def clear_traceback_first(handler: Handler) -> Handler:
    """An error and its frames refer to each other, which would keep a refused body in memory until the GC runs."""

    async def clear_and_handle(request: Request, error: Exception) -> Response:
        error.__traceback__ = error.__cause__ = error.__context__ = None
        return await handler(request, error)

    return clear_and_handle


async def handle_error(request: Request, error: Exception) -> Response:
    return error_response(Failure.of(error))


async def handle_invalid_body(request: Request, invalid: RequestValidationError) -> Response:
    detail = invalid.errors()[0]
    location = detail["loc"][1:]  # past "body"
    error: RigmateError
    if detail["type"] == "json_invalid":
        error = MalformedBodyError(f"The request is not valid JSON: the fault is at character {location[0]}.")
    elif not isinstance(invalid.body, dict):
        error = MalformedBodyError("The request must be a JSON object, sent with Content-Type: application/json.")
    else:
        error = explain_error(detail, location, invalid.body)
    return error_response(Failure.of(error))


async def handle_http_error(request: Request, http_error: HTTPException) -> Response:
    path = quote(request.scope["path"])
    error: RigmateError
    match http_error.status_code:
        case NotFoundError.status:
            error = NotFoundError(f"This version of Rigmate has nothing at {path}.")
        case MethodError.status:
            error = MethodError(f"{path} does not take {request.method} requests.")
        case TooLargeError.status:
            error = TooLargeError(http_error.detail)
        case _:  # the parser gave up: not UTF-8, or nested too deeply
            error = MalformedBodyError("The request cannot be read as JSON.")
    return error_response(Failure.of(error), http_error.headers)

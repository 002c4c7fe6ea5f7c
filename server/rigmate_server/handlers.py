"""Gives every error, the framework's included, the one shape that clients know."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from rigmate.core.errors import RigmateError

from .errors import Failure, MalformedBodyError, MethodError, NotFoundError, TooLargeError
from .replies import error_response
from .validation import explain, quoting

Handler = Callable[[Request, Any], Awaitable[Response]]


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(RequestValidationError)(releasing(answer_invalid_body))
    app.exception_handler(HTTPException)(releasing(answer_http_error))
    app.exception_handler(RigmateError)(releasing(answer_error))
    app.exception_handler(Exception)(answer_error)  # unlike the others, this one is also logged with its traceback


def releasing(answer: Handler) -> Handler:
    """An error and its frames refer to each other, which would keep a refused body in memory until a collection."""

    async def answer_and_release(request: Request, error: Exception) -> Response:
        error.__traceback__ = error.__cause__ = error.__context__ = None
        return await answer(request, error)

    return answer_and_release


async def answer_error(request: Request, error: Exception) -> Response:
    return error_response(Failure.of(error))


async def answer_invalid_body(request: Request, invalid: RequestValidationError) -> Response:
    finding = invalid.errors()[0]
    location = finding["loc"][1:]  # past "body"
    error: RigmateError
    if finding["type"] == "json_invalid":
        error = MalformedBodyError(f"The request is not valid JSON: the fault is at character {location[0]}.")
    elif not isinstance(invalid.body, dict):
        error = MalformedBodyError("The request must be a JSON object, sent with Content-Type: application/json.")
    else:
        error = explain(finding, location, invalid.body)
    return error_response(Failure.of(error))


async def answer_http_error(request: Request, refusal: HTTPException) -> Response:
    path = quoting.repr(request.scope["path"])
    error: RigmateError
    match refusal.status_code:
        case NotFoundError.status:
            error = NotFoundError(f"This version of Rigmate has nothing at {path}.")
        case MethodError.status:
            error = MethodError(f"{path} does not take {request.method} requests.")
        case TooLargeError.status:
            error = TooLargeError(refusal.detail)
        case _:  # the parser gave up: not UTF-8, or nested too deeply
            error = MalformedBodyError("The request cannot be read as JSON.")
    return error_response(Failure.of(error), refusal.headers)

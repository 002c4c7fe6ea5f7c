"""The server's exceptions, and the status, code and message that a client gets for each."""

from dataclasses import dataclass

from rigmate.core.errors import InputError, ModelError, RigmateError


class PortError(RigmateError):
    code = "port_unavailable"


class RequestError(RigmateError):
    """An error that has its own HTTP status."""

    status = 400


class MalformedBodyError(RequestError):
    code = "invalid_json"


class MalformedFormError(RequestError):
    code = "invalid_form"


class UnauthorizedError(RequestError):
    code, status = "unauthorized", 401


class ForbiddenError(RequestError):
    code, status = "forbidden", 403


class NotFoundError(RequestError):
    code, status = "not_found", 404


class MethodError(RequestError):
    code, status = "method_not_allowed", 405


class JobCancelledError(RequestError):
    code, status = "cancelled", 409


class TooLargeError(RequestError):
    code, status = "too_large", 413


class QueueFullError(RequestError):
    code, status = "queue_full", 429


class ShutdownError(RequestError):
    code, status = "shutting_down", 503


class DiskFullError(RequestError):
    code, status = "disk_full", 507


@dataclass(frozen=True)
class Failure:
    """An error as a client sees it. Unlike the exception, it keeps no stack frames and their tensors alive."""

    status: int
    code: str
    message: str

    @staticmethod
    def of(error: Exception) -> "Failure":
        match error:
            case RequestError():
                return Failure(error.status, error.code, str(error))
            case InputError():
                return Failure(422, error.code, str(error))
            case ModelError():
                return Failure(503, error.code, str(error))
            case RigmateError():
                return Failure(500, error.code, str(error))
            case MemoryError():
                return Failure(500, "out_of_memory", "The server ran out of memory. Try a shorter clip or fewer bones.")
        return Failure(500, "internal_error", "Rigmate hit an unexpected error. The server's console has the details.")

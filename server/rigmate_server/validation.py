"""Pydantic's validation errors, reworded for an animator."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from rigmate.core.errors import InputError, SkeletonError

ErrorDetail = Mapping[str, Any]  # one entry of ValidationError.errors()
Location = Sequence[str | int]

FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is not a field that Rigmate knows",
    "finite_number": "must be a finite number",
    "float_type": "must be a number",
    "int_type": "must be a whole number",
    "bool_type": "must be true or false",
    "string_type": "must be text",
    "string_unicode": "holds text that is not valid Unicode",
    "literal_error": "must be {expected}",
    "list_type": "must be a list",
    "model_type": "must be an object",
    "model_attributes_type": "must be an object",
    "greater_than": "must be more than {gt:,.15g}",
    "greater_than_equal": "must be at least {ge:,.15g}",
    "less_than": "must be less than {lt:,.15g}",
    "less_than_equal": "must be at most {le:,.15g}",
    "string_too_long": "must have at most {max_length:,} characters",
    "too_short": "must have at least {min_length:,} entries",
    "too_long": "must have at most {max_length:,} entries",
}

_short = reprlib.Repr()
_short.maxstring = 80


def quote(text: str) -> str:
    """Shortened, since a message repeats the client's text, which may be megabytes long."""
    return _short.repr(text)


def describe_fault(detail: ErrorDetail) -> str:
    """The end of a sentence whose subject is the field."""
    if template := FAULTS.get(detail["type"]):
        return template.format(**detail.get("ctx", {}))
    return f"is not valid ({detail['msg']})"


def explain_error(detail: ErrorDetail, location: Location, body: Any) -> InputError:
    """An error that names the field at `location` in `body`, and its joint if it has one."""
    fault = describe_fault(detail)
    match location:
        case []:
            return InputError(f"The request {fault}.")
        case ["requests", int(number), *within]:
            error = explain_error(detail, within, body["requests"][number])
            return type(error)(f"Request {number}: {error}")
        case ["source" | "mix" as field, "skeleton", _, *_]:
            error = explain_error(detail, location[1:], body[field])
            return type(error)(f"In the {field}: {error}")
        case ["skeleton", "joints", int(index)]:
            return SkeletonError(f"{name_joint(body, index)} {fault}.")
        case ["skeleton", "joints", int(index), *field]:
            return SkeletonError(f"{name_joint(body, index)}: {name_field(field)} {fault}.")
        case ["skeleton", _, *_]:
            return SkeletonError(f"{name_field(location)} {fault}.")
    return InputError(f"{name_field(location)} {fault}.")


def name_joint(body: Any, index: int) -> str:
    match body["skeleton"]["joints"][index]:
        case {"name": str(name)}:
            return f"Joint {index} ({quote(name)})"
    return f"Joint {index}"


def name_field(location: Location) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return quote(path.removeprefix("."))

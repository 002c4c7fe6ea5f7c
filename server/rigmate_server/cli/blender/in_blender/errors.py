"""The error for a file that cannot be read or written, for a known reason."""

from collections.abc import Sequence

MAX_NAMES = 8


class BlenderFileError(Exception):
    """Its message completes "Cannot read FILE: ...". `armatures` are those to choose among, if that is the fault."""

    def __init__(self, message: str, armatures: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.armatures = armatures


def format_names(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:MAX_NAMES]))
    return f"{shown} and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else shown

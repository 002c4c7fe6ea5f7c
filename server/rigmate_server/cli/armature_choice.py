"""The advice in the error about a file with several armatures."""

from collections.abc import Iterator
from contextlib import contextmanager

from rigmate.core.errors import FileError

ADVICE = "; choose with {} among "


@contextmanager
def choosing_with(option: str) -> Iterator[None]:
    """The readers advise --armature, but a source has an option of its own, and a list has a column."""
    try:
        yield
    except FileError as error:
        if (advice := ADVICE.format("--armature")) not in str(error):
            raise
        raise FileError(str(error).replace(advice, ADVICE.format(option), 1)) from error

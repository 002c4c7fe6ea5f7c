"""The advice in the error about a file with several armatures."""

from collections.abc import Iterator
from contextlib import contextmanager

from rigmate.core.errors import ArmatureChoiceError


@contextmanager
def choosing_with(option: str) -> Iterator[None]:
    """The readers advise --armature, but a source has an option of its own, and a list has a column."""
    try:
        yield
    except ArmatureChoiceError as error:
        raise ArmatureChoiceError(error.fault, error.choices, f"choose with {option} among") from error

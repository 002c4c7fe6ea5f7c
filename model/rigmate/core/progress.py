"""How long work reports to its caller."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage's name and its finished share, 0 to 1. To cancel the work, raise from it."""


def silent(stage: str, share: float) -> None:
    """The `Progress` of a caller that does not watch."""


def part_of(progress: Progress, number: float, count: float) -> Progress:
    """For one of so many equal parts of the work."""
    return lambda stage, share: progress(stage, (number + share) / count)

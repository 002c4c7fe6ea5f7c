"""Failures with a known cause."""

from collections.abc import Sequence

MOST_NAMES = 8


class Refusal(Exception):
    """Its message completes "Cannot read FILE: ..."."""


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:MOST_NAMES]))
    return f"{shown} and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else shown

"""Words the warnings about a video's subject."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats, find_runs

MOST_LISTED = 6


def describe_choice(label: str, place: Floats, rivals: Sequence[tuple[str, Floats]]) -> list[str]:
    """For a subject that was not clicked."""
    followed = f"the {_describe(label, place)} is followed"
    if rivals:
        others = _join([f"the {_describe(*rival)}" for rival in rivals])
        return [f"The video has several subjects, and {followed}. To follow another, click it: {others}."]
    if not label:
        return [f"No person or common animal was recognised, so {followed}. If that is wrong, click the subject."]
    return []


def describe_frames(
    numbers: NDArray[np.int64], is_cut: Bools, is_unseen: Bools, is_cut_off: Bools, is_unsure: Bools
) -> list[str]:
    warnings = []
    if is_cut.any():
        cuts = name_frames([(number, number) for number in numbers[is_cut]])
        warnings.append(f"The video cuts to another shot at {cuts}. A range within one shot gives a better take.")
    for flags, words in (
        (is_unseen, "The subject is hidden or out of the picture in {}, so its motion there is a guess."),
        (is_cut_off, "The subject is cut off by the picture's edge in {}, so a part of its pose there is a guess."),
        (is_unsure, "The subject is hard to tell from its background in {}. Check its motion there."),
    ):
        if runs := find_runs(flags):
            warnings.append(words.format(name_frames([(numbers[start], numbers[stop - 1]) for start, stop in runs])))
    return warnings


def _describe(label: str, place: Floats) -> str:
    """The place is as `Video.subject` takes it."""
    return f"{label or 'moving thing'} at ({place[0]:.2f}, {place[1]:.2f})"


def name_frames(runs: Sequence[tuple[int, int]]) -> str:
    names = [f"{first}" if first == last else f"{first} to {last}" for first, last in runs]
    return f"frame{'' if len(runs) == 1 and runs[0][0] == runs[0][1] else 's'} {_join(names)}"


def _join(names: list[str]) -> str:
    if len(names) > MOST_LISTED:
        names = [*names[:MOST_LISTED], f"{len(names) - MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

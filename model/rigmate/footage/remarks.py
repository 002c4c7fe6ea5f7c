"""Words the warnings about a video's subject."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from ..core.arrays import Bools, Floats, find_runs
from ..core.video import Cutouts

MOST_LISTED = 6
USUAL_FRAMES = 45  # over which the subject's usual area is taken
HIDDEN_SHARE = 0.45  # of that area


def describe_choice(label: str, place: Floats, rivals: Sequence[tuple[str, Floats]]) -> list[str]:
    """For a subject that was not clicked."""
    followed = f"the {_describe(label, place)} is followed"
    if rivals:
        others = _join([f"the {_describe(*rival)}" for rival in rivals])
        return [f"The video has several subjects, and {followed}. To follow another, click it: {others}."]
    if not label:
        return [f"No person or common animal was recognised, so {followed}. If that is wrong, click the subject."]
    return []


def describe_frames(cutouts: Cutouts, is_cut_off: Bools, is_unsure: Bools) -> list[str]:
    numbers, is_cut = cutouts.numbers, cutouts.is_cut
    areas = cutouts.masks.mean((1, 2)) * cutouts.squares[:, 2] ** 2
    usual = np.concatenate([median_filter(shot, USUAL_FRAMES) for shot in np.split(areas, np.flatnonzero(is_cut))])
    is_unseen = (areas == 0) | ((areas < HIDDEN_SHARE * usual) & ~is_cut_off)
    warnings = []
    if is_cut.any():
        cuts = name_frames([(number, number) for number in numbers[is_cut]])
        warnings.append(f"The video cuts to another shot at {cuts}. A range within one shot gives a better take.")
    for flags, words in (
        (is_unseen, "The subject is hidden or out of the picture in {}, so its motion there is a guess."),
        (
            is_cut_off & ~is_unseen,
            "The subject is cut off by the picture's edge in {}, so a part of its pose there is a guess.",
        ),
        (
            is_unsure & ~is_cut_off & ~is_unseen,
            "The subject is hard to tell from its background in {}. Check its motion there.",
        ),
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

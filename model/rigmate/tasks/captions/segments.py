"""Cuts a long take where its action changes."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ...core.arrays import Floats
from ...core.progress import Progress
from ...models.captions.landmarks import Landmarks
from ...models.captions.matcher import BATCH, Matcher
from ...models.captions.network import LONGEST
from ...models.features import FPS

SHORTEST_TAKE = 3 * FPS  # frames; a shorter clip is one action
STEP = 15  # frames between the places of a cut, at most
SPANS = (2, 3, 4, 6, 8, 10)  # the windows' lengths, in steps
CUT_COST = 1.5  # in seconds times the logarithm of a chance


@dataclass(frozen=True)
class Segment:
    """From the frame `first` to the frame `last`, with the chance of each of the matcher's actions."""

    first: int
    last: int
    chances: Floats


def find_segments(landmarks: Landmarks, is_closed: bool, matcher: Matcher, progress: Progress) -> list[Segment]:
    """The row of windows that is likeliest, if each change of group has a cost. Windows of one group are joined."""
    last = len(landmarks) - 1
    if last <= (LONGEST if is_closed else SHORTEST_TAKE):
        return [Segment(0, last, matcher.predict([landmarks])[0])]
    places = np.linspace(0, last, 1 - (-last // STEP)).round().astype(int).tolist()
    spans = [
        (end - span, end) for end in range(len(places)) for span in {*SPANS, min(end, SPANS[-1])} if 1 < span <= end
    ]
    chances: list[Floats] = []
    for start in range(0, len(spans), BATCH):
        progress("Reading the motion", start / len(spans))
        chances.extend(matcher.predict([landmarks[places[a] : places[b] + 1] for a, b in spans[start : start + BATCH]]))

    # For each place and group: the best score of a row that ends there so, its last window, and the group before it.
    best = np.full((len(places), len(matcher.groups)), -np.inf)
    best[0] = 0
    windows, earlier = np.zeros(best.shape, int), np.zeros(best.shape, int)
    for number, (start, end) in enumerate(spans):
        changed = best[start].max() - CUT_COST
        fit = np.log(chances[number] @ matcher.membership + 1e-9) * (places[end] - places[start]) / FPS
        scores = np.maximum(best[start], changed) + fit
        before = np.where(best[start] >= changed, np.arange(len(scores)), best[start].argmax())
        is_better = scores > best[end]
        best[end, is_better], windows[end, is_better] = scores[is_better], number
        earlier[end, is_better] = before[is_better]

    row, end, group = [], len(places) - 1, int(best[-1].argmax())
    while end:
        number = windows[end, group]
        row.append((group, Segment(places[spans[number][0]], places[end], chances[number])))
        end, group = spans[number][0], earlier[end, group]
    return [_join([each for _, each in alike]) for _, alike in groupby(reversed(row), key=lambda pair: pair[0])]


def _join(segments: list[Segment]) -> Segment:
    frames = [each.last - each.first for each in segments]
    return Segment(segments[0].first, segments[-1].last, np.average([each.chances for each in segments], 0, frames))

"""Cuts a clip into phases, where the built-in model's inner features change."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..cleanup.collider import Collider
from ..core.arrays import Floats, length
from ..core.errors import InputError
from ..core.limits import MAX_PHASES
from ..core.parsing import is_index
from ..models import features
from ..models.builtin.activations import frame_features
from ..retargeting.source_clip import SourceClip
from .source import Source

STEP = 3  # frames of the model between the places at which a phase may start
SHORTEST = 3  # steps
LONGEST_STRIDE = 3.0  # seconds
BLUR = 3.5  # steps; a gait's steps are to be one phase, not many
EDGE = 4  # steps
WORTH_A_CUT = 0.013  # the squared spread of the features, summed over seconds, that a cut must take away
ALIKE = 0.2  # the distance between the features of two phases of one kind


@dataclass(frozen=True)
class Phase:
    """It lasts until the next. Phases that are alike are of one kind; kinds count from 0."""

    frame: int
    kind: int


def phases(source: Source, count: int | None = None) -> list[Phase]:
    """So many, as far as the clip has room for them; or as many as stand out."""
    source.check("the clip")
    if count is not None and not (is_index(count, MAX_PHASES + 1) and count):
        raise InputError(f"The number of phases must be from 1 to {MAX_PHASES}, not {count}.")
    binding, motion = source.bind()
    given = binding.to_body(motion)
    if (
        count is None
        and motion.seconds < LONGEST_STRIDE
        and _is_a_gait(SourceClip.of(Collider.of_rig(binding), given, motion.fps))
    ):
        return [Phase(0, 0)]
    times = np.linspace(0, len(motion) - 1, max(2, round(motion.seconds * features.FPS) + 1))
    activations = frame_features(binding.body, features.encode(binding.body, given.at(times)), STEP)
    activations = gaussian_filter1d(activations, BLUR, axis=0, mode="reflect")
    if len(activations) > 8 * EDGE:  # at the ends, the blur has only half a stride to average
        activations = activations[np.arange(len(activations)).clip(EDGE, len(activations) - 1 - EDGE)]
    starts, kinds, found = _find_starts(activations, count), list[Floats](), dict[int, int]()
    for start, stop in pairwise([*starts, len(activations)]):
        centre = activations[start:stop].mean(axis=0)
        distances = [float(length(centre - each)) for each in kinds]
        if min(distances, default=np.inf) > ALIKE:
            kinds.append(centre)
            distances.append(0.0)
        kind = int(np.argmin(distances))
        if count or kind not in list(found.values())[-1:]:  # unless they are asked for, like neighbours are one
            found.setdefault(round(times[start * STEP]), kind)
    return [Phase(frame, kind) for frame, kind in found.items()]


def _is_a_gait(clip: SourceClip) -> bool:
    """Seen only once, the two steps of a cycle would pass for two phases."""
    return bool(clip.margin and (clip.belt.any() or not clip.is_in_place))


def _find_starts(values: Floats, count: int | None) -> list[int]:
    """The cuts that leave the least spread within the stretches, by dynamic programming."""
    sums = np.pad(values.cumsum(axis=0), [(1, 0), (0, 0)])
    products, places = sums @ sums.T, np.arange(len(sums))
    sizes, squares = places - places[:, None], np.diag(products)
    gains = np.where(sizes >= SHORTEST, (squares + squares[:, None] - 2 * products) / np.maximum(sizes, 1), -np.inf)
    best, previous = [gains[0]], []
    for _ in range(min(count or MAX_PHASES, len(values) // SHORTEST) - 1):
        totals = best[-1][:, None] + gains
        best.append(totals.max(axis=0))
        previous.append(totals.argmax(axis=0))
    worth = np.array(best)[:, -1] * STEP / features.FPS - WORTH_A_CUT * np.arange(len(best))
    starts = [len(values)]
    for links in reversed(previous[: len(previous) if count else int(worth.argmax())]):
        starts.append(int(links[starts[-1]]))
    return [0, *starts[:0:-1]]

"""Chooses clips to evaluate on, in a corpus whose tables hold none out."""

import zlib
from collections import Counter, defaultdict

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...core.arrays import Floats, length, unit
from ...models.features import FPS, ROTATION
from .body_groups import kind_of
from .clips import Clip
from .sources import ClipEntry
from .windows import fits

SHARE = 0.1
SAME_RHYTHM = 0.95  # a correlation
SHORTEST = 2 * FPS  # frames: what an evaluation compares


def choose_held_out(clips: dict[ClipEntry, Clip]) -> set[ClipEntry]:
    """Clips, not families: a studio wants each of its characters learned. For the same reason, and so that it can be
    evaluated, a clip is held out only if another of its action and kind of body is left to train on.

    A clip's copies on other rigs go with it, or the model would be measured on what it has seen.
    """
    groups = {source: (kind_of(clip), clip.action) for source, clip in clips.items() if fits(clip, SHORTEST)}
    left = Counter(groups.values())
    chosen: set[ClipEntry] = set()
    for copies in sorted(_group_copies(clips), key=lambda copies: (len(copies), min(map(_lot, copies)))):
        taken = Counter(groups[source] for source in copies if source in groups)
        is_spare = bool(taken) and all(left[group] > count for group, count in taken.items())
        if len(chosen) < SHARE * len(clips) and is_spare and all(source.held_out is None for source in copies):
            left -= taken
            chosen.update(copies)
    return chosen


def _group_copies(clips: dict[ClipEntry, Clip]) -> list[list[ClipEntry]]:
    """Copies have one action and length, and move in one rhythm, whatever their bones."""
    rhythms = {source: _measure_rhythm(clip) for source, clip in clips.items()}
    alike: dict[tuple[str, int], list[ClipEntry]] = defaultdict(list)
    for source, clip in clips.items():
        alike[clip.action, len(clip.features)].append(source)
    groups = []
    for sources in alike.values():
        stacked = np.stack([rhythms[source] for source in sources])
        count, labels = connected_components(stacked @ stacked.T > SAME_RHYTHM, directed=False)
        groups += [[sources[index] for index in np.flatnonzero(labels == label)] for label in range(count)]
    return groups


def _measure_rhythm(clip: Clip) -> Floats:
    """How far each frame's pose is from the first's, as a vector of length 1."""
    rotations = clip.features[..., ROTATION].astype(float).reshape(len(clip.features), -1)
    distances = length(rotations - rotations[0])
    return unit(distances - distances.mean())


def _lot(source: ClipEntry) -> int:
    """By name, so that the choice mostly stands when clips are added or the folder is moved."""
    return zlib.crc32(ascii((source.path.name, source.animation, source.start)).encode())

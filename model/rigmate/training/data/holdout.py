"""Chooses clips to evaluate on, in a corpus whose tables hold none out."""

import zlib
from collections import Counter, defaultdict

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...core.arrays import Floats, length, unit
from ...models.features import FPS, ROTATION
from ...models.library.clip import Clip
from .body_groups import body_group_of
from .sources import ClipEntry

SHARE = 0.1
SAME_RHYTHM = 0.95  # a correlation
SHORTEST = 2 * FPS  # frames: what an evaluation compares


def choose_held_out(clips: dict[ClipEntry, Clip]) -> set[ClipEntry]:
    """Clips, not families: a studio wants each of its characters learned. For the same reason, and so that it can be
    evaluated, a clip is held out only if another of its action and kind of body is left to train on.

    A clip's copies on other rigs go with it, or the model would be measured on what it has seen.
    """
    groups = {entry: (body_group_of(clip), clip.action) for entry, clip in clips.items() if clip.fills(SHORTEST)}
    left = Counter(groups.values())
    chosen: set[ClipEntry] = set()
    for copies in sorted(_group_copies(clips), key=lambda copies: (len(copies), min(map(_hash_name, copies)))):
        taken = Counter(groups[entry] for entry in copies if entry in groups)
        is_spare = bool(taken) and all(left[group] > count for group, count in taken.items())
        if len(chosen) < SHARE * len(clips) and is_spare and all(entry.held_out is None for entry in copies):
            left -= taken
            chosen.update(copies)
    return chosen


def _group_copies(clips: dict[ClipEntry, Clip]) -> list[list[ClipEntry]]:
    """Copies have one action and length, and move in one rhythm, whatever their bones."""
    rhythms = {entry: _measure_rhythm(clip) for entry, clip in clips.items()}
    alike: dict[tuple[str, int], list[ClipEntry]] = defaultdict(list)
    for entry, clip in clips.items():
        alike[clip.action, len(clip.features)].append(entry)
    groups = []
    for entries in alike.values():
        stacked = np.stack([rhythms[entry] for entry in entries])
        count, labels = connected_components(stacked @ stacked.T > SAME_RHYTHM, directed=False)
        groups += [[entries[index] for index in np.flatnonzero(labels == label)] for label in range(count)]
    return groups


def _measure_rhythm(clip: Clip) -> Floats:
    """How far each frame's pose is from the first's, as a vector of length 1."""
    rotations = clip.features[..., ROTATION].astype(float).reshape(len(clip.features), -1)
    distances = length(rotations - rotations[0])
    return unit(distances - distances.mean())


def _hash_name(entry: ClipEntry) -> int:
    """By name, so that the choice mostly stands when clips are added or the folder is moved."""
    return zlib.crc32(ascii((entry.path.name, entry.animation, entry.start)).encode())

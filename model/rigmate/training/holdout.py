"""Chooses clips to evaluate on, in a corpus whose tables hold none out."""

import zlib
from collections import Counter

from ..models.features import FPS
from .clips import Clip
from .kinds import kind_of
from .sources import Source
from .windows import fits

SHARE = 0.1
SHORTEST = 2 * FPS  # frames: what an evaluation compares


def choose_held_out(clips: dict[Source, Clip]) -> set[Source]:
    """Clips, not families: a studio wants each of its characters learned. For the same reason, and so that it can be
    evaluated, a clip is held out only if another of its action and kind of body is left to train on."""
    groups = {source: (kind_of(clip), clip.action) for source, clip in clips.items() if fits(clip, SHORTEST)}
    left = Counter(groups.values())
    chosen: set[Source] = set()
    for source in sorted(groups, key=_lot):
        if len(chosen) < SHARE * len(clips) and source.held_out is None and left[groups[source]] > 1:
            left[groups[source]] -= 1
            chosen.add(source)
    return chosen


def _lot(source: Source) -> int:
    """By name, so that the choice mostly stands when clips are added or the folder is moved."""
    return zlib.crc32(ascii((source.path.name, source.animation, source.start)).encode())

"""Clips made from other clips, for the many bodies that have only a walk straight ahead."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...anatomy.body import Part
from ...models.features import reverse
from ...models.library.clip import Clip
from ...models.library.editing import retime, steer
from ..augment.bone_edits import kept_bones, remove_chains

DERIVED_WEIGHT = 0.3  # the weight of a variant, against that of a clip made for its action
WAGGING = 2.5  # the corpus's tails only swish, and a wag is so much quicker


def _retime(tempo: float, clip: Clip) -> Clip:
    return clip.with_features(retime(clip.features, tempo, clip.beyond_ends == "loop"))


def _reverse(clip: Clip) -> Clip:
    return _retime(0.8, clip.with_features(reverse(clip.features)))


def _circle(clip: Clip) -> Clip:
    """As tightly as the body can."""
    curvature = 1 / max(np.ptp(clip.body.tips[:, 2]), 0.7)
    return clip.with_features(steer(clip.features.astype(float), clip.body, np.full(len(clip), curvature)))


def _pair_diagonals(clip: Clip) -> Clip:
    """A trot, by shifting the forelegs in time until each swings with the opposite hind leg."""
    body, motion = clip.body, clip.features.astype(float)
    if len(body.legs) == 4:
        hind_left, _, _, fore_right = (motion - motion.mean(axis=0))[:, body.ankles, 2].T
        lag = max(range(len(motion)), key=lambda lag: float(hind_left @ np.roll(fore_right, lag)))
        fore = body.in_legs(np.array([[False, False, True, True]]))[0]
        motion[:, fore] = np.roll(motion[:, fore], lag, axis=0)
    return clip.with_features(motion)


def _copy(clip: Clip) -> Clip:
    return clip


TRAVEL = ("slither", "swim", "fly")

# For an action that a kind of body lacks: the actions to make it from, the best first, and how.
RECIPES: dict[str, tuple[tuple[str, ...], Callable[[Clip], Clip]]] = {
    "walk backward": (("walk",), _reverse),
    "turn": (("walk", *TRAVEL), _circle),
    "walk": (TRAVEL, _copy),
    "walk slowly": (("walk", *TRAVEL), partial(_retime, 0.65)),
    "walk fast": (("walk", *TRAVEL), partial(_retime, 1.35)),
    "crawl": (("slither", "sneak", "walk"), _copy),
    "trot": (("jog",), _pair_diagonals),
    "jog": (("trot", "run"), _copy),
    "run": (("gallop", "swim fast", "walk", *TRAVEL), partial(_retime, 1.5)),
    "sprint": (("gallop", "run"), partial(_retime, 1.1)),
    "swim": (("slither", "paddle"), _copy),
    "swim fast": (("swim",), partial(_retime, 1.5)),
    "idle": (("idle underwater", "hover"), _copy),
}
# Where a kind of body has few clips of the first, those of the second are played backwards.
OPPOSITES, FEW = {"lie down": "get up", "sit down": "stand up"}, 3


def derive_missing_actions(clips: list[Clip]) -> Iterator[Clip]:
    """Given the clips of one kind of body."""
    present = {clip.action for clip in clips}
    for action, (sources, make) in RECIPES.items():
        source = next((name for name in sources if name in present), None)
        for clip in clips:
            if action not in present and clip.action == source and clip.beyond_ends == "loop":
                yield replace(make(clip), action=action, weight=DERIVED_WEIGHT * clip.weight)
    yield from (replace(_retime(WAGGING, clip), weight=0.9) for clip in clips if clip.action == "wag")
    for action, opposite in OPPOSITES.items():
        if sum(clip.action == action for clip in clips) < FEW:
            yield from (
                replace(_reverse(clip), action=action, weight=DERIVED_WEIGHT)
                for clip in clips
                if clip.action == opposite
            )


def derive_six_legged(clip: Clip) -> Iterator[Clip]:
    """Without its first or last pair, a spider's gait is an insect's."""
    if len(clip.body.legs) == 8:
        for rank in (0, 3):
            chains = [c for c in clip.body.chains if c.part in (Part.LEG, Part.FOOT) and c.rank == rank]
            yield clip.with_features(clip.features[:, kept_bones(clip.body, chains)], remove_chains(clip.body, chains))

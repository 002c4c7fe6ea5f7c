"""Clips made from other clips, for the many bodies that have only a walk straight ahead."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...anatomy.body import Part
from ...models.features import reverse
from ..augment.bone_edits import kept_bones, remove_chains
from ..augment.motion import steer_left
from .clips import Clip

DERIVED_WEIGHT = 0.3  # the weight of a variant, against that of a clip made for its action


def _retime(tempo: float, clip: Clip) -> Clip:
    return replace(clip, tempo=tempo * clip.tempo)


def _reverse(clip: Clip) -> Clip:
    return replace(clip, features=reverse(clip.features), tempo=0.8 * clip.tempo)


def _steer_left(clip: Clip) -> Clip:
    return replace(clip, features=steer_left(clip.features.astype(float), clip.body))


_copy = partial(_retime, 1.0)
TRAVEL = ("slither", "swim", "fly")

# For an action that a kind of body lacks: the actions to make it from, the best first, and how.
RECIPES: dict[str, tuple[tuple[str, ...], Callable[[Clip], Clip]]] = {
    "walk backward": (("walk",), _reverse),
    "walk and turn left": (("walk", *TRAVEL), _steer_left),  # mirroring makes the right turns
    "run and turn left": (("run", "gallop"), _steer_left),
    "turn left": (("walk", *TRAVEL), _steer_left),
    "walk": (TRAVEL, _copy),
    "walk slowly": (("walk", *TRAVEL), partial(_retime, 0.65)),
    "walk fast": (("walk", *TRAVEL), partial(_retime, 1.35)),
    "crawl": (("slither", "sneak", "walk"), _copy),
    "jog": (("trot", "run"), _copy),
    "run": (("gallop", "swim fast", "walk", *TRAVEL), partial(_retime, 1.5)),
    "sprint": (("run", "gallop"), partial(_retime, 1.1)),
    "swim": (("slither", "paddle"), _copy),
    "swim fast": (("swim",), partial(_retime, 1.5)),
    "idle": (("idle underwater", "hover"), _copy),
}


def derive_missing_actions(clips: list[Clip]) -> Iterator[Clip]:
    """Given the clips of one kind of body."""
    present = {clip.action for clip in clips}
    for action, (sources, make) in RECIPES.items():
        source = next((name for name in sources if name in present), None)
        for clip in clips:
            if action not in present and clip.action == source and clip.beyond_ends == "loop":
                yield replace(make(clip), action=action, weight=DERIVED_WEIGHT * clip.weight)


def derive_six_legged(clip: Clip) -> Iterator[Clip]:
    """Without its first or last pair, a spider's gait is an insect's."""
    if len(clip.body.legs) == 8:
        for rank in (0, 3):
            chains = [c for c in clip.body.chains if c.part in (Part.LEG, Part.FOOT) and c.rank == rank]
            yield replace(
                clip, body=remove_chains(clip.body, chains), features=clip.features[:, kept_bones(clip.body, chains)]
            )

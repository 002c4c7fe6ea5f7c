"""Which prompt made which frames of an action, so that an edit can ask for the same again."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from bpy.types import Action

from ..curves.imprints import Authorship
from ..curves.keys import Gap, curves_by_channel
from ..rig.actions import owner_at
from ..server.messages import Step
from ..stored import cue_records, prompt_of, store_cue_records

SHORTEST = 0.5  # frames; less is rounding


class Cue(NamedTuple):
    """It lasts until the next. The first also covers all before it, so one prompt survives any retiming."""

    frame: float
    prompt: str  # empty where the motion is the animator's


def steps_between(action: Action, slot: int, first: float, last: float, fps: float) -> list[Step]:
    cues = read_cues(action, slot)
    inner = [cue for cue in cues[1:] if first + SHORTEST < cue.frame < last - SHORTEST]
    starts, ends = [Cue(first, _prompt_at(cues, first)), *inner], [*(cue.frame for cue in inner), last]
    return [Step(cue.prompt, (end - cue.frame) / fps) for cue, end in zip(starts, ends, strict=True)]


def note_steps(action: Action, slot: int, first: float, last: float, steps: Sequence[Step], keyed: Gap) -> None:
    """The steps share these frames by their lengths. `keyed` is where the action has keys, theirs included."""
    old, scale = read_cues(action, slot), (last - first) / sum(step.seconds for step in steps)
    starts = accumulate((step.seconds * scale for step in steps[:-1]), initial=first)
    cues = [Cue(float(frame), step.prompt) for frame, step in zip(starts, steps, strict=True)]
    if keyed[0] < first:
        cues = [Cue(keyed[0], _prompt_at(old, keyed[0])), *(cue for cue in old if keyed[0] < cue.frame < first), *cues]
    if keyed[1] > last:
        cues += [Cue(float(last), _prompt_at(old, last)), *(cue for cue in old if cue.frame > last + SHORTEST)]
    changes = [next(same) for _, same in groupby(cues, key=lambda cue: cue.prompt)]
    store_cues(action, slot, changes)


def store_cues(action: Action, slot: int, cues: list[Cue]) -> None:
    store_cue_records(action, slot, [cue._asdict() for cue in cues])


def _prompt_at(cues: list[Cue], frame: float) -> str:
    return next((cue.prompt for cue in reversed(cues) if cue.frame <= frame + SHORTEST), cues[0].prompt)


def read_cues(action: Action, slot: int) -> list[Cue]:
    """They move with the keys that were generated."""
    try:
        cues = sorted(Cue(float(each["frame"]), str(each["prompt"])) for each in cue_records(action, slot))
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged
        cues = []
    if len(cues) > 1 and (owner := owner_at(action, slot)):
        retiming = Authorship(curves_by_channel(owner), action, slot).retiming
        cues = [Cue(float(retiming(cue.frame)), cue.prompt) for cue in cues]
    return cues or [Cue(0.0, prompt_of(action))]

"""Which prompts, models, examples and footage made an action, for edits, for licences and for backdrops."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, Self

import numpy as np
from bpy.types import Action

from ..arrays import Floats
from ..client.messages.requests import Step
from ..curves.generated_keys import Authorship
from ..curves.keys import Gap, curves_by_channel
from ..rig.actions import owner_at
from ..stored import (
    FOOTAGE,
    example_records,
    footage_records,
    model_of,
    model_records,
    prompt_of,
    prompt_records,
    store_example_records,
    store_footage_records,
    store_model_records,
    store_prompt_records,
)

SHORTEST = 0.5  # frames; less is rounding


class PromptChange(NamedTuple):
    """It lasts until the next. The first also covers all before it, so one prompt survives any retiming."""

    frame: float
    prompt: str  # empty where the motion is the animator's


def steps_between(action: Action, slot: int, first: float, last: float, fps: float) -> list[Step]:
    changes = read_prompts(action, slot)
    inner = [each for each in changes[1:] if first + SHORTEST < each.frame < last - SHORTEST]
    starts, ends = [PromptChange(first, _prompt_at(changes, first)), *inner], [*(each.frame for each in inner), last]
    return [Step(start.prompt, (end - start.frame) / fps) for start, end in zip(starts, ends, strict=True)]


def record_steps(action: Action, slot: int, first: float, last: float, steps: Sequence[Step], keyed: Gap) -> None:
    """The steps share these frames by their lengths. `keyed` is where the action has keys, theirs included."""
    old, scale = read_prompts(action, slot), (last - first) / sum(step.seconds for step in steps)
    starts = accumulate((step.seconds * scale for step in steps[:-1]), initial=first)
    changes = [PromptChange(float(frame), step.prompt) for frame, step in zip(starts, steps, strict=True)]
    if keyed[0] < first:
        earlier = [each for each in old if keyed[0] < each.frame < first]
        changes = [PromptChange(keyed[0], _prompt_at(old, keyed[0])), *earlier, *changes]
    if keyed[1] > last:
        later = [each for each in old if each.frame > last + SHORTEST]
        changes += [PromptChange(float(last), _prompt_at(old, last)), *later]
    store_prompts(action, slot, [next(same) for _, same in groupby(changes, key=lambda each: each.prompt)])


def read_prompts(action: Action, slot: int) -> list[PromptChange]:
    """They move with the keys that were generated."""
    try:
        records = prompt_records(action, slot)
        changes = sorted(PromptChange(float(each["frame"]), str(each["prompt"])) for each in records)
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged
        changes = []
    if len(changes) > 1 and (owner := owner_at(action, slot)):
        retiming = Authorship(curves_by_channel(owner), action, slot).retiming
        changes = [PromptChange(float(retiming(each.frame)), each.prompt) for each in changes]
    return changes or [PromptChange(0.0, prompt_of(action))]


def store_prompts(action: Action, slot: int, changes: list[PromptChange]) -> None:
    store_prompt_records(action, slot, [each._asdict() for each in changes])


def _prompt_at(changes: list[PromptChange], frame: float) -> str:
    return next((each.prompt for each in reversed(changes) if each.frame <= frame + SHORTEST), changes[0].prompt)


class Credit(NamedTuple):
    """A model. It is never removed, as its poses may live on in promoted keys and in the motion joined to them."""

    name: str
    non_commercial: bool


def read_credits(action: Action, slot: int) -> list[Credit]:
    try:
        found = [Credit(str(each["name"]), bool(each["non_commercial"])) for each in model_records(action, slot)]
    except (AttributeError, KeyError, TypeError):  # damaged
        found = []
    # A take from before there was a choice of models names its own.
    return found or [Credit(name, False) for name in [model_of(action)] if name and slot == 0]


def store_credits(action: Action, slot: int, models: Iterable[Credit]) -> None:
    store_model_records(action, slot, [credit._asdict() for credit in dict.fromkeys(models)])


def read_examples(action: Action, slot: int) -> list[str]:
    """Like credits, they are never removed."""
    try:
        return [str(each["name"]) for each in example_records(action, slot)]
    except (AttributeError, KeyError, TypeError):  # damaged
        return []


def store_examples(action: Action, slot: int, names: Iterable[str]) -> None:
    store_example_records(action, slot, [{"name": name} for name in dict.fromkeys(names)])


class Footage(NamedTuple):
    """The action's frames from `first_frame` to `last_frame` show the file's seconds from `start` to `end`."""

    file: str
    start: float
    end: float
    first_frame: float
    last_frame: float
    hips: str  # the bone that a backdrop goes along with

    def retimed(self, retiming: Callable[[Floats], Floats]) -> Self:
        first, last = retiming(np.array([self.first_frame, self.last_frame])).tolist()
        return self._replace(first_frame=first, last_frame=last)


def has_footage(action: Action) -> bool:
    return FOOTAGE in action


def read_footage(action: Action, slot: int) -> Footage | None:
    """Like prompts, it moves with the keys that were generated."""
    try:
        (record,) = footage_records(action, slot)
        numbers = (float(record[name]) for name in ("start", "end", "first_frame", "last_frame"))
        footage = Footage._make([str(record["file"]), *numbers, str(record["hips"])])
    except (AttributeError, KeyError, TypeError, ValueError):  # none, or damaged
        return None
    owner = owner_at(action, slot)
    return footage.retimed(Authorship(curves_by_channel(owner), action, slot).retiming) if owner else footage


def store_footage(action: Action, slot: int, footage: Footage) -> None:
    store_footage_records(action, slot, [footage._asdict()])

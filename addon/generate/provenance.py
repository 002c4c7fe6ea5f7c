"""Which prompts and which models made an action.

None is ever struck off: its poses may live on in promoted keys, and in the motion that another model joined to them.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from bpy.types import Action

from ..client.messages import Step
from ..curves.generated_keys import Authorship
from ..curves.keys import Gap, curves_by_channel
from ..rig.actions import owner_at
from ..stored import model_of, model_records, prompt_of, prompt_records, store_model_records, store_prompt_records

SHORTEST = 0.5  # frames; less is rounding


class PromptChange(NamedTuple):
    """It lasts until the next. The first also covers all before it, so one prompt survives any retiming."""

    frame: float
    prompt: str  # empty where the motion is the animator's


def steps_between(action: Action, slot: int, first: float, last: float, fps: float) -> list[Step]:
    changes_of_prompt = read_prompts(action, slot)
    inner = [change for change in changes_of_prompt[1:] if first + SHORTEST < change.frame < last - SHORTEST]
    starts, ends = (
        [PromptChange(first, _prompt_at(changes_of_prompt, first)), *inner],
        [*(change.frame for change in inner), last],
    )
    return [Step(change.prompt, (end - change.frame) / fps) for change, end in zip(starts, ends, strict=True)]


def record_steps(action: Action, slot: int, first: float, last: float, steps: Sequence[Step], keyed: Gap) -> None:
    """The steps share these frames by their lengths. `keyed` is where the action has keys, theirs included."""
    old, scale = read_prompts(action, slot), (last - first) / sum(step.seconds for step in steps)
    starts = accumulate((step.seconds * scale for step in steps[:-1]), initial=first)
    changes_of_prompt = [PromptChange(float(frame), step.prompt) for frame, step in zip(starts, steps, strict=True)]
    if keyed[0] < first:
        changes_of_prompt = [
            PromptChange(keyed[0], _prompt_at(old, keyed[0])),
            *(change for change in old if keyed[0] < change.frame < first),
            *changes_of_prompt,
        ]
    if keyed[1] > last:
        changes_of_prompt += [
            PromptChange(float(last), _prompt_at(old, last)),
            *(change for change in old if change.frame > last + SHORTEST),
        ]
    changes = [next(same) for _, same in groupby(changes_of_prompt, key=lambda change: change.prompt)]
    store_prompts(action, slot, changes)


def store_prompts(action: Action, slot: int, changes_of_prompt: list[PromptChange]) -> None:
    store_prompt_records(action, slot, [change._asdict() for change in changes_of_prompt])


def _prompt_at(changes_of_prompt: list[PromptChange], frame: float) -> str:
    return next(
        (change.prompt for change in reversed(changes_of_prompt) if change.frame <= frame + SHORTEST),
        changes_of_prompt[0].prompt,
    )


def read_prompts(action: Action, slot: int) -> list[PromptChange]:
    """They move with the keys that were generated."""
    try:
        changes_of_prompt = sorted(
            PromptChange(float(each["frame"]), str(each["prompt"])) for each in prompt_records(action, slot)
        )
    except (AttributeError, KeyError, TypeError, ValueError):  # damaged
        changes_of_prompt = []
    if len(changes_of_prompt) > 1 and (owner := owner_at(action, slot)):
        retiming = Authorship(curves_by_channel(owner), action, slot).retiming
        changes_of_prompt = [PromptChange(float(retiming(change.frame)), change.prompt) for change in changes_of_prompt]
    return changes_of_prompt or [PromptChange(0.0, prompt_of(action))]


class Credit(NamedTuple):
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

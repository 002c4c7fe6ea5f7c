"""Sets the options that a prompt asks for in its own words, as "walk cycle, in place" does."""

from dataclasses import replace

from ...core import limits
from ...core.constraints import Constraints
from ...models.builtin.interpreter import is_taught_as
from ...models.language.clip_names import asks_for_a_loop, asks_to_stay_in_place
from ...models.sampling.conditioning import TextCondition
from .numbers import travels
from .script import Script


def apply_prompt_options(constraints: Constraints, script: Script, frames: int) -> Constraints:
    gaits = [(step.prompt, condition) for step, condition in script if travels(condition)]
    stays = bool(gaits) and not _has_more_to_say(constraints) and all(_stays(*each) for each in gaits)
    # In a sequence, the last step speaks for the whole: "walks, then waves, looping".
    prompt, condition = script.steps[-1].prompt, script.conditions[-1]
    is_taught = condition.request and is_taught_as(condition.request.actions[0], prompt)
    loops = constraints.loop if is_taught else decide_loop(constraints, prompt, frames)
    return replace(constraints, loop=loops, in_place=constraints.in_place or stays)


def decide_loop(constraints: Constraints, prompt: str, frames: int) -> bool:
    may_loop = frames >= limits.MIN_LOOP_FRAMES and not _has_more_to_say(constraints)
    return constraints.loop or (may_loop and asks_for_a_loop(prompt))


def _has_more_to_say(given: Constraints) -> bool:
    """About where the body goes and how it ends. That overrules the words."""
    return any((given.keys, given.path, given.variation, given.pins, given.look_at, given.ground, given.seat))


def _stays(prompt: str, condition: TextCondition) -> bool:
    """In "runs and jumps in place", the words are not the run's."""
    return asks_to_stay_in_place(prompt) and (not condition.request or len(condition.request.actions) == 1)

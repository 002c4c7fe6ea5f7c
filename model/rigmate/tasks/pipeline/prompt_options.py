"""Sets the options that a prompt asks for in its own words, as "walk cycle, in place" does."""

from dataclasses import replace

from ...core import limits
from ...core.constraints import Constraints
from ...models.language.clip_names import asks_for_a_loop, asks_to_stay_in_place
from .numbers import travels
from .script import Script


def apply_prompt_options(constraints: Constraints, script: Script, frames: int) -> Constraints:
    """Keys, a path or a scene say more about where the body goes and ends, and so overrule the words."""
    if any(value for name, value in vars(constraints).items() if name not in ("loop", "in_place", "travel")):
        return constraints
    # In a sequence, the last step speaks for the whole: "walks, then waves, looping".
    loops = frames >= limits.MIN_LOOP_FRAMES and asks_for_a_loop(script.steps[-1].prompt)
    gaits = [step for step, condition in script if travels(condition)]
    stays = bool(gaits) and all(asks_to_stay_in_place(step.prompt) for step in gaits)
    return replace(constraints, loop=constraints.loop or loops, in_place=constraints.in_place or stays)

"""A prompt, and whatever else is asked for, to motion on the rig as it was given."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..anatomy.understand import understand
from ..core import limits
from ..core.constraints import Constraints, Key, Path, Step, Variation
from ..core.directing import Ground, LookAt, Pin, Seat, Travel
from ..core.errors import InputError
from ..core.parsing import check_seed
from ..core.progress import Progress, part_of, silent
from ..core.skeleton import Skeleton
from ..models.base import Model
from ..models.sampling.conditioning import TextCondition
from .pipeline.generation import Generation, Take
from .pipeline.ik import complete_keys, find_partial_keys
from .pipeline.keyframes import Keyframes
from .pipeline.numbers import apply_travel, in_body_units
from .pipeline.prompt_options import apply_prompt_options
from .pipeline.script import Script
from .pipeline.steps import count_frames, parse_steps
from .pipeline.styling import Style


def generate(
    model: Model,
    skeleton: Skeleton,
    prompt: str | Sequence[Step] = "",
    *,
    seconds: float = 2.5,
    fps: float = 30.0,
    seed: int | None = None,
    keys: Sequence[Key] = (),
    path: Path | None = None,
    variation: Variation | None = None,
    loop: bool = False,
    in_place: bool = False,
    speed: float | None = None,
    direction: float | None = None,
    turn: float | None = None,
    pins: Sequence[Pin] = (),
    look_at: Sequence[LookAt] = (),
    ground: Ground | None = None,
    seat: Seat | None = None,
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.AUTO,
    arm_spacing: float = 0.0,
    overlap: float = 1.0,
    progress: Progress = silent,
) -> Take:
    """`round(seconds * fps) + 1` frames. Unless it is told otherwise, it starts where the rig stands.

    Steps have their own seconds. Without a seed, one is drawn. `in_place` takes the travel out, as on a treadmill.
    `arm_spacing` swings hanging arms away from the body by so many degrees. `overlap` is how far loose chains lag.
    """
    travel = Travel(speed, direction, turn)
    return generate_constrained(
        model,
        skeleton,
        prompt,
        Constraints(tuple(keys), path, variation, loop, in_place, travel, tuple(pins), tuple(look_at), ground, seat),
        seconds=seconds,
        fps=fps,
        seed=seed,
        corrections=corrections,
        style=Style(fingers, arm_spacing, overlap),
        progress=progress,
    )


def generate_constrained(
    model: Model,
    skeleton: Skeleton,
    prompt: str | Sequence[Step],
    constraints: Constraints,
    *,
    seconds: float,
    fps: float,
    seed: int | None,
    corrections: Corrections,
    style: Style,
    progress: Progress,
) -> Take:
    """`generate`, for a caller that has the constraints as one value."""
    check_fps(fps)
    seed = choose_seed(seed)
    style.check()
    steps = parse_steps(prompt, seconds)
    constraints.check(len(skeleton), count_frames(steps, fps))
    binding = understand(skeleton, corrections)
    constraints = binding.stance.constraints_from_rig(constraints)
    speed = constraints.travel.speed
    constraints = replace(constraints, travel=replace(constraints.travel, speed=speed and speed / binding.unit))

    @cache
    def encode(prompt: str) -> TextCondition:
        return in_body_units(model.encode_prompt(prompt, binding.body, progress), binding)

    conditions = apply_travel([encode(step.prompt) for step in steps], constraints.travel, encode)
    script = Script(tuple(steps), tuple(conditions))
    constraints = apply_prompt_options(constraints, script, count_frames(steps, fps))
    generation = Generation(model, binding, script, encode, constraints, fps, int(seed), style)

    keyframes = Keyframes.of_keys(constraints.keys, len(skeleton)).pause_after_snaps(
        binding.unit, fps, count_frames(steps, fps)
    )
    if (is_partial := find_partial_keys(binding, keyframes)).any():
        trial = generation.run(
            replace(keyframes, is_keyed=keyframes.is_keyed & ~is_partial[:, None]), part_of(progress, 0, 3)
        )
        keyframes = complete_keys(binding, keyframes, trial.motion, trial.path, part_of(progress, 1, 3))
        progress = part_of(progress, 2, 3)
    take = generation.run(keyframes, progress)
    return replace(take, motion=binding.stance.to_rig(take.motion))


def check_fps(fps: float) -> None:
    if not limits.MIN_FPS <= fps <= limits.MAX_FPS:
        raise InputError(f"fps must be from {limits.MIN_FPS:g} to {limits.MAX_FPS:g}, not {fps:g}.")


def choose_seed(seed: int | None) -> int:
    """The one that is given, once it is known to be valid; or else a random one."""
    if seed is None:
        return secrets.randbelow(limits.MAX_SEED + 1)
    check_seed(seed)
    return seed

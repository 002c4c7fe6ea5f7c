"""A prompt to motion on the rig as it was given."""

import secrets
from dataclasses import dataclass

import numpy as np

from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..anatomy.understand import understand
from ..anatomy.understanding import Understanding, describe
from ..cleanup.arms import spaced_arms
from ..cleanup.clean import clean
from ..cleanup.outline import Outline
from ..cleanup.travel import ground_path, on_its_base, on_the_spot
from ..core import limits
from ..core.errors import InputError
from ..core.motion import GroundPath, Motion
from ..core.progress import Progress, silent
from ..core.skeleton import Skeleton
from ..models.model import Model


@dataclass(frozen=True)
class Take:
    motion: Motion
    seed: int
    model: str
    warnings: tuple[str, ...]
    path: GroundPath
    understanding: Understanding


def generate(
    model: Model,
    skeleton: Skeleton,
    prompt: str = "",
    *,
    seconds: float = 2.5,
    fps: float = 30.0,
    seed: int | None = None,
    in_place: bool = False,
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.RELAXED,
    arm_spacing: float = 0.0,
    progress: Progress = silent,
) -> Take:
    """`round(seconds * fps) + 1` frames, starting where the rig stands and facing as it faces.

    Without a seed, one is drawn. `in_place` takes the travel out, as on a treadmill. `arm_spacing` swings
    hanging arms away from the body by so many degrees.
    """
    seed = secrets.randbelow(limits.MAX_SEED + 1) if seed is None else seed
    _check(prompt, seconds, fps, seed)
    _check_arms(fingers, arm_spacing)
    seed = int(seed)
    binding = understand(skeleton, corrections)
    times = np.arange(round(seconds * fps) + 1) / fps
    sample = model.sample(binding.body, prompt, float(times[-1]), seed, progress)
    motion = clean(Outline.of_rig(binding), sample).at(times * sample.fps)
    motion = spaced_arms(binding.body, motion, arm_spacing)  # also makes the resampled bones rigid again
    if binding.is_fixed:
        motion = on_its_base(binding.body, motion)
    elif in_place or not binding.can_travel:
        motion = on_the_spot(motion, fps)

    travel, understanding = ground_path(motion, fps), describe(binding)
    path = GroundPath(binding.to_rig_space(travel.ground), travel.heading)
    on_rig = binding.to_rig(motion, fps, Fingers(fingers))
    return Take(on_rig, seed, model.name, understanding.warnings + sample.warnings, path, understanding)


def _check(prompt: str, seconds: float, fps: float, seed: int) -> None:
    if len(prompt) > limits.MAX_PROMPT_CHARACTERS:
        raise InputError(f"The prompt has {len(prompt)} characters; the limit is {limits.MAX_PROMPT_CHARACTERS}.")
    if any("\ud800" <= character <= "\udfff" for character in prompt):
        raise InputError("The prompt holds a character that is not valid Unicode. Type it again.")
    if not 0 < seconds <= limits.MAX_SECONDS:
        raise InputError(f"seconds must be above 0 and at most {limits.MAX_SECONDS:g}, not {seconds:g}.")
    if not limits.MIN_FPS <= fps <= limits.MAX_FPS:
        raise InputError(f"fps must be from {limits.MIN_FPS:g} to {limits.MAX_FPS:g}, not {fps:g}.")
    if not (isinstance(seed, int | np.integer) and 0 <= seed <= limits.MAX_SEED):
        raise InputError(f"seed must be a whole number from 0 to {limits.MAX_SEED}, not {seed}.")


def _check_arms(fingers: str, spacing: float) -> None:
    if fingers not in list(Fingers):
        raise InputError(f"fingers must be one of {', '.join(Fingers)}, not {fingers!r}.")
    if not limits.MIN_ARM_SPACING <= spacing <= limits.MAX_ARM_SPACING:
        span = f"{limits.MIN_ARM_SPACING:g} to {limits.MAX_ARM_SPACING:g}"
        raise InputError(f"arm_spacing must be from {span} degrees, not {spacing:g}.")

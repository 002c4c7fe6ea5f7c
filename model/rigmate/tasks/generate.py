"""A prompt to motion on the rig as it was given."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.understand import understand
from ..cleanup.feet import plant_feet
from ..cleanup.travel import on_the_spot
from ..core import limits
from ..core.errors import InputError
from ..core.motion import Motion
from ..core.progress import Progress, silent
from ..core.skeleton import Skeleton
from ..models.denoiser import FEWEST_BONES
from ..models.model import Model


@dataclass(frozen=True)
class Take:
    motion: Motion
    seed: int
    model: str
    warnings: tuple[str, ...]


def generate(
    model: Model,
    skeleton: Skeleton,
    prompt: str = "",
    *,
    seconds: float = 2.5,
    fps: float = 30.0,
    seed: int | None = None,
    in_place: bool = False,
    progress: Progress = silent,
) -> Take:
    """`round(seconds * fps) + 1` frames, starting where the rig stands and facing as it faces.

    Without a seed, one is drawn. `in_place` takes the travel out, as on a treadmill.
    """
    seed = secrets.randbelow(limits.MAX_SEED + 1) if seed is None else seed
    _check(prompt, seconds, fps, seed)
    seed = int(seed)
    binding = understand(skeleton)
    times = np.arange(round(seconds * fps) + 1) / fps
    sample = model.sample(binding.body, prompt, float(times[-1]), seed, progress)
    motion = plant_feet(binding.body, sample.motion, sample.contacts, sample.fps).at(times * sample.fps)
    if in_place:
        motion = on_the_spot(motion, fps)
    return Take(binding.to_rig(motion, fps), seed, model.name, tuple(_warnings(binding)))


def _warnings(binding: Binding) -> Iterator[str]:
    if len(binding.body) < FEWEST_BONES:
        yield "No spine or limbs were found in this rig, so the model has little to go on."
    if not binding.can_travel:
        yield "Neither the hips nor any bone above them can translate, so the rig stays where it is."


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

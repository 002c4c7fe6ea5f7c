"""A prompt, and whatever else is asked for, to motion on the rig as it was given."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from ..anatomy.binding import Binding
from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..anatomy.tree import NO_PARENT
from ..anatomy.understand import understand
from ..anatomy.understanding import Understanding, describe
from ..cleanup.arms import spaced_arms
from ..cleanup.outline import Outline
from ..cleanup.travel import ground_path, on_its_base
from ..core import limits
from ..core.arrays import UP
from ..core.constraints import Constraints, Key, Path, Step, Variation, check_size, is_index
from ..core.errors import InputError
from ..core.motion import GroundPath, Motion
from ..core.progress import Progress, part_of, silent
from ..core.skeleton import Skeleton
from ..models.base import Model
from ..models.sampling.conditioning import TextCondition
from .pipeline.ik import completed, is_loose
from .pipeline.keyframes import Keyframes, apply_keyframes, sketch_of
from .pipeline.path import Following
from .pipeline.steps import frames_of, steps_of
from .pipeline.synthesis import Composer
from .pipeline.timeline import Timeline

BRIEFEST_STEP = 0.8  # seconds
SEAM = 0.01  # hip heights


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
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.RELAXED,
    arm_spacing: float = 0.0,
    progress: Progress = silent,
) -> Take:
    """`round(seconds * fps) + 1` frames. Unless it is told otherwise, it starts where the rig stands.

    Steps have their own seconds. Without a seed, one is drawn. `in_place` takes the travel out, as on a treadmill.
    `arm_spacing` swings hanging arms away from the body by so many degrees.
    """
    return generate_constrained(
        model,
        skeleton,
        prompt,
        Constraints(tuple(keys), path, variation, loop, in_place),
        seconds=seconds,
        fps=fps,
        seed=seed,
        corrections=corrections,
        fingers=fingers,
        arm_spacing=arm_spacing,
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
    fingers: str,
    arm_spacing: float,
    progress: Progress,
) -> Take:
    """`generate`, for a caller that has the constraints as one value."""
    seed = secrets.randbelow(limits.MAX_SEED + 1) if seed is None else seed
    _check(fps, seed, fingers, arm_spacing)
    steps = steps_of(prompt, seconds)
    constraints.check(len(skeleton), frames_of(steps, fps))
    binding = understand(skeleton, corrections)
    readings = [model.read(step.prompt, binding.body, progress) for step in steps]
    order = _Generation(model, binding, steps, readings, constraints, fps, int(seed), Fingers(fingers), arm_spacing)

    held = Keyframes.of_keys(constraints.keys, len(skeleton)).with_pauses(binding.unit, fps, frames_of(steps, fps))
    if (loose := is_loose(binding, held)).any():
        trial = order.take(replace(held, is_held=held.is_held & ~loose[:, None]), part_of(progress, 0, 3))
        held = completed(binding, held, trial.motion, trial.path, part_of(progress, 1, 3))
        progress = part_of(progress, 2, 3)
    return order.take(held, progress)


@dataclass(frozen=True, eq=False)
class _Generation:
    model: Model
    binding: Binding
    steps: list[Step]
    readings: list[TextCondition]
    constraints: Constraints
    fps: float
    seed: int
    fingers: Fingers
    arm_spacing: float

    def take(self, held: Keyframes, progress: Progress) -> Take:
        binding, body, asked = self.binding, self.binding.body, self.constraints
        clock = self._clock(held)
        sketch, warnings = sketch_of(binding, held, asked, clock), list[str]()
        if asked.path:
            following = Following.of(self.model, binding, asked.path, self.readings, self.seed, part_of(progress, 0, 4))
            if asked.path.own_pace:
                clock = self._clock(held, following.seconds_needed(sketch, clock))
                sketch = sketch_of(binding, held, asked, clock)
            sketch, warnings = following.applied(sketch, clock)
            progress = part_of(progress, 1 / 3, 4 / 3)

        composer = Composer(self.model, Outline.of_rig(binding), self.readings, clock, self.seed)
        composition = composer.compose(sketch, progress)
        motion = spaced_arms(body, composition.motion, self.arm_spacing)
        motion = on_its_base(body, motion) if binding.is_fixed else motion
        on_rig = binding.to_rig(motion, self.fps, self.fingers)
        if asked.variation:
            is_root = (binding.links == NO_PARENT) & sketch.in_place | (
                np.arange(len(binding.links)) == binding.carrier
            )
            is_own = ~binding.is_driven & ~is_root
            on_rig = apply_keyframes(binding, on_rig, Keyframes.of_motion(asked.variation.motion, is_own))
        on_rig = apply_keyframes(binding, on_rig, held, asked.loop)
        if asked.loop and not _closes(binding, on_rig):
            warnings.append("The keys on the first and last frames differ, so the loop has a seam.")

        travel, understanding = ground_path(motion, self.fps, asked.loop), describe(binding)
        path = GroundPath(binding.to_rig_space(travel.ground + composition.floor * UP), travel.heading)
        warnings = [*understanding.warnings, *self._doubts(), *warnings, *composition.warnings, *self.model.warnings]
        return Take(on_rig, self.seed, self.model.name, tuple(warnings), path, understanding)

    def _clock(self, held: Keyframes, total: float | None = None) -> Timeline:
        frames = (
            frames_of(self.steps, self.fps) if total is None else max(round(total * self.fps), len(held.frames)) + 1
        )
        check_size(len(self.binding.links), frames)  # a path at its own pace sets the length only now
        rates = [self.model.fps * reading.tempo for reading in self.readings]
        return Timeline.of(
            frames, [step.seconds for step in self.steps], rates, self.fps, held.frames, self.constraints.loop
        )

    def _doubts(self) -> list[str]:
        doubts, is_sequence = self.model.doubts_about(self.binding.body), len(self.steps) > 1
        for step, reading in zip(self.steps, self.readings, strict=True):
            if not reading.is_known:
                advice = f" The nearest things that it knows: {', '.join(reading.nearest)}." if reading.nearest else ""
                what = repr(step.prompt[:60]) if is_sequence else "this prompt"
                doubts.append(f"The model has not learned {what} for this kind of body.{advice}")
        if is_sequence and min(step.seconds for step in self.steps) < BRIEFEST_STEP:
            doubts.append(f"A step of under {BRIEFEST_STEP:g} s may be over before its action shows.")
        return doubts


def _closes(binding: Binding, motion: Motion) -> bool:
    """Whether the last pose is the first. Joints that stay behind, such as pole targets on a root bone, count apart."""
    travels = np.arange(len(binding.links)) == binding.carrier
    for joint, leader in binding.leaders.items():
        travels[joint] |= leader != NO_PARENT and travels[leader]
    is_posed, ends = binding.is_driven | (binding.links != NO_PARENT), motion.positions[[0, -1]] / binding.unit
    first, last = (
        np.concatenate([pdist(pose[is_posed & travels]), pdist(pose[is_posed & ~travels]), pose[is_posed, 1]])
        for pose in ends
    )
    return bool(np.abs(first - last).max(initial=0) < SEAM)


def _check(fps: float, seed: int, fingers: str, arm_spacing: float) -> None:
    if not limits.MIN_FPS <= fps <= limits.MAX_FPS:
        raise InputError(f"fps must be from {limits.MIN_FPS:g} to {limits.MAX_FPS:g}, not {fps:g}.")
    if not is_index(seed, limits.MAX_SEED + 1):
        raise InputError(f"seed must be a whole number from 0 to {limits.MAX_SEED}, not {seed}.")
    check_styling(fingers, arm_spacing)


def check_styling(fingers: str, arm_spacing: float) -> None:
    if fingers not in list(Fingers):
        raise InputError(f"fingers must be one of {', '.join(Fingers)}, not {fingers!r}.")
    if not limits.MIN_ARM_SPACING <= arm_spacing <= limits.MAX_ARM_SPACING:
        span = f"{limits.MIN_ARM_SPACING:g} to {limits.MAX_ARM_SPACING:g}"
        raise InputError(f"arm_spacing must be from {span} degrees, not {arm_spacing:g}.")

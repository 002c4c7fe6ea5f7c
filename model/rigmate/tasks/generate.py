"""A prompt, and whatever else is asked for, to motion on the rig as it was given."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import pdist

from ..anatomy.binding import Binding
from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..anatomy.report import Understanding, describe
from ..anatomy.tree import NO_PARENT
from ..anatomy.understand import understand
from ..cleanup.collider import Collider
from ..cleanup.root_motion import extract_ground_path, fix_base
from ..core import limits
from ..core.arrays import UP
from ..core.constraints import Constraints, Key, Path, Step, Variation, check_size
from ..core.directing import Ground, LookAt, Pin, Seat, Travel
from ..core.errors import InputError
from ..core.motion import GroundPath, Motion
from ..core.parsing import is_index
from ..core.progress import Progress, part_of, silent
from ..core.skeleton import Skeleton
from ..models.base import Model
from ..models.sampling.conditioning import TextCondition
from .pipeline.hands import Acted
from .pipeline.ik import complete_keys, find_partial_keys
from .pipeline.keyframes import Keyframes, apply_keyframes, build_known_motion
from .pipeline.numbers import apply_travel, in_body_units, list_unused
from .pipeline.path import PathFollower
from .pipeline.steps import count_frames, parse_steps
from .pipeline.styling import Style, Styler
from .pipeline.synthesis import Synthesis, Synthesizer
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
    examples: tuple[str, ...] = ()  # the stored clips that the network was given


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
    seed = secrets.randbelow(limits.MAX_SEED + 1) if seed is None else seed
    _check(fps, seed)
    style.check()
    steps = parse_steps(prompt, seconds)
    constraints.check(len(skeleton), count_frames(steps, fps))
    binding = understand(skeleton, corrections)
    constraints = binding.stance.constraints_from_rig(constraints)
    speed = constraints.travel.speed
    constraints = replace(constraints, travel=replace(constraints.travel, speed=speed and speed / binding.unit))

    def encode(prompt: str) -> TextCondition:
        return in_body_units(model.encode_prompt(prompt, binding.body, progress), binding)

    conditions = apply_travel([encode(step.prompt) for step in steps], constraints.travel, encode)
    generation = _Generation(model, binding, steps, conditions, constraints, fps, int(seed), style)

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


@dataclass(frozen=True, eq=False)
class _Generation:
    model: Model
    binding: Binding
    steps: list[Step]
    conditions: list[TextCondition]
    constraints: Constraints
    fps: float
    seed: int
    style: Style

    def run(self, keyframes: Keyframes, progress: Progress) -> Take:
        binding, body, constraints = self.binding, self.binding.body, self.constraints
        timeline = self._make_timeline(keyframes)
        known, warnings = build_known_motion(binding, keyframes, constraints, timeline), list[str]()
        if constraints.path:
            follower = PathFollower.of(
                self.model, binding, constraints.path, self.conditions, self.seed, part_of(progress, 0, 4)
            )
            if constraints.path.own_pace:
                timeline = self._make_timeline(keyframes, follower.seconds_needed(known, timeline))
                known = build_known_motion(binding, keyframes, constraints, timeline)
            known, warnings = follower.apply(known, timeline)
            progress = part_of(progress, 1 / 3, 4 / 3)

        synthesizer = Synthesizer(
            self.model, Collider.of_rig(binding), self.conditions, timeline, self.seed, constraints.travel
        )
        synthesis = synthesizer.synthesize(known, progress)
        is_held = np.zeros((len(synthesis.motion), len(binding.links)), bool)
        is_held[keyframes.frames] = keyframes.is_keyed
        styler = Styler(
            binding, self.style, self.fps, constraints.loop, is_held, self._list_actions(synthesis, timeline)
        )
        motion = styler.adjust_body(synthesis.motion)
        motion = fix_base(body, motion) if binding.is_fixed else motion
        on_rig = styler.put_on_rig(motion)
        if constraints.variation:
            is_root = (binding.links == NO_PARENT) & known.in_place | (np.arange(len(binding.links)) == binding.carrier)
            is_own = ~binding.is_driven & ~is_root
            on_rig = apply_keyframes(binding, on_rig, Keyframes.of_motion(constraints.variation.motion, is_own))
        on_rig = apply_keyframes(binding, on_rig, keyframes, constraints.loop)
        if constraints.loop and not _is_seamless(binding, on_rig):
            warnings.append("The keys on the first and last frames differ, so the loop has a seam.")

        travel, understanding = extract_ground_path(motion, self.fps, constraints.loop), describe(binding)
        path = GroundPath(binding.to_rig_space(travel.ground + synthesis.floor * UP), travel.heading)
        warnings = [*understanding.warnings, *self._list_warnings(), *warnings]
        warnings += [*synthesis.warnings, *self.model.warnings]
        return Take(on_rig, self.seed, self.model.name, tuple(warnings), path, understanding, synthesis.examples)

    def _list_actions(self, synthesis: Synthesis, timeline: Timeline) -> list[Acted]:
        if not (library := self.model.library) or not synthesis.moves:
            spans = pairwise(map(timeline.to_clip, [*timeline.starts, timeline.frames]))
            return [Acted(*span, step.prompt) for span, step in zip(spans, self.steps, strict=True)]
        return [
            Acted(
                timeline.to_clip(move.start),
                timeline.to_clip(move.stop),
                move.match.phrase,
                move.choice.action.name,
                library.code_of(move.choice.action),
                move.choice.measures.side,
            )
            for move in synthesis.moves
        ]

    def _make_timeline(self, keyframes: Keyframes, total: float | None = None) -> Timeline:
        frames = (
            count_frames(self.steps, self.fps)
            if total is None
            else max(round(total * self.fps), len(keyframes.frames)) + 1
        )
        check_size(len(self.binding.links), frames)  # a path at its own pace sets the length only now
        rates = [self.model.fps * condition.tempo for condition in self.conditions]
        return Timeline.of(
            frames, [step.seconds for step in self.steps], rates, self.fps, keyframes.frames, self.constraints.loop
        )

    def _list_warnings(self) -> list[str]:
        warnings, is_sequence = self.model.warnings_for(self.binding.body), len(self.steps) > 1
        for step, condition in zip(self.steps, self.conditions, strict=True):
            if not condition.is_known:
                advice = (
                    f" The nearest things that it knows: {', '.join(condition.nearest)}." if condition.nearest else ""
                )
                what = repr(step.prompt[:60]) if is_sequence else "this prompt"
                warnings.append(f"The model has not learned {what} for this kind of body.{advice}")
            elif self.binding.is_fixed and condition.request and condition.request.moves_the_body:
                warnings.append(f"This rig is fixed to its base, so it cannot do all of {step.prompt[:60]!r}.")
        if is_sequence and min(step.seconds for step in self.steps) < BRIEFEST_STEP:
            warnings.append(f"A step of under {BRIEFEST_STEP:g} s may be over before its action shows.")
        return [*warnings, *list_unused(self.conditions, self.constraints.travel)]


def _is_seamless(binding: Binding, motion: Motion) -> bool:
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


def _check(fps: float, seed: int) -> None:
    if not limits.MIN_FPS <= fps <= limits.MAX_FPS:
        raise InputError(f"fps must be from {limits.MIN_FPS:g} to {limits.MAX_FPS:g}, not {fps:g}.")
    if not is_index(seed, limits.MAX_SEED + 1):
        raise InputError(f"seed must be a whole number from 0 to {limits.MAX_SEED}, not {seed}.")

"""From prompts and constraints to a body's motion, at the clip's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...anatomy.body import BodyMotion
from ...cleanup import loops
from ...cleanup.arms import unwrung_arms
from ...cleanup.clean import clean
from ...cleanup.outline import Outline
from ...cleanup.travel import ground_path, on_the_spot
from ...core.arrays import UP, Floats
from ...core.progress import Progress, part_of, silent
from ...models.base import Model
from ...models.features import Trajectory
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion, faded
from ...models.sampling.windows import PromptSegment
from .floor_level import floor_under
from .timeline import Timeline
from .treadmill import belt_under, is_on_a_treadmill, keyed_path


@dataclass(frozen=True)
class Composition:
    motion: BodyMotion
    floor: float = 0.0
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Composer:
    model: Model
    outline: Outline
    readings: Sequence[TextCondition]  # of each step's prompt
    clock: Timeline
    seed: int

    def compose(self, sketch: KnownMotion, progress: Progress = silent) -> Composition:
        body, heights, warnings = self.outline.body, sketch.heights, []
        floor, lowering = floor_under(self.outline, sketch)
        sketch, shift = sketch.moved(-lowering[:, None] * UP), lowering[:, None] * UP
        is_placed = bool(sketch.placed.any())
        if not sketch.in_place and heights is None and is_on_a_treadmill(self.outline, sketch):
            sketch = replace(sketch, in_place=True)
            warnings.append("The poses look like a cycle in place, so the feet slide as on a treadmill.")
        if sketch.in_place and sketch.likeness is not None and not sketch.posed.any():
            travel = ground_path(sketch.motion, self.clock.rate).ground
            sketch = sketch.moved(travel[0] - travel)
        if sketch.in_place and is_placed:
            sketch, belt = self._on_a_belt(sketch, part_of(progress, 0, 2))
            shift, progress = shift - belt, part_of(progress, 1, 2)

        motion, is_free = self._made(sketch, progress)
        motion = motion.moved(shift if heights is None or not is_free else shift + heights[:, None] * UP)
        motion = motion if is_placed else self._settled(motion, sketch)
        motion = loops.laps(motion).at(self.clock.times + loops.MARGIN) if sketch.loop else motion.at(self.clock.times)
        return Composition(body.posed(motion.rotations, motion.hips), floor, warnings)

    def _on_a_belt(self, sketch: KnownMotion, progress: Progress) -> tuple[KnownMotion, Floats]:
        """Keys that were made in place, given the travel that their poses call for; and that travel."""
        keyed, unplaced = keyed_path(sketch), replace(sketch, placed=np.zeros_like(sketch.placed))
        belt = belt_under(keyed, self._made(unplaced, progress)[0], is_steady=sketch.loop)
        first, last = np.flatnonzero(sketch.placed)[[0, -1]]
        beyond = ~np.isin(np.arange(len(sketch)), range(first - 5, last + 6))
        return sketch.moved(belt).along(self.outline.body, Trajectory(keyed.ground + belt, keyed.heading), beyond), belt

    def _settled(self, motion: BodyMotion, sketch: KnownMotion) -> BodyMotion:
        """The travel of a motion that no key has placed."""
        if sketch.loop:
            return loops.on_a_treadmill(motion) if sketch.in_place else loops.straightened(self.outline.body, motion)
        return on_the_spot(motion, self.clock.rate) if sketch.in_place else motion

    def _made(self, sketch: KnownMotion, progress: Progress) -> tuple[BodyMotion, bool]:
        """Sampled and cleaned; and whether it flies or swims."""
        body = self.outline.body
        steps = zip(self.clock.starts, self.readings, strict=True)
        cues = [PromptSegment.of(each, frame) for frame, each in steps]
        sample = replace(self.model.sample(body, cues, sketch, self.seed, progress), fps=self.clock.rate)
        if sketch.likeness is None:  # an animator's own wrists may roll as far as they like
            sample = replace(sample, motion=unwrung_arms(body, sample.motion, sample.posed))
        is_free = not body.legs if sample.is_free is None else sample.is_free
        if not sketch.loop:
            return faded(body, clean(self.outline, sample), sketch), is_free
        cleaned = clean(self.outline, loops.repeated(replace(sample, motion=loops.closed(body, sample.motion))))
        lap = cleaned[loops.MARGIN : -loops.MARGIN]
        return loops.closed(body, lap if sketch.placed.any() else loops.restarted(lap, sample.motion)), is_free

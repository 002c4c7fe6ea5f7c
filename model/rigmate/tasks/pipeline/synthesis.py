"""From prompts and constraints to a body's motion, at the clip's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...anatomy.body import BodyMotion
from ...cleanup import loops
from ...cleanup.arms import unwrung_arms
from ...cleanup.clean import clean
from ...cleanup.outline import Outline
from ...cleanup.travel import ground_path, on_the_spot
from ...core.arrays import HORIZONTAL, UP, Floats, length, walked
from ...core.bending import EXACT, correction
from ...core.progress import Progress, part_of, silent
from ...core.rotations import about_y, inverse, rotate
from ...models.base import Model
from ...models.features import FPS, Trajectory, heading_of
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion, faded
from ...models.sampling.windows import PromptSegment
from .timeline import Timeline

FLAT = np.cos(np.radians(12))
HIGHEST_JUMP = 1.0  # in hip heights
FREE_RISE = 0.3  # of a body without legs


def floor_under(outline: Outline, sketch: KnownMotion) -> tuple[float, Floats]:
    """The floor's height; and (F,) how far to lower the sketch, which is more where it rises high above that."""
    body, motion = outline.body, sketch.motion
    is_known = sketch.posed[:, body.soles or [0]].all(axis=1) | (sketch.likeness is not None)
    if not is_known.any():
        return 0.0, np.zeros(len(sketch))
    if body.legs:
        feet = outline.clearances(motion)
        rises = np.minimum(feet.min(axis=1), -outline.depths(motion)[:, outline.on_trunk].max(axis=1))
        soles = np.array([leg.soles[-1] for leg in body.legs])[feet.argmin(axis=1)]
        is_flat = motion.rotations[np.arange(len(motion)), soles, 1, 1] > FLAT
        lowest = np.percentile(rises[is_known], 10, method="lower")
        stands = (is_flat & is_known & (rises < lowest + 0.02)).any()
        floor, allowance = float(lowest * (stands or not 0 < lowest < HIGHEST_JUMP)), HIGHEST_JUMP
    else:
        rises = motion.hips[:, 1] - body.tips[0, 1]
        floor, allowance = float(rises[is_known].min()), FREE_RISE
    return floor, floor + correction(np.maximum(rises - floor - allowance, 0), EXACT * is_known)


ON_THE_SPOT = 0.35  # hip heights within which the hips stay
DRIFT = 0.3  # hip heights a second, from the first key to the last; any faster is travel
LOW = 0.06  # a foot that bears weight
SLIP, CREEP, STRIDING = 0.005, 0.1, 0.5  # a standing foot may move so far, and so fast; a striding one is faster
LONGEST_STEP = 30  # frames
STEADY_FRAMES = 20.0


def is_on_a_treadmill(outline: Outline, sketch: KnownMotion) -> bool:
    """The hips stay; yet from key to key, mostly, no foot does, and they go to and fro."""
    body = outline.body
    frames = np.flatnonzero(sketch.posed[:, body.soles].all(axis=1) | (sketch.likeness is not None))
    if not body.legs or len(frames) < 2:
        return False
    keys, seconds = sketch.motion[frames], np.diff(frames) / FPS
    places = keys.hips * HORIZONTAL
    if length(np.ptp(places, axis=0)) > ON_THE_SPOT or length(places[-1] - places[0]) > DRIFT * seconds.sum():
        return False
    is_low = outline.clearances(keys) < LOW
    speeds = outline.slides(keys) * HORIZONTAL / seconds[:, None, None]
    stands = (is_low[1:] & is_low[:-1] & (length(speeds) < CREEP + SLIP / seconds[:, None])).any(axis=1)
    strides = np.abs((speeds * keys.rotations[1:, :1, :, 2]).sum(axis=2)).max(axis=1) > STRIDING
    strides &= (is_low[1:] | is_low[:-1]).any(axis=1) & (keys.rotations[1:, 0, 1, 1] > 0.7)
    return bool(seconds[~stands & strides & (seconds <= LONGEST_STEP / FPS)].sum() > 0.45 * seconds.sum())


def keyed_path(sketch: KnownMotion) -> Trajectory:
    """Smoothly through the sketch's places, and still beyond them."""
    headings = np.zeros(len(sketch))
    headings[sketch.placed] = heading_of(sketch.motion.rotations[sketch.placed, 0], blur=0)
    weights = EXACT * sketch.placed
    return Trajectory(correction(sketch.motion.hips * HORIZONTAL, weights), correction(headings, weights))


def belt_under(keyed: Trajectory, free: BodyMotion, is_steady: bool) -> Floats:
    """(F, 3): the travel to add to keys, given a take through their poses that was free to go where it would."""
    facing = about_y(keyed.heading[:-1])
    wanted = rotate(inverse(about_y(heading_of(free.rotations[:-1, 0]))), np.diff(free.hips * HORIZONTAL, axis=0))
    lacks = wanted - rotate(inverse(facing), np.diff(keyed.ground, axis=0))
    lacks = lacks.mean(axis=0) if is_steady else gaussian_filter1d(lacks, STEADY_FRAMES, axis=0)
    return walked(rotate(facing, lacks))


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

"""From prompts and constraints to a body's motion, at the clip's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...anatomy.body import BodyMotion
from ...cleanup import loops
from ...cleanup.arms import limit_arm_roll
from ...cleanup.clean import clean
from ...cleanup.collider import Collider
from ...cleanup.root_motion import extract_ground_path, make_in_place
from ...core.arrays import UP, Floats
from ...core.directing import Travel
from ...core.progress import Progress, part_of, silent
from ...directing.travel import Stretch, steer
from ...examples.arrangement import Move
from ...models.base import Model, Sample
from ...models.features import Trajectory
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion, blend_with_source, snap_to_keys
from ...models.sampling.windows import PromptSegment
from .floor_level import find_floor
from .guided_sampling import GuidedSample, sample_guided
from .numbers import check_footing, check_travel, list_stretches
from .timeline import Timeline
from .treadmill import estimate_travel, interpolate_keyed_path, is_on_a_treadmill, steps_on_the_spot


@dataclass(frozen=True)
class Synthesis:
    motion: BodyMotion
    floor: float = 0.0
    warnings: list[str] = field(default_factory=list)
    examples: tuple[str, ...] = ()
    moves: Sequence[Move] = ()
    is_free: bool = False  # it flies or swims
    in_place: bool = False


@dataclass(frozen=True, eq=False)
class Synthesizer:
    model: Model
    collider: Collider
    conditions: Sequence[TextCondition]  # of each step's prompt
    timeline: Timeline
    seed: int
    travel: Travel = field(default_factory=Travel)  # in hip heights

    def synthesize(self, known: KnownMotion, progress: Progress = silent) -> Synthesis:
        body, heights, warnings = self.collider.body, known.heights, []
        floor, lowering = find_floor(self.collider, known)
        known, shift = known.translate(-lowering[:, None] * UP), lowering[:, None] * UP
        is_placed = bool(known.root_mask.any())
        if not known.in_place and heights is None and self._looks_in_place(known):
            known = replace(known, in_place=True)
            if not known.pose_mask[:, body.soles].all():  # or the feet are the animator's own
                warnings.append("The poses look like a cycle in place, so the feet slide as on a treadmill.")
        if known.in_place and known.likeness is not None and not known.pose_mask.any():
            travel = extract_ground_path(known.motion, self.timeline.rate).ground
            known = known.translate(travel[0] - travel)
        if known.in_place and is_placed:
            known, belt = self._add_travel(known, part_of(progress, 0, 2))
            shift, progress = shift - belt, part_of(progress, 1, 2)

        guided = self._sample(known, progress)
        motion, is_free = guided.finished, not body.legs if guided.sample.is_free is None else guided.sample.is_free
        motion = motion.translate(shift if heights is None or not is_free else shift + heights[:, None] * UP)
        is_steered = bool(self._list_stretches(guided.moves, known))
        motion = motion if is_placed else self._settle_travel(motion, known, is_steered)
        times = self.timeline.times
        motion = loops.extend_loop(motion).at(times + loops.MARGIN) if known.loop else motion.at(times)
        return Synthesis(
            body.forward_kinematics(motion.rotations, motion.hips),
            floor,
            [*warnings, *guided.warnings],
            guided.examples,
            guided.moves,
            bool(guided.sample.is_free),
            known.in_place,
        )

    def _looks_in_place(self, known: KnownMotion) -> bool:
        return is_on_a_treadmill(self.collider, known) or steps_on_the_spot(self.collider.body, known, self.conditions)

    def _add_travel(self, known: KnownMotion, progress: Progress) -> tuple[KnownMotion, Floats]:
        """Keys that were made in place, given the travel that their poses call for; and that travel."""
        keyed = interpolate_keyed_path(known)
        unplaced = replace(known, root_mask=np.zeros_like(known.root_mask))
        belt = estimate_travel(keyed, self._sample(unplaced, progress).finished, is_steady=known.loop)
        first, last = np.flatnonzero(known.root_mask)[[0, -1]]
        beyond = ~np.isin(np.arange(len(known)), range(first - 5, last + 6))
        path = Trajectory(keyed.ground + belt, keyed.heading)
        return known.translate(belt).add_waypoints(self.collider.body, path, beyond), belt

    def _settle_travel(self, motion: BodyMotion, known: KnownMotion, is_steered: bool) -> BodyMotion:
        """Straightens or removes the travel of a motion whose root has no key."""
        if known.in_place:
            return loops.make_loop_in_place(motion) if known.loop else make_in_place(motion, self.timeline.rate)
        return loops.straighten(self.collider.body, motion) if known.loop and not is_steered else motion

    def _sample(self, known: KnownMotion, progress: Progress) -> GuidedSample:
        segments = list(map(PromptSegment, self.timeline.starts, self.conditions))
        finish = partial(self._finish, known=known)
        return sample_guided(self.model, self.collider.body, segments, known, self.seed, progress, finish)

    def _list_stretches(self, moves: Sequence[Move], known: KnownMotion) -> list[Stretch]:
        """Only after the last key or waypoint is the body free to go where it is told."""
        return list_stretches(moves, self.travel, int(np.flatnonzero(known.root_mask).max(initial=0)), len(known))

    def _finish(self, sample: Sample, moves: Sequence[Move], known: KnownMotion) -> tuple[BodyMotion, list[str]]:
        motion, is_placed = self._clean(sample, known), bool(known.root_mask.any())
        if not (stretches := self._list_stretches(moves, known)):
            return motion, []
        steered = steer(self.collider, motion, stretches, self.timeline.rate, loop=known.loop, is_placed=is_placed)
        motion = snap_to_keys(self.collider.body, steered, motion, known.pose_mask, known.root_mask)
        unmet = check_travel(motion, stretches, self.travel.turn, self.timeline.rate)
        return motion, unmet if sample.is_free else [
            *unmet,
            *check_footing(self.collider, motion, stretches, self.timeline.rate),
        ]

    def _clean(self, sample: Sample, known: KnownMotion) -> BodyMotion:
        body, sample = self.collider.body, replace(sample, fps=self.timeline.rate)
        if known.likeness is None:  # an animator's own wrists may roll as far as they like
            sample = replace(sample, motion=limit_arm_roll(body, sample.motion, sample.pose_mask))
        if not known.loop:
            return blend_with_source(body, clean(self.collider, sample), known)
        cleaned = clean(
            self.collider, loops.extend_sample(replace(sample, motion=loops.close_seam(body, sample.motion)))
        )
        lap = cleaned[loops.MARGIN : -loops.MARGIN]
        return loops.close_seam(body, lap if known.root_mask.any() else loops.align_start(lap, sample.motion))

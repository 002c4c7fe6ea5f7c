"""Asks the model for the motion of a set."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.corrections import Corrections
from ...anatomy.fingers import Fingers
from ...cleanup import loops
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL
from ...core.progress import Progress
from ...core.skeleton import Skeleton
from ...models.base import Model
from ...models.language.clip_names import drop_all_options
from ...models.sampling.known_motion import WAYPOINT_FRAMES, KnownMotion
from ...models.sampling.windows import PromptSegment
from ..generate import generate
from .planting import Footwork
from .postures import blend
from .strides import close_lap

GENERATING = "Generating"
LIKENESS = 0.85  # to an example; with less, the footfalls would drift from their phases
MARGIN_SECONDS, MEETING_SECONDS = 0.2, 0.25


@dataclass(frozen=True, eq=False)
class Sampled:
    motion: BodyMotion
    warnings: tuple[str, ...]
    examples: tuple[str, ...]


@dataclass(eq=False)
class SetSampler:
    """All on one rig. Progress is told by the clip, of which there are `count`."""

    model: Model
    skeleton: Skeleton
    corrections: Corrections
    binding: Binding
    seed: int
    report: Progress
    count: int
    begun: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)

    @cached_property
    def collider(self) -> Collider:
        return Collider.of_rig(self.binding)

    def begin(self, name: str) -> str:
        self.begun.append(name)
        self.progress(GENERATING, 0)
        return name

    def progress(self, stage: str, share: float) -> None:
        """Other stages, such as a download, keep their own name and share."""
        if stage == GENERATING:
            stage, share = f"Making {self.begun[-1]}", (len(set(self.begun)) - 1) / self.count
        self.report(stage, share)

    def generate(
        self,
        prompt: str,
        seconds: float,
        fps: float,
        *,
        loop: bool = False,
        speed: float | None = None,
        turn: float | None = None,
        attempt: int = 0,
    ) -> Sampled:
        """The speed is in hip heights. Loose chains and fingers are left for the finished clip."""
        binding = self.binding
        take = generate(
            self.model,
            self.skeleton,
            drop_all_options(prompt),  # a style may say "in place", but a set has options of its own
            seconds=seconds,
            fps=fps,
            seed=self.seed ^ attempt,
            loop=loop,
            speed=speed and speed * binding.unit,
            turn=turn,
            corrections=self.corrections,
            fingers=Fingers.REST,
            overlap=0,
            progress=self.progress,
        )
        motion = binding.to_body(binding.stance.from_rig(take.motion))
        return Sampled(binding.body.forward_kinematics(motion.rotations, motion.hips), take.warnings, take.examples)

    def keep(self, sampled: Sampled) -> BodyMotion:
        """The set uses it, and so has its warnings and examples."""
        self.warnings += sampled.warnings
        self.examples += sampled.examples
        return sampled.motion

    def follow(self, example: BodyMotion, footwork: Footwork, prompt: str) -> BodyMotion:
        """The model's take on an example, with the example's travel and ends. Its feet are yet to be planted."""
        body, count, rate = self.binding.body, len(example) - 1, self.model.fps / footwork.fps
        margin = round(MARGIN_SECONDS * footwork.fps)
        held = example[np.arange(-margin, count + margin + 1).clip(0, count)]
        whole = loops.extend_loop(example, margin) if footwork.loop else held
        frames = np.arange(int((len(whole) - 1) * rate) + 1)
        known = KnownMotion.blank(body, len(frames))
        waypoints = (frames % WAYPOINT_FRAMES == 0) | (frames == frames[-1])
        known = replace(known, motion=whole.at(frames / rate), root_mask=waypoints, likeness=LIKENESS)
        segments = [PromptSegment(0, self.model.encode_prompt(prompt, body, self.progress))]
        sample = self.model.sample(body, segments, known, self.seed, self.progress)
        made = sample.motion.at((margin + np.arange(count + 1)) * rate)
        made = made.translate((example.hips - made.hips) * HORIZONTAL)
        if footwork.loop:
            return close_lap(body, made)
        return blend(body, example, made, footwork.fade(MEETING_SECONDS)[:, None])

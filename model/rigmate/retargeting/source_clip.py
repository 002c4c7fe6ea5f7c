"""A source's clip, made ready for retargeting: on the floor, really travelling, and continued past a cycle's seam."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..cleanup import loops
from ..cleanup.collider import Collider
from ..cleanup.contacts import TOUCHING, detect_planted_steps, planted_frames
from ..core.arrays import HORIZONTAL, UP, Bools, Floats, find_runs, length
from ..models.features import FPS, HEADING_BLUR, Trajectory, heading_of

MARGIN_SECONDS = 1.0
SEAM = 0.01  # hip heights by which a cycle's last pose may differ from its first, on average
ON_THE_SPOT, STANCE_HEIGHT = 0.2, 0.05
SLOWEST_BELT, STEADY_SHARE = 0.15, 0.7
PEELING_SPEED = 0.4  # hip heights a second, over that of the rest of the stance
OWN_FLOOR = 0.2  # feet that come down this near to the floor of the rest pose have come down on the clip's own


@dataclass(frozen=True, eq=False)
class SourceClip:
    """
    motion  with `margin` more frames at both ends, if it is a cycle
    belt    (3,) the step by which each frame was moved on, if it was played in place
    """

    collider: Collider
    motion: BodyMotion
    fps: float
    margin: int
    belt: Floats
    is_in_place: bool  # it ends where it began, and facing as it did

    @classmethod
    def of(cls, collider: Collider, motion: BodyMotion, fps: float) -> "SourceClip":
        belt = np.zeros(3)
        if collider.body.legs:
            is_upright = motion.rotations[:, 0, 1, 1] > 0.7
            floor = np.percentile(collider.clearances(motion).min(axis=1)[is_upright], 10) if is_upright.any() else 0
            motion = motion.translate(-floor * (floor < OWN_FLOOR) * UP)
            belt = estimate_belt_step(collider, motion, fps)
        margin = round(MARGIN_SECONDS * fps) * is_cycle(motion)
        is_in_place = bool(length(motion.tips[-1] - motion.tips[0]).mean() < SEAM)
        motion = motion.translate(np.outer(np.arange(len(motion)), belt))
        return cls(collider, loops.extend_loop(motion, margin) if margin else motion, fps, margin, belt, is_in_place)

    @property
    def body(self) -> Body:
        return self.collider.body

    @cached_property
    def path(self) -> Trajectory:
        heading = heading_of(self.motion.rotations[:, 0], HEADING_BLUR * self.fps / FPS)
        return Trajectory(self.motion.hips * HORIZONTAL, heading)

    @cached_property
    def poses(self) -> BodyMotion:
        return self.path.to_heading_frame(self.motion)

    @cached_property
    def contacts(self) -> Floats:
        """(F, B)"""
        if not self.body.legs:
            return np.zeros((len(self.motion), len(self.body)))
        planted = detect_planted_steps(self.collider, self.motion, None, self.fps)
        speeds = length(self.collider.slides(self.motion) * HORIZONTAL) * self.fps
        return 1.0 * self.body.in_legs(planted_frames(trim_contacts(planted, speeds)))

    def restore_framing(self, body: Body, motion: BodyMotion, start: Floats) -> BodyMotion:
        """Undoes, in a motion made from this one, the margins and the belt. Its hips start over `start`."""
        motion = motion[self.margin : len(motion) - self.margin]
        motion = loops.close_seam(body, motion) if self.margin else motion
        if self.is_in_place and self.margin:
            motion = loops.make_loop_in_place(motion)
        elif self.belt.any():
            travel = (motion.hips[-1] - motion.hips[0]) * HORIZONTAL
            motion = motion.translate(-np.outer(np.linspace(0, 1, len(motion)), travel))
        return motion.translate((start - motion.hips[0]) * HORIZONTAL)


def trim_contacts(planted: Bools, speeds: Floats) -> Bools:
    """Both (F - 1, legs). A foot that is still landing, or already leaving, would hold the body back if planted."""
    firm = np.zeros_like(planted)
    for leg in range(planted.shape[1]):
        for start, stop in find_runs(planted[:, leg]):
            stance = speeds[start:stop, leg]
            still = start + np.flatnonzero(stance <= np.median(stance) + PEELING_SPEED)
            firm[still[0] : still[-1] + 1, leg] = True
    return firm


def is_cycle(motion: BodyMotion) -> bool:
    first, last = (motion.tips[frame] - motion.hips[frame] * HORIZONTAL for frame in (0, -1))
    return len(motion) > 3 and bool(length(last - first).mean() < SEAM)


def estimate_belt_step(collider: Collider, motion: BodyMotion, fps: float) -> Floats:
    """(3,): the step that a clip lacks, if its hips stay while the feet that are down all slide one way."""
    if length((motion.hips[-1] - motion.hips[0]) * HORIZONTAL) > ON_THE_SPOT:
        return np.zeros(3)
    clearances, slides = collider.clearances(motion), collider.slides(motion) * HORIZONTAL
    for height in (STANCE_HEIGHT, TOUCHING):  # feet that swing low pass for down at the first
        if len(down := slides[np.maximum(clearances[1:], clearances[:-1]) < height]):
            belt = -np.median(down, axis=0)
            if np.mean(down @ belt < 0) > STEADY_SHARE and length(belt) * fps > SLOWEST_BELT:
                return belt
    return np.zeros(3)

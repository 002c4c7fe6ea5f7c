"""Lifts the feet that scrape the floor in a run's flight."""

import numpy as np

from ..anatomy.body import BodyMotion
from ..anatomy.leg_ik import shift_ankles
from ..core.arrays import UP, Bools, length
from .collider import Collider
from .contacts import WALKING_SPEED, measure_speeds, planted_frames
from .smoothing import envelope
from .toe_lift import measure_toe_angles, raise_toes

CLEAR, SCRAPING = 0.045, 0.2  # hip heights, and hip heights a second
UPRIGHT = 0.7  # the cosine of the hips' tilt; a body that dives or slides may drag its feet
SPEED_SECONDS, TOE_SECONDS = 0.1, 0.08


def find_running(motion: BodyMotion, fps: float) -> Bools:
    """(F,): upright, and too fast for a walk."""
    return (measure_speeds(motion, fps, SPEED_SECONDS) > WALKING_SPEED) & (motion.rotations[:, 0, 1, 1] > UPRIGHT)


def lift_scraping_feet(collider: Collider, motion: BodyMotion, fps: float, runs: Bools | bool = True) -> BodyMotion:
    """A runner's leg may be too short to hold the first or last frame of its stance. That frame is then in the air."""
    body, clearances = collider.body, collider.clearances(motion)
    is_low = np.maximum(clearances[1:], clearances[:-1]) < CLEAR
    is_still = is_low & (length(collider.slides(motion)) * fps < SCRAPING)
    scrapes = planted_frames(is_low & ~is_still.any(axis=1, keepdims=True)) & ~planted_frames(is_still)
    scrapes &= np.reshape(runs, (-1, 1))
    if not scrapes.any():
        return motion
    lifts = np.maximum(CLEAR - clearances, 0) * scrapes
    lifted = shift_ankles(body, motion, lifts[..., None] * UP)
    angles = measure_toe_angles(body, lifted, np.maximum(CLEAR - collider.clearances(lifted), 0) * scrapes)
    return raise_toes(body, lifted, envelope(angles, TOE_SECONDS * fps) * ~planted_frames(is_still))

"""Fits a gait's loop to a speed, a direction or a turn."""

import numpy as np

from ..anatomy.body import Body, BodyMotion, Plan
from ..anatomy.leg_ik import place_ankles
from ..core.arrays import HORIZONTAL, Floats, smoothstep
from ..core.rotations import about_y, rotate, wrap_angle
from ..models.features import FPS, PATH, PATH_UNITS, decode_poses, replace_poses
from ..models.library.editing import gesture_bones, resample, retime, scale_stride, scale_swing
from ..models.library.tracks import Tracks
from .fitting import fit_turn

STRIDES, TEMPOS = (0.4, 1.25), (0.4, 2.2)
STANDING_STRIDE, PIVOT_EASE = 0.35, 12  # the second in frames
SHORTEST_STRIDE = 0.15  # once the tempo is as slow as it gets
SIDEWAYS_STRIDE = 0.55  # of a forward one, for legs that stand side by side
TURNING_STRIDE, TIGHTEST = 0.8, 0.5  # likewise, of the outermost foot in a turn; and its least radius
LEAST_VEER = np.radians(3)
FEET_APART, WIDEST_SPREAD, STAGGER = 0.14, 0.16, 0.09  # hip heights


def fit_gait(loop: Floats, body: Body, speed: float | None, direction: float | None = None, period: int = 0) -> Floats:
    """In hip heights a second, and degrees. Whole laps fill a `period` of frames, if there is one."""
    sideways, forward = Tracks(body, loop).rates[:, :2].mean(axis=0)
    own = float(np.arctan2(sideways, forward))
    veer = 0.0 if direction is None else wrap_angle(np.radians(direction) - own)
    veer *= abs(veer) > LEAST_VEER
    across = max(0.0, abs(np.sin(own + veer)) - abs(np.sin(own))) ** 2 if body.legs else 0.0
    usual = 1 - (1 - SIDEWAYS_STRIDE) * across
    if speed or across:
        ratio = speed / max(float(np.hypot(sideways, forward)), 1e-3) if speed else usual**0.7
        loop = _fit_pace(loop, body, ratio, usual, period)
    if across:  # the roll from heel to toe, and the swing of the arms, belong to going forward
        swinging = gesture_bones(body, "arms") & (body.plan == Plan.HUMANOID)
        swinging[[bone for leg in body.legs for bone in leg.foot]] = True
        loop = scale_swing(loop, 1 - 0.6 * across, swinging, loop.mean(axis=0))
    if not veer:
        return loop
    turned = _aim_steps(loop, body, np.full(len(body.legs), np.exp(1j * veer)), own) if body.legs else loop.copy()
    steps = (loop[:, 0, PATH[1]] * PATH_UNITS[1] + 1j * loop[:, 0, PATH[0]] * PATH_UNITS[0]) * np.exp(1j * veer)
    turned[:, 0, PATH[:2]] = np.stack([steps.imag, steps.real], axis=1) / PATH_UNITS[:2]
    return turned


def fit_pivot(loop: Floats, body: Body, degrees: float, idle: Floats) -> Floats:
    """From a loop that turns steadily: out of the idle, through as many steps as the turn takes, and into it again."""
    rate = abs(float(loop[:, 0, PATH[2]].mean())) * PATH_UNITS[2] + 1e-6
    needed, frames = np.radians(abs(degrees)) / rate, np.arange(len(idle))
    ease = min(PIVOT_EASE, len(idle) / 3)
    span = min(max(needed, len(loop)) + ease, len(idle) - 1)
    lead = min(ease, (len(idle) - 1 - span) / 2)
    shares = smoothstep(np.minimum(frames - lead, lead + span - frames) / ease)
    tempo = float(np.clip(needed / shares.sum(), 1, TEMPOS[1]))
    shares *= min(1.0, needed / shares.sum())
    pivot = idle + shares[:, None, None] * (resample(loop, tempo * frames, loops=True) - idle)
    return fit_turn(pivot, body, degrees, shares + 1e-6)


def step_round(walk: Floats, body: Body, side: float, centre: complex | None = None) -> Floats:
    """A walk's loop, made to turn to that side: about the middle of the feet, or a point z + ix from the hips."""
    sideways, forward = Tracks(body, walk).rates[:, :2].mean(axis=0) / FPS
    feet = body.tips[body.ankles] - body.tips[0]
    centre = complex(feet[:, 2].mean()) if centre is None else centre
    spokes, pace = feet[:, 2] + 1j * feet[:, 0] - centre, complex(forward, sideways)
    rate = side * TURNING_STRIDE * abs(pace) / max(np.abs(spokes).max(), TIGHTEST)
    turned, step = _aim_steps(walk, body, 1j * rate * spokes / pace, float(np.angle(pace))), -1j * rate * centre
    turned[:, 0, PATH] = np.array([step.imag, step.real, rate]) / PATH_UNITS
    return turned


def slow_down(gait: Floats, body: Body, scales: Floats, idle: Floats | None) -> Floats:
    """With those shares (F,) of its stride. As they near zero, it becomes the idle loop."""
    slowed = scale_stride(gait, body, scales)
    if idle is None:
        return slowed
    shares = smoothstep(1 - scales / STANDING_STRIDE)[:, None, None] * np.ones(gait.shape[1:])
    shares[:, 0, PATH] = 0
    return slowed + shares * (idle[np.arange(len(gait)) % len(idle)] - slowed)


def _fit_pace(loop: Floats, body: Body, ratio: float, usual: float, period: int) -> Floats:
    """So many times faster. As in nature, the steps get both longer, from their `usual` share, and quicker."""
    tempo = float(np.clip(ratio / np.clip((ratio * usual) ** 0.5, STRIDES[0], usual**0.5 * STRIDES[1]), *TEMPOS))
    if period:
        laps = max(1, round(period * tempo / len(loop)))
        laps += ratio * period / (laps * len(loop)) > STRIDES[1] and laps * len(loop) / period < TEMPOS[1]
        tempo = laps * len(loop) / period
    stride = float(np.clip(ratio / tempo, SHORTEST_STRIDE, STRIDES[1]))
    return retime(scale_stride(loop, body, stride), tempo, loops=True)


def _aim_steps(loop: Floats, body: Body, factors: np.ndarray, own: float) -> Floats:
    """Turns and scales each foot's way by a complex factor, under a body that went in the direction `own`."""
    poses = decode_poses(body, loop)
    ankles = poses.tips[:, body.ankles]
    swings = (ankles - ankles.mean(axis=0)) * HORIZONTAL
    ankles = ankles + np.abs(factors)[:, None] * rotate(about_y(np.angle(factors)), swings) - swings
    sides = np.sign(body.tips[body.ankles, 0])
    for pair in (slice(first, first + 2) for first in range(0, len(sides) - 1, 2)):
        # Feet that would cross stand wider. If that is not enough, one passes in front of the other.
        veer = float(np.angle(factors[pair].mean()))
        lack = max(0.0, FEET_APART - float((ankles[:, pair, 0] @ sides[pair]).min())) / 2
        lack *= min(1.0, abs(veer) / np.radians(20))
        leading = np.sign(np.sin(own + veer)) * (1 if np.cos(own + veer) > -0.2 else -1)
        ankles[:, pair, 0] += sides[pair] * min(lack, WIDEST_SPREAD)
        ankles[:, pair, 2] -= sides[pair] * leading * STAGGER * min(1.0, lack / WIDEST_SPREAD) ** 2
    placed = place_ankles(body, body.forward_kinematics(poses.rotations, poses.hips), ankles)
    return replace_poses(body, loop, BodyMotion(placed.rotations, placed.tips))

"""Plants feet on given frames, and leaves the body's travel exactly as it is."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d, maximum_filter1d

from ...anatomy.body import BodyMotion
from ...anatomy.leg_ik import limit_folding, measure_legs, place_ankles, sockets_of
from ...cleanup import loops
from ...cleanup.collider import Collider
from ...cleanup.contacts import planted_frames
from ...cleanup.floor import lift_limbs
from ...cleanup.toe_lift import measure_toe_angles, raise_toes
from ...core.arrays import HORIZONTAL, UP, Bools, Floats, length, smoothstep
from ...core.rotations import rotation_between, scale_angles
from .postures import blend

FIRM, STIFF_SECONDS = 1e3, 0.06
CENTRING, LEVELLING = 15.0, 0.02  # weights: a second, that keeps a stance where it was made; and a swing at its height
STEP_HEIGHT, STEP_SECONDS = 0.06, 0.13  # a swinging foot clears the floor by this, so long after it has left
STEP_SHARE = 0.1  # of a cycle, if that is sooner; else a runner's foot would hover just before it lands
FLIGHT_HEIGHT = 0.05  # and at once, where no other foot is down
TOE_SECONDS = 0.04
HIGHEST_ROLL = 0.015  # in each step of a stance, some point of the sole stays this near to the floor
STRAIGHTEST = 0.99  # of a leg's length; a knee that locks, pops
DEEPEST_DIP, DIP_SECONDS = 0.15, 0.1
STAND_SECONDS = 0.15
ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Footwork:
    """When the feet are down. Unless it is a loop, the poses on the first and last frames must stay.

    planted  (F - 1, legs) from each frame to the next
    """

    planted: Bools
    fps: float
    loop: bool

    @property
    def down(self) -> Bools:
        """(F, legs)"""
        return self._to_frames(self.planted)

    @property
    def in_flight(self) -> Bools:
        """(F, 1): both ends of every step in which no foot is down."""
        return self._to_frames(~self.planted.any(axis=1, keepdims=True))

    @property
    def landings(self) -> list[tuple[int, int]]:
        """The frame and the leg of each footfall, in order."""
        before = np.roll(self.planted, 1, axis=0)
        before[0] |= not self.loop
        return [(int(frame), int(leg)) for frame, leg in np.argwhere(self.planted & ~before)]

    def cancel(self, slides: Floats) -> Floats:
        """The smoothest shifts (F, legs, axes) that take the slides (F - 1, legs, axes) out of the stances."""
        frames, shifts = self._frames, []
        steps = np.diff(frames, axis=0)
        for leg, (planted, down) in enumerate(zip(self.planted.T, self.down.T, strict=True)):
            held = CENTRING / self.fps * frames[down if down.any() else slice(None)]
            shifts.append(self._solve(steps[planted], -slides[planted, leg], held))
        return np.stack(shifts, axis=1)

    def lower(self, clearances: Floats) -> Floats:
        """The smoothest shifts (F, legs) that bring planted feet to the floor."""
        frames = self._frames
        shifts = [
            self._solve(frames[down], -clearances[down, leg, None], LEVELLING * frames)[:, 0]
            for leg, down in enumerate(self.down.T)
        ]
        return np.stack(shifts, axis=1)

    def cover(self, values: Floats, seconds: float) -> Floats:
        """A smooth curve over the peaks of values (F, ...). It closes in a loop, and is else 0 at both ends."""
        radius, mode = max(1, round(seconds * self.fps)), "wrap" if self.loop else "nearest"
        widened = maximum_filter1d(values[: len(values) - self.loop], 2 * radius + 1, axis=0, mode=mode)
        smooth = gaussian_filter1d(widened, radius / 2, axis=0, radius=radius, mode=mode)
        return np.concatenate([smooth, smooth[:1]]) if self.loop else (smooth.T * self.fade(2 * seconds)).T

    def fade(self, seconds: float) -> Floats:
        """(F,): 0 at the ends that must stay, and 1 so far from them."""
        frames = np.arange(len(self.planted) + 1)
        return smoothstep(np.minimum(frames, frames[::-1]) / (seconds * self.fps) + self.loop)

    def _to_frames(self, steps: Bools) -> Bools:
        frames = planted_frames(steps)
        if self.loop:
            frames[[0, -1]] = frames[0] | frames[-1]
        return frames

    @property
    def _frames(self) -> Floats:
        """(F, unknowns): a loop's last frame is its first, and another clip's ends are no unknowns."""
        count = len(self.planted)
        return np.eye(count)[np.arange(count + 1) % count] if self.loop else np.eye(count + 1)[:, 1:-1]

    def _solve(self, firm: Floats, goals: Floats, loose: Floats) -> Floats:
        frames = self._frames
        steps = np.diff(frames, axis=0)
        bends = np.diff(np.concatenate([steps, steps[:1]]) if self.loop else np.pad(steps, [(1, 1), (0, 0)]), axis=0)
        rows = np.concatenate([FIRM * firm, steps, STIFF_SECONDS * self.fps * bends, loose])
        return frames @ np.linalg.solve(rows.T @ rows, FIRM**2 * firm.T @ goals)


def plant(collider: Collider, motion: BodyMotion, footwork: Footwork, spread: Floats | float = 0.0) -> BodyMotion:
    """`spread` (legs, 3) moves each foot throughout."""
    body, feet = collider.body, drop_shins(collider)
    motion = _flatten_rolls(feet, motion, footwork)
    for _ in range(ROUNDS):  # a leg without a foot turns its sole as it reaches
        rises = footwork.lower(feet.clearances(motion))
        rises += _lift_swings(collider.clearances(motion) + rises, footwork)
        shifts = footwork.cancel(_measure_slides(feet, motion, rises)) + rises[..., None] * UP
        ankles, spread = motion.tips[:, body.ankles] + shifts + spread, 0.0
        motion = place_ankles(body, *_bring_into_reach(collider, motion, ankles, footwork))
        motion = _stand_on_stiff_legs(feet, motion, footwork)
    return _lift_off_floor(collider, _raise_toes(feet, motion, footwork), footwork)


def rest_on_feet(collider: Collider, motion: BodyMotion, footwork: Footwork) -> BodyMotion:
    """Raises or lowers the body by what its planted feet miss the floor by. Legs that part less stand taller."""
    clearances = drop_shins(collider).clearances(motion)
    if footwork.loop:
        return motion.translate(-clearances[footwork.down].mean() * UP)
    rises = gaussian_filter1d(footwork.lower(clearances).mean(axis=1), STAND_SECONDS * footwork.fps, mode="nearest")
    return motion.translate((rises * footwork.fade(2 * STAND_SECONDS))[:, None] * UP)


def drop_shins(collider: Collider) -> Collider:
    """A shin may end beside its ankle. That end sinks as the shin leans, and a foot that stood on it would hover."""
    shins = [leg.upper[-1] for leg in collider.body.legs if leg.foot]
    is_kept = ~(np.isin(collider.bones, shins) & collider.offsets.any(axis=1))
    is_kept[len(is_kept) - collider.on_skin :] = False
    return Collider(collider.body, collider.bones[is_kept], collider.offsets[is_kept])


def _flatten_rolls(collider: Collider, motion: BodyMotion, footwork: Footwork) -> BodyMotion:
    """A foot that is on its heel in one frame and on its toes in the next stands on neither, so it is flat in one."""
    rises, rotations = collider.levels(motion) - collider.heights, motion.rotations.copy()
    for leg, sole, planted in zip(collider.body.legs, collider.soles, footwork.planted.T, strict=True):
        heights, shares = rises[:, sole] - rises[:, sole].min(axis=1, keepdims=True), np.zeros(len(motion))
        for step in np.flatnonzero(planted):
            ends = heights[step : step + 2, heights[step : step + 2].max(axis=0).argmin()]
            frame = step + ends.argmax()
            shares[frame] = max(shares[frame], 1 - HIGHEST_ROLL / max(ends.max(), HIGHEST_ROLL))
        shares[[0, -1]] = shares[[0, -1]].max() * footwork.loop
        if leg.foot and shares.any():
            feet = rotations[:, leg.foot]
            rotations[:, leg.foot] = scale_angles(rotation_between(feet[..., 1], UP), shares[:, None]) @ feet
    return collider.body.forward_kinematics(rotations, motion.hips)


def _measure_slides(collider: Collider, motion: BodyMotion, lifts: Floats) -> Floats:
    """(F - 1, legs, 3), of each sole's lowest point once it is lifted (F, legs).

    Held by the mean of two, a twisting foot slides on both.
    """
    points = collider.points(motion)
    rises, steps = points[..., 1] - collider.heights, np.diff(points, axis=0) * HORIZONTAL
    slides = []
    for sole, lift in zip(collider.soles, lifts.T, strict=True):
        heights = rises[:, sole] + lift[:, None]
        slides.append(steps[np.arange(len(steps)), sole[np.maximum(heights[1:], heights[:-1]).argmin(axis=1)]])
    return np.stack(slides, axis=1)


def _lift_swings(clearances: Floats, footwork: Footwork) -> Floats:
    down = footwork.down
    thrice = np.tile(~down[:-1], (3, 1)) if footwork.loop else ~down
    away = np.stack([distance_transform_edt(each) for each in thrice.T], axis=1)
    away = away[len(down) - 1 : 2 * len(down) - 1] if footwork.loop else away
    frames = min(STEP_SECONDS * footwork.fps, STEP_SHARE * len(footwork.planted) if footwork.loop else np.inf)
    wanted = STEP_HEIGHT * np.sin(np.pi / 2 * np.minimum(away / frames, 1))
    wanted = np.maximum(wanted, FLIGHT_HEIGHT * footwork.in_flight * np.minimum(away * 30 / footwork.fps, 1))
    return np.maximum(wanted - clearances, 0) * ~down * footwork.fade(2 * STEP_SECONDS)[:, None]


def _raise_toes(collider: Collider, motion: BodyMotion, footwork: Footwork) -> BodyMotion:
    angles = measure_toe_angles(collider.body, motion, _lift_swings(collider.clearances(motion), footwork))
    return raise_toes(collider.body, motion, footwork.cover(angles, TOE_SECONDS) * ~footwork.down)


def _bring_into_reach(
    collider: Collider, motion: BodyMotion, ankles: Floats, footwork: Footwork
) -> tuple[BodyMotion, Floats]:
    """The hips come down to a planted foot that is too far, and a swinging one comes up to them."""
    body, sockets = collider.body, sockets_of(collider.body, motion)
    full = measure_legs(body)
    reach = np.maximum(STRAIGHTEST * full, length(motion.tips[:, body.ankles] - sockets))
    depths = np.sqrt(np.maximum(reach**2 - length((ankles - sockets) * HORIZONTAL) ** 2, 0))
    is_stiff = np.array([len(leg.upper) == 1 for leg in body.legs])
    lacks = np.clip((sockets - ankles)[..., 1] - depths, 0, DEEPEST_DIP) * ~is_stiff.all()
    dip = footwork.cover((lacks * footwork.down).max(axis=1), DIP_SECONDS)[:, None]
    ankles = ankles + (np.maximum(lacks - dip, 0) * ~footwork.down)[..., None] * UP
    lowered = motion.translate(-dip * UP)
    ankles = np.where(footwork.down[..., None], ankles, limit_folding(body, lowered, ankles))
    ankles[..., 1] = np.where(is_stiff, sockets[..., 1] - dip - depths, ankles[..., 1])
    return lowered, ankles


def _stand_on_stiff_legs(collider: Collider, motion: BodyMotion, footwork: Footwork) -> BodyMotion:
    """A leg of one bone cannot shorten, so the body vaults over it."""
    if any(len(leg.upper) > 1 for leg in collider.body.legs):
        return motion
    sunk = -collider.clearances(motion).min(axis=1)
    sunk = np.where(footwork.down.any(axis=1), sunk, np.maximum(sunk + FLIGHT_HEIGHT, 0))
    return motion.translate((sunk * footwork.fade(DIP_SECONDS))[:, None] * UP)


def _lift_off_floor(collider: Collider, motion: BodyMotion, footwork: Footwork) -> BodyMotion:
    """Another posture or a dip may have put a tail or a muzzle in it."""
    body, margin = collider.body, loops.MARGIN * footwork.loop
    whole = loops.extend_loop(motion) if footwork.loop else motion
    lifted = lift_limbs(collider, whole, np.ones((len(whole), len(body.legs)), bool), footwork.fps)
    if lifted is whole:
        return motion
    return blend(body, motion, lifted[margin : margin + len(motion)], footwork.fade(STAND_SECONDS)[:, None])

"""Cuts one stride out of a generated gait, and times its footfalls."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import argrelmin
from scipy.spatial.distance import cdist

from ...anatomy.body import Body, BodyMotion, Part, Plan
from ...cleanup import loops
from ...cleanup.collider import Collider
from ...core.arrays import HORIZONTAL, Bools, Floats, find_runs, length
from ...core.rotations import about_y
from ...models.features import FPS, heading_of
from .planting import Footwork, plant
from .postures import blend, swap_sides

AHEAD = np.array([0.0, 0.0, 1.0])
REPEATING = 0.45  # of the largest difference between poses, below which the legs are back where they were
SHORTEST = 8  # frames
SAMPLES = 240  # of a stride, at which its stances are looked for
LOW, SLOW = 0.025, 0.3  # a planted foot's height, and its share of the body's speed
HOVERING, LAGGING = 0.15, 0.55  # likewise, of a foot that was meant to be
LONGEST_STANCE = 0.8  # of a leg's length: how far a running body passes over one foot
LONGEST_STEP = 1.0  # likewise in a walk, and with the foot's length
DUTY_RANGE = 0.15, 0.8  # the share of a stride for which a foot is down
TROT_DUTY = 0.33  # at least
LONGEST_CUT = 0.1  # of a stride, from a stance that slips in blends
LEAST_SUPPORT = 0.45  # of a stride, that such cuts leave to all the stances together; with less, a runner floats
LONGEST_WAIT = 0.7  # of a stride, for the next foot to land; a bird that hops would wait for a whole one
UNEVEN = 0.08  # of a stride; beyond it, a body limps or canters
# When the left hind, right hind, left front and right front feet land. The third is 0.25 in a walk, and 0.5 in a trot.
# At 0.43, it is near a whole frame in a trot of any usual length.
FOUR_LANDINGS = (0.0, 0.5, 0.43, 0.93)
FURTHEST_SHIFT = 0.27  # of a stride, by which a leg is retimed against its twin; more, and the gait is a bound
NEAR_PHASE = 0.15  # of a stride; footfalls that are further apart belong to different gaits


@dataclass(frozen=True, eq=False)
class Stride:
    """One lap of a gait, from the origin along +Z. Phases are shares of it.

    landings  (legs,) the phase at which each foot comes down
    duties    (legs,) the share for which it stays; 0 for a foot that never does
    """

    body: Body
    motion: BodyMotion
    fps: float
    landings: Floats
    duties: Floats

    @property
    def frames(self) -> int:
        return len(self.motion) - 1

    @property
    def distance(self) -> float:
        return float(self.motion.hips[-1, 2] - self.motion.hips[0, 2])

    @property
    def speed(self) -> float:
        return self.distance * self.fps / self.frames

    @property
    def footwork(self) -> Footwork:
        since = (np.arange(self.frames)[:, None] + 0.5) / self.frames - self.landings
        return Footwork(since % 1 < self.duties, self.fps, loop=True)

    def poses_at(self, phases: Floats) -> BodyMotion:
        """Without the travel."""
        still = self.motion.translate(-np.linspace(0, self.distance, len(self.motion))[:, None] * AHEAD)
        return loops.extend_loop(still, 4).at(4 + phases % 1 * self.frames)

    def resample(self, phases: Floats, distance: float, fps: float) -> "Stride":
        """With a frame for each of these phases, which rise by 1 in all, and with its footfalls on whole frames."""
        frames, shares = len(phases) - 1, np.linspace(0, 1, len(phases))
        poses = self.poses_at(phases)
        hips = poses.hips - poses.hips[:-1].mean(axis=0) * HORIZONTAL + distance * shares[:, None] * AHEAD
        lands, lifts = (
            np.interp((each - phases[0]) % 1, phases - phases[0], shares * frames).round()
            for each in (self.landings, self.landings + self.duties)
        )
        duties = np.clip((lifts - lands) % frames, 2, frames - 3) / frames * (self.duties > 0)
        motion = self.body.forward_kinematics(poses.rotations, hips)
        return Stride(self.body, motion, fps, lands / frames % 1, duties)


def find_stride(collider: Collider, motion: BodyMotion) -> Stride | None:
    """In a motion at the model's frame rate. None if it does not step and repeat."""
    body = collider.body
    feet = (motion.tips[:, body.ankles] - motion.hips[:, None]).reshape(len(motion), -1)
    misfits = cdist(*[np.hstack([feet, 3 * np.gradient(feet, axis=0)])] * 2)
    by_lag = np.array([misfits.diagonal(lag).mean() for lag in range(2 * len(motion) // 3)])
    lags = [lag for lag in argrelmin(by_lag)[0] if lag >= SHORTEST and by_lag[lag] < REPEATING * by_lag[:lag].max()]
    if not lags:
        return None
    start = 3 + int(misfits.diagonal(lags[0])[3:-3].argmin())
    lap = _straighten(body, motion[start : start + lags[0] + 1])
    if lap.hips[-1, 2] - lap.hips[0, 2] < 0.1:
        return None
    stride = Stride(body, lap, FPS, *_find_stances(collider, lap))
    return _even_out(stride) if (stride.duties > 0).sum() >= 2 else None


def time_stride(collider: Collider, stride: Stride, speed: float, fps: float, like: Stride | None = None) -> Stride:
    """At exactly that speed, from the left rear foot's landing. If the gaits are akin, its feet land as in `like`."""
    unit = 2 if len(stride.duties) <= 4 else 1  # in an odd number of frames, one of two steps would be longer
    frames = max(SHORTEST, unit * round(stride.distance / speed * fps / unit))
    steps = np.flatnonzero(stride.duties > 0)
    start = stride.landings[min(steps, key=lambda leg: _order_of(stride.body, leg))]
    own, shares = (stride.landings[steps] - start) % 1, np.linspace(0, 1, frames + 1)
    phases = shares
    if like is not None:
        shifts = _wrap(like.landings[steps] - own)
        if np.abs(shifts).max() < NEAR_PHASE and (like.duties[steps] > 0).all():
            warped = shares - np.interp(shares, own + shifts, shifts, period=1)
            phases = warped if np.diff(warped).min() > 0.5 / frames else shares
    timed = stride.resample(start + phases, speed * frames / fps, fps)
    return replace(timed, motion=plant(collider, timed.motion, timed.footwork, _centre_stiff_legs(timed)))


def couple_diagonals(stride: Stride) -> Stride:
    """On four legs, a walk and a trot are given the same footfalls, between theirs. A gallop keeps its own."""
    body = stride.body
    if body.plan != Plan.FOUR_LEGS or len(list_pairs(body)) != 2 or not stride.duties.all():
        return stride
    wanted = np.array(FOUR_LANDINGS)[np.argsort(sorted(range(4), key=lambda leg: _order_of(body, leg)))]
    shifts = _wrap(wanted - stride.landings + stride.landings[wanted.argmin()])
    for left, right in list_pairs(body):
        if abs(uneven := _wrap(shifts[right] - shifts[left])) > FURTHEST_SHIFT:
            return stride
        shifts[right] = shifts[left] + uneven
    shifts -= shifts.mean()  # so that no leg is far out of time with the trunk
    phases, rotations = np.linspace(0, 1, len(stride.motion)), stride.motion.rotations.copy()
    for leg, shift in zip(body.legs, shifts, strict=True):
        bones = [*leg.upper, *leg.foot]
        rotations[:, bones] = stride.poses_at(phases - shift).rotations[:, bones]
    motion = body.forward_kinematics(rotations, stride.motion.hips)
    return replace(stride, motion=motion, landings=(stride.landings + shifts) % 1)


def balance_trot(collider: Collider, stride: Stride) -> Stride:
    """Each side does what the other did half a stride before, and no stance is brief. Else a trot reads as a limp."""
    body, phases = stride.body, np.linspace(0, 1, len(stride.motion))
    own, other = stride.poses_at(phases), swap_sides(body, stride.poses_at(phases + 0.5))
    swings = [each.tips[:, body.ankles, 2] for each in (own, other)]
    if ((swings[0] - swings[1]).std(axis=0) > swings[0].std(axis=0)).any():  # it canters, and its steps would cancel
        return stride
    lap = blend(body, own, other, np.full((1, 1), 0.5)).translate(stride.distance * phases[:, None] * AHEAD)
    landings, duties = _find_stances(collider, lap)
    lacks = np.maximum(TROT_DUTY - duties, 0) * (duties > 0)
    return _even_out(Stride(body, lap, stride.fps, (landings - lacks / 2) % 1, duties + lacks))


def are_in_step(one: Stride, other: Stride) -> bool:
    return bool(np.abs(_wrap(one.landings - other.landings)).max() < NEAR_PHASE)


def keep_a_foot_down(stride: Stride) -> Stride:
    """A walk has no flight: each foot stays until another has landed."""
    duties = stride.duties.copy()
    for leg in np.flatnonzero(duties):
        others = (np.arange(len(duties)) != leg) & (duties > 0)
        since = (stride.landings[leg] + duties[leg] - stride.landings[others]) % 1
        if not (since < duties[others]).any() and (wait := 1 - since.max()) + duties[leg] < LONGEST_WAIT:
            duties[leg] += wait
    return replace(stride, duties=duties)


def shorten_steps(stride: Stride) -> Stride:
    """To what short legs can span. Planting the feet then draws them in."""
    body = stride.body
    reach = body.leg_spans + [length(body.vectors[list(leg.foot)]).sum() for leg in body.legs]
    distance = min(stride.distance, (LONGEST_STEP * reach / np.maximum(stride.duties, 1e-9)).min())
    shift = np.linspace(0, distance - stride.distance, stride.frames + 1)[:, None] * AHEAD
    return replace(stride, motion=stride.motion.translate(shift))


def shorten_stances(stride: Stride) -> Stride:
    """A runner's foot bears it only while it is well in reach. On two legs, the time on the toes is cut."""
    longest = np.maximum(LONGEST_STANCE * stride.body.leg_spans / stride.distance, DUTY_RANGE[0])
    duties = np.minimum(stride.duties, longest)
    later = (stride.duties - duties) / 2 * (len(duties) > 2)
    return replace(stride, landings=(stride.landings + later) % 1, duties=duties)


def lift_sooner(stride: Stride, is_slipping: Bools) -> Stride:
    """Ends each stance of a timed stride before its last steps, if they slip (F - 1, legs). Pairs stay alike."""
    frames, most = stride.frames, round(LONGEST_CUT * stride.frames)
    lifts = ((stride.landings + stride.duties) * frames).round().astype(int)
    last_steps = np.take_along_axis(is_slipping, (lifts - np.arange(1, most + 1)[:, None]) % frames, axis=0)
    cuts = last_steps.cumprod(axis=0).sum(axis=0)
    for pair in map(list, list_pairs(stride.body)):
        cuts[pair] = cuts[pair].max()
    duties = stride.duties - cuts / frames
    shortest = np.ceil(max(DUTY_RANGE[0], LEAST_SUPPORT / len(cuts)) * frames) / frames
    return replace(stride, duties=np.maximum(duties, np.minimum(stride.duties, shortest)))


def close_lap(body: Body, lap: BodyMotion) -> BodyMotion:
    """So that it ends as it began, and faces +Z on average. Its path stays."""
    shares, heading = np.linspace(0, 1, len(lap)), heading_of(lap.rotations[:, 0], blur=0)
    heading = (heading[-1] - heading[0]) * (shares - 0.5) + heading[:-1].mean()
    return loops.close_seam(body, body.forward_kinematics(about_y(-heading)[:, None] @ lap.rotations, lap.hips))


def list_pairs(body: Body) -> list[tuple[int, int]]:
    """The numbers of each left leg and its right one."""
    numbers = {(chain.side, chain.rank): n for n, chain in enumerate(c for c in body.chains if c.part == Part.LEG)}
    return [(n, numbers[-1, rank]) for (side, rank), n in numbers.items() if side > 0 and (-1, rank) in numbers]


def _wrap(phases: Floats) -> Floats:
    return (phases + 0.5) % 1 - 0.5


def _even_out(stride: Stride) -> Stride:
    """A pair of feet that nearly alternate, do. A soft landing is found a few frames off, and would read as a limp."""
    landings, duties = stride.landings.copy(), stride.duties.copy()
    for pair in map(list, list_pairs(stride.body)):
        middles = landings[pair] + duties[pair] / 2
        if duties[pair].all() and abs(late := (middles[1] - middles[0]) % 1 - 0.5) < UNEVEN:
            duties[pair] = duties[pair].mean()
            landings[pair] = (middles + np.array([late, -late]) / 2 - duties[pair] / 2) % 1
    return replace(stride, landings=landings, duties=duties)


def _centre_stiff_legs(stride: Stride) -> Floats:
    """(legs, 3): a leg of one bone has no knee to bear the body from behind, so it must stand where it was built."""
    body, down = stride.body, stride.footwork.down
    strays = stride.motion.tips[:, body.ankles, 2] - stride.motion.hips[:, [2]] - body.tips[body.ankles, 2]
    means = (strays * down).sum(axis=0) / np.maximum(down.sum(axis=0), 1)
    return -np.outer(means * [len(leg.upper) == 1 for leg in body.legs], AHEAD)


def _order_of(body: Body, leg: int) -> tuple[int, int]:
    chain = next(chain for chain in body.chains if chain.bones == body.legs[leg].upper)
    return chain.rank, -chain.side


def _straighten(body: Body, lap: BodyMotion) -> BodyMotion:
    travel = (lap.hips[-1] - lap.hips[0]) * HORIZONTAL
    return close_lap(body, lap.rotate(about_y(-np.arctan2(travel[0], travel[2]))))


def _find_stances(collider: Collider, lap: BodyMotion) -> tuple[Floats, Floats]:
    """Each foot's longest."""
    fine = loops.extend_loop(lap, 4).at(4 + np.linspace(0, len(lap) - 1, SAMPLES + 1))
    heights = collider.clearances(fine)[:-1]
    pace = length((fine.hips[-1] - fine.hips[0]) * HORIZONTAL) / SAMPLES
    slides = length(collider.slides(fine) * HORIZONTAL) / pace
    stances = [_find_stance(*each) for each in zip(heights.T, slides.T, strict=True)]
    starts, lengths = np.array(stances).T / SAMPLES
    duties = np.clip(lengths, *DUTY_RANGE) * (lengths > 0)
    return (starts + (lengths - duties) / 2) % 1, duties


def _find_stance(heights: Floats, slides: Floats) -> tuple[int, int]:
    """A long foot may scrape the floor as it swings, or hover as it stands. So its speed tells more than its height."""
    start, count = _find_longest((heights < HOVERING) & (slides < LAGGING))
    if not count:
        return _find_longest(heights < min(heights.min(), HOVERING) + LOW)
    lags = (np.arange(len(heights)) - start) % len(heights) < count
    firm = _find_longest(lags & (heights < max(heights[lags].min(), 0) + LOW) & (slides < SLOW))
    return firm if firm[1] > count / 2 else (start, count)


def _find_longest(flags: Bools) -> tuple[int, int]:
    """The start and the length of a run, which may go round the end. Brief gaps do not end one."""
    twice = np.tile(flags, 2)
    for start, stop in find_runs(~twice):
        twice[start:stop] = stop - start < len(flags) / 12 and 0 < start < stop < len(twice)
    start, stop = max(find_runs(twice), key=lambda run: run[1] - run[0], default=(0, 0))
    return start, min(stop - start, len(flags))

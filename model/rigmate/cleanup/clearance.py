"""Keeps arms out of the trunk, the head and the thighs, by the least smooth turn of collars, shoulders and elbows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.interpolate import make_interp_spline

from ..anatomy.binding import Binding
from ..anatomy.body import BodyMotion, Chain, Part
from ..anatomy.flesh import Flesh, fit_flesh
from ..anatomy.kinds import Kind
from ..anatomy.loose_chains import REMEMBERED_RIGS
from ..core.arrays import UP, Bools, Floats, Ints, cross, length, smoothstep, unit
from ..core.rotations import from_vectors, inverse, rotate, rotation_between
from .collar_bones import CollarBones
from .coupled_curves import CoupledCurves
from .held_frames import measure_freedom
from .obstacles import Obstacles, Spheres, fit_spheres
from .shoulder_slides import ShoulderSlides, can_slide, choose_ways

ROUNDS = 3
SETTLED = np.radians(7)  # so small a step is linear, and needs no other
HIGHEST_RATE = 15.0  # frames a second that are solved; the turns between are interpolated
ANGLES = 4  # of each arm: the shoulder's rotation vector in the chest's axes, and the elbow's bend
FURTHEST_TURN = np.radians(70)
# Costs, against a depth of one arm's length.
TURNING = 0.1  # for a radian
PARTING = 1.0  # for hands that meet, and come apart by an arm's length
LEAVING = 0.3  # for a hand that leaves the head
SINKING = 3.0  # in the floor
SPEED_SECONDS, ACCELERATION_SECONDS = 0.15, 0.14  # each costs as much as the turn that it makes in this time
NEGLIGIBLE = 0.004  # of an arm's length
OWN_SIDE = 0.25  # of an arm's length; an arm that is on the spine leaves to its own side
RELEASE = 0.4  # of a contact's weight, that is left a round after it ends
NEAR = 0.25  # of an arm's length
EASE_SECONDS, SHORTEST_GAP_SECONDS = 0.4, 1.5

_make_curves = lru_cache(4)(CoupledCurves)


def clear_arms(
    binding: Binding, motion: BodyMotion, is_held: Bools, fps: float, loop: bool, slides: ShoulderSlides | None = None
) -> BodyMotion:
    """`is_held` is (F, J). An arm stays as it is where it is held, and between keys that are close together.

    Given `slides`, it slides shoulders too, and notes that there. The arms are then clear only once those are added.
    A pair that has slides there already keeps them, and is only turned.
    """
    core, body = binding.core, binding.body
    arms = [c for c in body.chains if c.part == Part.ARM and core.kind_of_arm(c) == Kind.ARM]
    arms = [arm for arm in arms if core.joints_of(*arm.bones) and length(body.vectors[list(arm.bones)]).min() > 1e-3]
    for rank in sorted({arm.rank for arm in arms}) if not binding.is_fixed else ():
        pair = tuple(arm for arm in arms if arm.rank == rank)
        held = [is_held[:, core.joints_of(*core.bones_of_limb(arm))].any(axis=1) for arm in pair]
        freedom = np.stack([measure_freedom(h, EASE_SECONDS * fps, loop, SHORTEST_GAP_SECONDS * fps) for h in held], 1)
        if freedom.any():
            fitted = _Arms.of(binding, pair, slides is not None and slides.shifts.keys().isdisjoint(pair))
            known = slides or ShoulderSlides()
            motion, shifts = _clear_pair(fitted, known.add_to(body, motion), freedom, fps, loop and len(motion) > 3)
            motion = known.add_to(body, motion, -1)
            known.shifts |= shifts
    return motion


@dataclass(frozen=True, eq=False)
class _Arms:
    """A arms, with S spheres between them.

    owners   (S,) each sphere's arm
    allowed  (K, S) how deep each sphere lies in each shape as the character was built, which is no fault
    ways     (A, 3, N) in which the shoulders can slide. The shares of these follow each arm's ANGLES
    """

    flesh: Flesh
    chains: tuple[Chain, ...]
    collars: CollarBones
    spheres: Spheres
    owners: Ints
    allowed: Floats
    ways: Floats

    @staticmethod
    @lru_cache(2 * REMEMBERED_RIGS)
    def of(binding: Binding, chains: tuple[Chain, ...], may_slide: bool) -> "_Arms":
        flesh, body = fit_flesh(binding), binding.body
        sliding = [may_slide and can_slide(binding, chain) for chain in chains]
        each = [fit_spheres(flesh, chain, with_top) for chain, with_top in zip(chains, sliding, strict=True)]
        ways = choose_ways(np.array([one.radii[0] for one in each]) * sliding)
        spheres = Spheres(*(np.concatenate([getattr(one, name) for one in each]) for name in vars(each[0])))
        owners = np.concatenate([np.full(len(one.bones), number) for number, one in enumerate(each)])
        rotations = np.stack([inverse(binding.to_neutral), np.tile(np.eye(3), (len(body), 1, 1))])
        for number, chain in enumerate(chains):  # held straight out, it is as clear as it can be
            bones = np.unique(spheres.bones[owners == number])
            rotations[1, bones] = rotation_between(body.vectors[bones], np.array([chain.side, 0.0, 0.0]))
        built = body.forward_kinematics(rotations, np.zeros((2, 3)))
        obstacles, centres = Obstacles.of(flesh, built), spheres.centres(built)
        depths, _ = obstacles.measure_depths(centres, spheres.radii, obstacles.rate_exits(centres))
        allowed = np.maximum(depths.max(axis=0), 0)
        return _Arms(flesh, chains, CollarBones.of(binding, chains), spheres, owners, allowed, ways)

    def slide(self, angles: Floats) -> Floats:
        """(F, A, 3) in the chest's axes."""
        return (self.ways @ angles[..., ANGLES:, None])[..., 0]

    @cached_property
    def span(self) -> float:
        return float(length(self.flesh.body.vectors[np.unique(self.spheres.bones[self.owners == 0])]).sum())

    @cached_property
    def hands(self) -> list[int]:
        """Each arm's last sphere."""
        return [int(np.flatnonzero(self.owners == number)[-1]) for number in range(len(self.chains))]

    @cached_property
    def tops(self) -> Ints:
        """The first sphere of each arm that slides. It asks for no turn, or the arm would stick out."""
        return np.searchsorted(self.owners, np.flatnonzero(self.ways.any(axis=(1, 2))))

    @cached_property
    def bends(self) -> Bools:
        """(S, 1) whether each sphere is past the elbow."""
        return ~np.isin(self.spheres.bones, [arm.bones[0] for arm in self.chains])[:, None]


class _Axes:
    """What the arms' angles (F, A, ANGLES + N) turn about, on F frames."""

    def __init__(self, arms: _Arms, motion: BodyMotion) -> None:
        body = arms.flesh.body
        uppers, lowers = ([arm.bones[min(place, len(arm.bones) - 1)] for arm in arms.chains] for place in (0, 1))
        self.upper, lower = (rotate(motion.rotations[:, bones], body.vectors[bones]) for bones in (uppers, lowers))
        self.chests = motion.rotations[:, body.parents[uppers]]
        # Its length is the sine of the bend, so a straight elbow stays straight and none bends backwards.
        self.hinges = cross(unit(self.upper), unit(lower))

    def turns(self, angles: Floats) -> tuple[Floats, Floats]:
        """(F, A, 3, 3) in world axes: of the upper arms, and of the rest."""
        vectors = np.stack([rotate(self.chests, angles[..., :3]), angles[..., 3:ANGLES] * self.hinges])
        swings, bends = from_vectors(vectors)
        return swings, swings @ bends


class _Pose:
    """The arms' spheres on F frames, seen from the hips, as functions of the angles."""

    def __init__(self, arms: _Arms, motion: BodyMotion) -> None:
        self._arms, self.axes, owners = arms, _Axes(arms, motion), arms.owners
        self.centres = arms.spheres.centres(motion) - motion.hips[:, None]
        elbows = (motion.tips[:, [arm.bones[0] for arm in arms.chains]] - motion.hips[:, None])[:, owners]
        self._upper, self._from_elbows = self.axes.upper[:, owners], self.centres - elbows
        self._shoulders, self._chest_axes = elbows - self._upper, inverse(self.axes.chests)[:, owners]

    def place(self, angles: Floats) -> tuple[Floats, Floats]:
        """The spheres' centres (F, S, 3), and their derivatives (F, S, 3, A * (ANGLES + N))."""
        owners, bends, collars = self._arms.owners, self._arms.bends, self._arms.collars
        shoulders, upper, beyond, hinges = self._shoulders, self._upper, self._from_elbows, self.axes.hinges[:, owners]
        own = np.zeros((*upper.shape, angles.shape[-1]))
        if angles.any():
            swings, whole = (each[:, owners] for each in self.axes.turns(angles))
            upper, hinges = rotate(swings, upper), rotate(swings, hinges)
            beyond = rotate(np.where(bends[..., None], whole, swings), beyond)
            if collars.furthest.any():
                shifts, rates = rotate(self.axes.chests, collars.move_shoulders(angles[..., 2]))[:, :, owners]
                shoulders, own[..., 2] = shoulders + shifts, rates
        if self._arms.ways.size:
            shoulders = shoulders + rotate(self.axes.chests, self._arms.slide(angles))[:, owners]
            own[..., ANGLES:] = (self.axes.chests @ self._arms.ways)[:, owners]
        spokes = upper + beyond
        own[..., :3] += inverse(cross(self._chest_axes, spokes[:, :, None]))
        own[..., 3] = cross(hinges, beyond) * bends
        own[:, self._arms.tops, :, :ANGLES] = 0
        slopes = own[..., None, :] * np.eye(angles.shape[1])[owners, None, :, None]
        return shoulders + spokes, slopes.reshape(*spokes.shape, -1)


def _clear_pair(
    arms: _Arms, motion: BodyMotion, freedom: Floats, fps: float, loop: bool
) -> tuple[BodyMotion, dict[Chain, Floats]]:
    """The turned arms, and the slides of those that have any."""
    body, last = arms.flesh.body, len(motion) - 1
    count = last if fps < 1.2 * HIGHEST_RATE else max(min(last, 4), round(last * HIGHEST_RATE / fps))
    frames = np.linspace(0, last, count + 1)
    solved = _solve_angles(
        arms, _blend_frames(motion, frames[:-1] if loop else frames), fps * max(count, 1) / max(last, 1), loop
    )
    if solved is None:
        return motion, {}
    angles = np.concatenate([solved, solved[:1]]) if loop else solved
    if count < last:
        angles = make_interp_spline(frames, angles, bc_type="periodic" if loop else None)(np.arange(last + 1))
    angles = angles * freedom[..., None]
    swings, whole = _Axes(arms, motion).turns(angles)
    rotations, tips = motion.rotations.copy(), motion.tips.copy()
    drops = arms.collars.turns(angles[..., 2])
    for number, arm in enumerate(arms.chains):
        upper, *rest = *arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)
        if arms.collars.furthest[number]:
            collar = body.parents[upper]
            rotations[:, collar] = rotations[:, collar] @ drops[:, number]
            change = rotations[:, collar] - motion.rotations[:, collar]
            tips[:, collar] += change @ body.vectors[collar]
            tips[:, upper] += change @ arms.collars.levers[number]
        rotations[:, upper] = swings[:, number] @ rotations[:, upper]
        rotations[:, rest] = whole[:, [number]] @ rotations[:, rest]
        tips[:, upper] += (rotations[:, upper] - motion.rotations[:, upper]) @ body.vectors[upper]
        tips[:, rest] = tips[:, [upper]] + (tips[:, rest] - motion.tips[:, [upper]]) @ inverse(whole[:, number])
    shifts = zip(arms.chains, arms.slide(angles).swapaxes(0, 1), strict=True)
    return BodyMotion(rotations, tips), {arm: shift for arm, shift in shifts if shift.any()}


def _blend_frames(motion: BodyMotion, frames: Floats) -> BodyMotion:
    """Linearly, which is near enough between neighbours, and far quicker than `BodyMotion.at`."""
    before, after, shares = np.floor(frames).astype(int), np.ceil(frames).astype(int), (frames % 1)[:, None, None]
    rotations, tips = motion.rotations[before], motion.tips[before]
    rotations += shares[..., None] * (motion.rotations[after] - rotations)
    return BodyMotion(rotations, tips + shares * (motion.tips[after] - tips))


def _solve_angles(arms: _Arms, motion: BodyMotion, fps: float, loop: bool) -> Floats | None:
    """By Gauss-Newton steps over the whole clip. None if the arms are clear."""
    pose, obstacles, radii = _Pose(arms, motion), Obstacles.of(arms.flesh, motion), arms.spheres.radii
    sides = (pose.axes.chests[..., 0] * [[arm.side] for arm in arms.chains])[:, arms.owners]
    exits = obstacles.rate_exits(pose.centres + OWN_SIDE * arms.span * sides)
    span, hands, frames = arms.span, arms.hands, len(motion)
    depths, normals = obstacles.measure_depths(pose.centres, radii, exits)
    if (depths - arms.allowed).max() < NEGLIGIBLE * span:
        return None

    # The ground may be uneven, so the body's own lowest joint stands for it.
    floor = np.minimum(pose.centres[..., 1], (motion.tips[..., 1].min(axis=1) - motion.hips[:, 1])[:, None] + radii)
    ties = _tie_hands(arms, pose.centres, depths[:, -1])
    costs = TURNING, TURNING * SPEED_SECONDS * fps, TURNING * (ACCELERATION_SECONDS * fps) ** 2
    unknowns = ANGLES + arms.ways.shape[-1]
    curves = _make_curves(frames, len(hands) * unknowns, costs, loop)
    angles, touches = np.zeros((frames, len(hands), unknowns)), np.zeros((frames, depths.shape[1] + 1, len(radii)))
    weights, up = np.append(np.ones(depths.shape[1]), SINKING)[:, None], np.broadcast_to(UP, normals[:, :1].shape)
    for number in range(ROUNDS):
        centres, slopes = pose.place(angles)
        if number:
            depths, normals = obstacles.measure_depths(centres, radii, exits)
        faults = np.concatenate([depths - arms.allowed, (floor - centres[..., 1])[:, None]], axis=1)
        # A sphere that has come clear stays in the equations a while, or the next step would drop it back in.
        touches = np.where(faults > 0, 1.0, touches * RELEASE)
        pushes = np.concatenate([normals, up], axis=1) * (weights * touches)[..., None]
        rows = (pushes.swapaxes(1, 2) @ slopes).reshape(frames, -1, slopes.shape[-1])
        wanted = (weights * np.maximum(faults, 0)).swapaxes(1, 2).reshape(frames, -1)
        tied = (ties @ slopes[:, hands].reshape(frames, len(hands), -1)).reshape(frames, -1, slopes.shape[-1])
        rows = np.concatenate([rows, tied], axis=1) / span
        wanted = np.concatenate([wanted, (ties @ (pose.centres - centres)[:, hands]).reshape(frames, -1)], 1) / span
        goals = wanted[..., None] + rows @ angles.reshape(frames, -1, 1)
        before = angles
        angles = curves.solve(inverse(rows) @ rows, (inverse(rows) @ goals)[..., 0]).reshape(angles.shape)
        for part, furthest in ((angles[..., :ANGLES], FURTHEST_TURN), (angles[..., ANGLES:], 1.0)):
            part /= (1 + (length(part)[..., None] / furthest) ** 8) ** (1 / 8)
        if np.abs(angles - before).max() < SETTLED:
            break
    return angles


def _tie_hands(arms: _Arms, centres: Floats, in_head: Floats) -> Floats:
    """(F, T, A): weights on the hands' moves. One at the head stays there, and those that meet move together."""
    hands, radii, near = arms.hands, arms.spheres.radii, NEAR * arms.span
    at_head = smoothstep(1.0 + in_head[:, hands] / near) * bool(arms.flesh.body.bones_of(Part.HEAD))
    ties = LEAVING * at_head[:, None] * np.eye(len(hands))
    if len(hands) < 2:
        return ties
    gaps = length(centres[:, hands, None] - centres[:, None]) - radii - radii[hands, None]
    gaps = np.where(arms.owners == np.arange(2)[:, None], np.inf, gaps).min(axis=(1, 2))
    return np.concatenate([ties, PARTING * smoothstep(1 - gaps / near)[:, None, None] * [1, -1]], axis=1)

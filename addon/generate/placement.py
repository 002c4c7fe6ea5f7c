"""Sets a reply down where the character stands, and hands its travel to the hips, the root bone or the object.

All of it happens in the server's space, where Y is up.
"""

from dataclasses import dataclass, replace
from math import isclose, prod
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import (
    Floats,
    Y,
    angle_about,
    compose,
    from_quaternions,
    length,
    rotate,
    rotation_about,
    rotation_of,
    transform,
    transform_about,
    twist,
    unit,
)
from ..client.messages.directing import Surface
from ..client.messages.replies import Reply, Understanding
from ..client.messages.requests import Path
from ..controls.body import Body
from ..controls.goals import Clip
from ..controls.pose_check import format_names
from ..rig.skin import left_behind_by
from ..stored import Heights
from .ground import heights_at
from .options import Options, RootMotion
from .rig_snapshot import RigSnapshot
from .stance import Stance
from .start_pose import StartPose


@dataclass(frozen=True)
class KeptScales:
    """Only even scale is kept: any other would shear the bones below as they turn."""

    hips: float
    heads: dict[int, float]  # by joint
    controls: frozenset[int]  # the bones that hold these scales

    @classmethod
    def of(cls, rig: Object, body: Body, understanding: Understanding) -> Self:
        paired, hips = body.pairing.paired, body.bones[understanding.hips]
        heads = {body.bones[joint]: joint for joint, role in enumerate(understanding.roles) if role == "head"}
        # A control for the hips may scale the trunk and not the limbs, so only the bone's own scale counts.
        scales = {each: rig.pose.bones[each].scale for each in paired if each == hips or paired[each] in heads}
        even = {
            each: x for each, (x, y, z) in scales.items() if x > 0 and isclose(min(x, y, z), max(x, y, z), rel_tol=1e-4)
        }
        of_heads = {heads[bone]: prod(even[each] for each in even if paired[each] == bone) for bone in heads}
        return cls(even.get(hips, 1.0), of_heads, frozenset(even))

    def grow_heads(self, changes: Floats, body: Body, pivots: Floats) -> None:
        for head, scale in self.heads.items():
            pivot = transform(changes[head], pivots[head])
            below = [joint for joint in range(len(changes)) if head in body.ancestry(joint)]
            changes[below] = transform_about(scale * np.eye(3), pivot, pivot) @ changes[below]


# In heights of the hips.
ON_THE_FLOOR = 0.25  # a helper below this stands for the floor, and one above it for the body
TOUCHING = 0.03
SUNKEN = 0.1
FLAT_FOOT = np.cos(np.radians(10))


class Feet:
    """The last bone of each leg. Changes count from the stance, and heights from its floor, in heights of the hips."""

    def __init__(self, snapshot: RigSnapshot, understanding: Understanding, stance: Stance) -> None:
        body, to_server = snapshot.body, snapshot.placement.to_server
        self.joints = [limb.joints[-1] for limb in understanding.limbs if limb.kind == "leg"]
        points = transform(stance.changes, transform(to_server, np.array([body.pivots, body.tips])))
        self._ends, self.hips = points[:, self.joints], points[0, understanding.hips]
        self._floor: float = understanding.floor
        lowest = float(self._ends[..., 1].min(initial=self._floor))
        # A capture's rest pose hangs through the floor. Then its feet tell only roughly how thick its soles are.
        is_sunken = self._floor - lowest > SUNKEN * (self.hips[1] - lowest)
        self._rests_on, self.touching = (lowest, ON_THE_FLOOR) if is_sunken else (self._floor, TOUCHING)
        self.unit = max(self.hips[1] - self._rests_on, 1e-9)

    def soles(self, changes: Floats, scale: float) -> Floats:
        """From changes (..., J, 4, 4), the height of the floor that each foot would touch, as (..., feet)."""
        posed = transform(changes[..., None, self.joints, :, :], self._ends)[..., 1] - self._floor
        return (posed - scale * (self._ends[..., 1] - self._rests_on)).min(axis=-2) / self.unit

    def is_standing(self, changes: Floats, scale: float) -> bool:
        """Is one of the lowest feet flat? In a jump they hang or are tucked."""
        soles, ups = self.soles(changes, scale), unit(changes[self.joints, :3, 1])
        return bool(((soles < soles.min() + TOUCHING) & (ups[:, 1] > FLAT_FOOT)).any())


@dataclass(frozen=True, eq=False)
class StartPlacement:
    start: Floats  # from the stance's place to the clip's
    floor: float  # as `Feet` measures it
    scale: float
    feet: Feet
    stance: Stance
    is_dropped: bool  # the pose is in mid-air, and the clip is not
    sole: float = 0.0  # the height of its lowest foot, like `floor`
    lift: float | None = None  # in the world, from `floor` to the ground that was chosen

    @classmethod
    def of(
        cls,
        snapshot: RigSnapshot,
        start_pose: StartPose,
        understanding: Understanding,
        roots: list[int],
        hips_scale: float,
    ) -> Self:
        """`roots` are the helpers above the hips, nearest first."""
        body, placement = snapshot.body, snapshot.placement
        pivots = transform(placement.to_server, body.pivots)
        stance = Stance.of(understanding, pivots)
        feet, from_rest = (
            Feet(snapshot, understanding, stance),
            placement.changes_for_server(start_pose.changes[body.bones]),
        )
        present = stance.of_present(from_rest)
        hips = present[understanding.hips] @ placement.changes_for_server(np.linalg.pinv(start_pose.sway))
        pivot = feet.hips
        spot = transform(hips, pivot)
        scale = hips_scale * ((np.cbrt(abs(np.linalg.det(present[roots[0]]))) if roots else 1.0) or 1.0)
        if understanding.is_fixed:
            return cls(transform_about(scale * rotation_of(hips), pivot, spot), 0.0, scale, feet, stance, False)
        turn = scale * rotation_about(Y, twist(hips[:3, :3], axis=1))
        if not feet.joints:
            return cls(transform_about(turn, pivot, spot), 0.0, scale, feet, stance, False)

        under_hips = np.array([pivot[0], understanding.floor, pivot[2]])
        grounded = [root for root in roots if pivots[root, 1] - understanding.floor < ON_THE_FLOOR * feet.unit]
        ground = 0.0
        if grounded:  # a root may be what stands the rig up, and then only its own rise tells, from either place
            mark = pivots[grounded[0]] if understanding.stance else under_hips
            posed, standing = (transform(each[grounded[0]], mark)[1] for each in (from_rest, stance.changes))
            ground = min(posed - mark[1], posed - standing, key=abs) / feet.unit
        can_stay_up = feet.is_standing(present, scale) or any(limb.kind == "wing" for limb in understanding.limbs)
        sole = feet.soles(present, scale).min()
        floor, is_dropped = _floor(ground, sole, feet.touching, start_pose.heights, can_stay_up)
        spot[1] = understanding.floor + floor * feet.unit
        return cls(transform_about(turn, under_hips, spot), floor, scale, feet, stance, is_dropped, sole)

    def find_lift(self, ground: Surface | None, path: Path | None, understanding: Understanding) -> float | None:
        """Onto the storey that is nearest to the feet. None if there is no ground there, or the body may be flying."""
        if ground is None or not self.feet.joints or any(limb.kind == "wing" for limb in understanding.limbs):
            return None
        hips, floor = transform(self.onset(path, understanding), self.feet.hips), understanding.floor
        feet = path.points[0, 1] if path and len(path.points) > 1 else floor + self.sole * self.feet.unit
        heights = heights_at(ground, hips)
        heights = heights[heights < feet + self.scale * self.feet.unit]
        if understanding.is_fixed or not len(heights):
            return None
        return float(heights[np.abs(heights - feet).argmin()] - floor - self.floor * self.feet.unit)

    def onset(self, path: Path | None, understanding: Understanding) -> Floats:
        """Like `start`, but on the ground. A clip that follows a line starts at its first point, facing along it."""
        return compose(np.eye(3), (self.lift or 0.0) * Y) @ self._onto(path, understanding)

    def _onto(self, path: Path | None, understanding: Understanding) -> Floats:
        if path is None or understanding.is_fixed:
            return self.start
        offsets = (path.points - path.points[0]) * [1, 0, 1]
        if not length(offsets).any():
            return self.start
        along = offsets[(length(offsets) > 1e-3 * length(offsets).max()).argmax()]
        turn = rotation_about(Y, angle_about(Y, rotate(self.start, np.array(understanding.forward)), along))
        spot = transform(self.start, self.feet.hips)
        return transform_about(turn, spot, np.array([path.points[0, 0], spot[1], path.points[0, 2]])) @ self.start

    def heights_of(self, changes: Floats) -> Heights | None:
        """Of a clip (J, F, 4, 4) that starts here."""
        if not self.feet.joints:
            return None
        lowest = self.feet.soles(self.stance.from_rest(changes.swapaxes(0, 1)), self.scale).min(axis=-1)
        floor = self.floor + (self.lift or 0.0) / self.feet.unit
        return Heights(float(floor), float(lowest.min()), float(lowest.max()))


def _floor(
    ground: float, sole: float, touching: float, earlier: Heights | None, can_stay_up: bool
) -> tuple[float, bool]:
    """And whether the body drops to it. Feet never lower it: a crouch in FK pushes them through."""
    if earlier and earlier.lowest_step - TOUCHING <= sole <= earlier.highest_step + TOUCHING:
        return max(ground, earlier.floor), False
    if sole < ground + touching:
        return ground, False
    return (sole, False) if can_stay_up else (ground, sole > ground + ON_THE_FLOOR)


TRAVELLING_CHANNELS = ("location", "rotation_")


@dataclass(frozen=True, eq=False)
class PlacedClip:
    clip: Clip
    object_bases: Floats | None  # (F, 4, 4) the object's `matrix_basis`, if it travels
    first_sway: Floats
    heights: Heights | None
    warnings: list[str]


def roots_of(body: Body, understanding: Understanding) -> list[int]:
    """The helpers above the hips, nearest first."""
    above = body.ancestry(understanding.hips)[1:]
    # A stance turns them too, but hips that are free to move can stand the body up without them.
    are_only_turned = understanding.stance is not None and body.can_translate[understanding.hips]
    return [
        joint
        for joint in above
        if not understanding.animated[joint] or (are_only_turned and understanding.roles[joint] == "root")
    ]


def find_start(
    rig: Object, snapshot: RigSnapshot, start_pose: StartPose, understanding: Understanding
) -> StartPlacement:
    sizes = KeptScales.of(rig, snapshot.body, understanding)
    return StartPlacement.of(snapshot, start_pose, understanding, roots_of(snapshot.body, understanding), sizes.hips)


def place(
    rig: Object, snapshot: RigSnapshot, start_pose: StartPose, reply: Reply, options: Options, lift: float | None = None
) -> PlacedClip:
    body, placement, understanding = snapshot.body, snapshot.placement, reply.understanding
    hips, pivots = understanding.hips, transform(placement.to_server, body.pivots)
    present = placement.changes_for_server(start_pose.changes[body.bones])
    roots, sizes = roots_of(body, understanding), KeptScales.of(rig, body, understanding)
    origin = replace(find_start(rig, snapshot, start_pose, understanding), lift=lift)
    start, onset = origin.start, origin.onset(options.path, understanding)
    ground = transform_about(rotation_about(Y, reply.headings), reply.path[0], reply.path)

    asked = RootMotion.HIPS if understanding.is_fixed else options.root_motion
    carrier, warnings = choose_carrier(rig, asked, body, understanding)
    changes = transform_about(from_quaternions(reply.rotations), pivots, reply.positions).swapaxes(0, 1)
    first_sway = placement.changes_for_armature(origin.stance.from_rest(changes[:, 0])[hips])
    changes = (start @ np.linalg.inv(ground) if carrier is RootMotion.OBJECT else onset) @ changes
    # A root bone that is animated already has the travel: the hips are connected to it.
    root = understanding.root if carrier is RootMotion.ROOT and understanding.root in roots else None
    standing = roots if root is None else roots[roots.index(root) :]
    changes[standing] = present[standing, None]
    if root is not None:
        changes[root] = onset @ ground
    _carry_along(changes, body, {hips, *standing, *np.flatnonzero(understanding.animated)})
    sizes.grow_heads(changes, body, pivots)

    kept = start_pose.kept_joints(body, understanding, options.fingers)
    clip = Clip(placement.changes_for_armature(changes), kept, set(roots), start_pose.changes, sizes.controls)
    object_bases = None
    if carrier is RootMotion.OBJECT:
        object_bases = start_pose.object_basis @ placement.changes_for_armature(onset @ ground @ np.linalg.inv(start))
    if origin.is_dropped and lift is None:
        warnings.append(
            f"'{rig.name}' is in mid-air, so the clip starts on the floor. To start higher, raise the object."
        )
    # On uneven ground, a later clip that starts from a higher step must not take this one's floor for its own.
    heights = origin.heights_of(changes[:, :1] if options.directing.has_ground else changes)
    return PlacedClip(clip, object_bases, first_sway, heights, warnings)


def _carry_along(changes: Floats, body: Body, placed: set[int]) -> None:
    """The other joints are rigid with the nearest above them that has been placed."""
    for joint in set(range(len(changes))) - placed:
        carrier = next((each for each in body.ancestry(joint) if each in placed), None)
        changes[joint] = np.eye(4) if carrier is None else changes[carrier]


def choose_carrier(
    rig: Object, asked: RootMotion, body: Body, understanding: Understanding
) -> tuple[RootMotion, list[str]]:
    """With any warning. A root bone that has skin goes along, or it would draw its vertices out behind the body."""
    obstacle = obstacle_to(rig, asked, understanding.root)
    if not obstacle and asked is not RootMotion.HIPS:
        return asked, []
    may_travel = understanding.root is not None and not understanding.is_fixed
    has_skin = may_travel and any(body.weights[each] for each in roots_of(body, understanding))
    carrier, words = (RootMotion.ROOT, "root bone carries") if has_skin else (RootMotion.HIPS, "hips carry")
    return carrier, [f"{obstacle}, so the {words} the travel."] if obstacle else []


def obstacle_to(rig: Object, root_motion: RootMotion, root: int | None) -> str | None:
    if root_motion is RootMotion.ROOT and root is None:
        return f"'{rig.name}' has no root bone that is free to move"
    if root_motion is not RootMotion.OBJECT:
        return None
    if any([*rig.lock_location, *rig.lock_rotation]):
        return f"'{rig.name}' has a locked location or rotation"
    if any(each.enabled and each.influence for each in rig.constraints):
        return f"Constraints place '{rig.name}'"
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    if any(each.data_path.startswith(TRAVELLING_CHANNELS) and not each.mute for each in drivers):
        return f"Drivers place '{rig.name}'"
    if loose := left_behind_by(rig):
        return f"'{rig.name}' is not the parent of its skin ({format_names(each.name for each in loose)})"
    return None

"""A rig's joints at rest."""

from collections.abc import Sequence
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats, Ints, freeze
from .bone_tips import are_out_of_scale
from .constraints import check_motion
from .errors import SkeletonError
from .hulls import MAX_HULL_POINTS
from .limits import MAX_COORDINATE, MAX_JOINTS
from .motion import Motion


class Skeleton:
    """J joints in any order, in world space: right-handed, Y up, any unit, any facing. Arrays are read-only.

    names          (J)
    parents        (J,) index of the parent, -1 for a root; there may be several roots
    positions      (J, 3) the joints at rest
    tips           (J, 3) where each bone ends; NaN where unknown, or where the joints contradict it
    weights        (J,) total skin weight; NaN where unknown
    can_translate  (J,) false for a bone that is connected to its parent
    floor          height of the floor, or None for "under the feet"
    aliases        (J) the joints' names in a standard, such as `leftUpperLeg` in a VRM's humanoid map; "" for none
    poses          a few poses from the rig's own clips, which show how it stands if its rest pose does not
    bind_pose      one frame: the pose that the rig was modelled in, if an importer has left it resting otherwise
    hulls          (J, N, 3) up to 26 outermost vertices of each joint's skin, at rest; NaN in the rows that are unused
    can_swing      (J,) false keeps overlap off a chain that the model does not move, as when an animator has posed it
    """

    def __init__(
        self,
        names: Sequence[str],
        parents: ArrayLike,
        positions: ArrayLike,
        tips: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        can_translate: ArrayLike | None = None,
        floor: float | None = None,
        aliases: Sequence[str] | None = None,
        poses: Motion | None = None,
        bind_pose: Motion | None = None,
        hulls: ArrayLike | None = None,
        can_swing: ArrayLike | None = None,
    ) -> None:
        count = len(names)
        self.names = tuple(names)
        self.parents: Ints = freeze(parents, np.int64)
        self.positions: Floats = freeze(positions)
        self.tips: Floats = freeze(np.full((count, 3), np.nan) if tips is None else tips)
        self.weights: Floats = freeze(np.full(count, np.nan) if weights is None else weights)
        self.can_translate: Bools = freeze(np.ones(count) if can_translate is None else can_translate, bool)
        self.floor = floor
        self.aliases = ("",) * count if aliases is None else tuple(aliases)
        self.poses = poses
        self.bind_pose = bind_pose
        self.hulls: Floats = freeze(np.empty((count, 0, 3)) if hulls is None else hulls)
        self.can_swing: Bools = freeze(np.ones(count) if can_swing is None else can_swing, bool)
        self._check_shapes()
        self._check_joints()
        is_false = are_out_of_scale(self.positions, self.tips, self.parents)
        self.tips = freeze(np.where(is_false[:, None], np.nan, self.tips))
        self._check_whole()

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        return children_of(self.parents)

    @cached_property
    def order(self) -> tuple[int, ...]:
        """Joint indices with every parent before its children."""
        order = np.flatnonzero(self.parents < 0).tolist()
        for joint in order:
            order.extend(self.children[joint])
        return tuple(order)

    @cached_property
    def size(self) -> float:
        """Longest side of the box around the joints and their known tips."""
        points = np.concatenate([self.positions, self.tips])
        return float((np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max())

    def replace(self, **changes: Any) -> "Skeleton":
        """A copy with other values for some of the constructor's arguments. New positions leave the hulls behind."""
        changes = {"hulls": None, **changes} if "positions" in changes else changes
        return Skeleton(**{field: getattr(self, field) for field in signature(Skeleton).parameters} | changes)

    def ancestors(self, joint: int) -> list[int]:
        """The parent first."""
        return ancestors_of(self.parents, joint)

    def _check_shapes(self) -> None:
        count = len(self)
        if count == 0:
            raise SkeletonError("The skeleton has no joints.")
        if count > MAX_JOINTS:
            raise SkeletonError(f"The skeleton has {count} joints; the limit is {MAX_JOINTS}.")
        for field in ("parents", "positions", "tips", "weights", "can_translate", "can_swing"):
            shape: tuple[int, ...] = (count, 3) if field in ("positions", "tips") else (count,)
            if getattr(self, field).shape != shape:
                raise SkeletonError(f"The skeleton's {field} have shape {getattr(self, field).shape}, not {shape}.")
        if (shape := self.hulls.shape)[::2] != (count, 3) or len(shape) != 3 or shape[1] > MAX_HULL_POINTS:
            raise SkeletonError(f"The skeleton's hulls have shape {shape}, not ({count}, 0 to {MAX_HULL_POINTS}, 3).")
        if len(self.aliases) != count:
            raise SkeletonError(f"The skeleton has {len(self.aliases)} aliases for its {count} joints.")
        if self.poses is not None:
            check_motion(self.poses, count, len(self.poses), "the skeleton's poses")
        if self.bind_pose is not None:
            check_motion(self.bind_pose, count, 1, "the skeleton's bind pose")

    def _check_joints(self) -> None:
        def usable(points: Floats) -> Bools:
            return (np.abs(points) <= MAX_COORDINATE).all(axis=-1)

        self._refuse((self.parents < -1) | (self.parents >= len(self)), "has a parent that is not one of the joints")
        self._refuse(~usable(self.positions), "has a position that is not a finite number of a usable size")
        self._refuse(
            ~usable(self.tips) & ~np.isnan(self.tips).all(axis=1),
            "has a tip that is not a finite number of a usable size",
        )
        self._refuse(
            (~usable(self.hulls) & ~np.isnan(self.hulls).all(axis=2)).any(axis=1),
            "has a point in its hull that is not a finite number of a usable size",
        )
        self._refuse((self.weights < 0) | np.isinf(self.weights), "has a weight that is negative or infinite")

    def _check_whole(self) -> None:
        if len(self.order) < len(self):
            joint = min(set(range(len(self))) - set(self.order))
            for _ in self.names:  # climb out of the cycle's descendants, into the cycle itself
                joint = int(self.parents[joint])
            self._refuse(np.arange(len(self)) == joint, "is its own ancestor: the parents form a cycle")
        if self.size <= 1e-9 * max(1.0, float(np.abs(self.positions).max())):
            raise SkeletonError("The skeleton has no extent: all its joints are at one position.")
        if self.floor is not None and not abs(self.floor) <= MAX_COORDINATE:
            raise SkeletonError("The skeleton's floor is not a finite number of a usable size.")

    def _refuse(self, faulty: Bools, fault: str) -> None:
        if faulty.any():
            joint = int(faulty.argmax())
            raise SkeletonError(f"Joint {joint} ({self.names[joint]!r}) {fault}.")


def children_of(parents: Ints) -> tuple[tuple[int, ...], ...]:
    children: list[list[int]] = [[] for _ in parents]
    for joint, parent in enumerate(parents):
        if parent >= 0:
            children[parent].append(joint)
    return tuple(map(tuple, children))


def ancestors_of(parents: Ints | Sequence[int], joint: int) -> list[int]:
    line = []
    while (joint := int(parents[joint])) >= 0:
        line.append(joint)
    return line

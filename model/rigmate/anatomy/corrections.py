"""What an animator may say about a rig, where it would be misread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from ..core.arrays import Bools
from ..core.errors import InputError
from ..core.limits import MAX_COORDINATE
from ..core.skeleton import Skeleton


class Declared(StrEnum):
    """What a chain can be declared to be."""

    LEG = "leg"
    ARM = "arm"
    WING = "wing"
    FIN = "fin"
    TAIL = "tail"
    NECK = "neck"
    HEAD = "head"
    NONE = "none"


@dataclass(frozen=True)
class Corrections:
    """None leaves the matter to Rigmate.

    forward   the direction (x, y, z) in which the rig faces at rest, once it stands upright
    hips      index of the joint that the body moves about
    excluded  indices of joints that are no part of the body; each takes all below it along
    fixed     whether the rig is an object whose base stays where it is
    limbs     what some joints are, by their indices, as in `Declared`. A joint alone stands for its chain from there on
    up        the direction in which the rest pose is upright; the rig is stood up to move
    floor     the height of the floor
    """

    forward: Sequence[float] | None = None
    hips: int | None = None
    excluded: Sequence[int] = ()
    fixed: bool | None = None
    limbs: Mapping[int, str] = field(default_factory=dict)
    up: Sequence[float] | None = None
    floor: float | None = None

    @property
    def yaw(self) -> float | None:
        return None if self.forward is None else float(np.arctan2(self.forward[0], self.forward[2]))

    @property
    def named_joints(self) -> list[int]:
        """Those that are said to be a part of the body."""
        return [*self.limbs, *([] if self.hips is None else [self.hips])]

    def left_out(self, skeleton: Skeleton) -> Bools:
        left_out = np.isin(np.arange(len(skeleton)), self.excluded)
        for joint in skeleton.order:
            if left_out[joint]:
                left_out[list(skeleton.children[joint])] = True
        return left_out

    def check(self, skeleton: Skeleton) -> None:
        self._check_space()
        for joint in [*self.excluded, *self.named_joints]:
            if not (isinstance(joint, int | np.integer) and 0 <= joint < len(skeleton)):
                raise InputError(f"A correction names joint {joint!r}, but the joints are 0 to {len(skeleton) - 1}.")
        left_out = self.left_out(skeleton)
        if left_out.all():
            raise InputError("The excluded bones leave no body: a bone's children are excluded with it.")
        if self.hips is not None and left_out[self.hips]:
            raise InputError(
                f"{skeleton.names[self.hips]!r} cannot be the hips: it is excluded, or a bone above it is."
            )
        for joint, kind in self.limbs.items():
            name = skeleton.names[joint]
            if kind not in list(Declared):
                raise InputError(f"{name!r} can be declared one of {', '.join(Declared)}, but not {kind!r}.")
            if kind != Declared.NONE and left_out[joint]:
                raise InputError(f"{name!r} cannot be declared {kind}: it is excluded, or a bone above it is.")
            if kind != Declared.NONE and joint == self.hips:
                raise InputError(f"{name!r} cannot be both the hips and declared {kind}.")

    def _check_space(self) -> None:
        if self.forward is not None:
            forward = np.abs(np.array(self.forward, float))
            if forward.shape != (3,) or not np.isfinite(forward).all() or max(forward[[0, 2]]) <= 0.1 * forward[1]:
                raise InputError("The corrected facing must be a direction (x, y, z) along the floor; Y is up.")
        if self.up is not None:
            up = np.abs(np.array(self.up, float))
            if up.shape != (3,) or not 1e-9 < up.max() <= MAX_COORDINATE:
                raise InputError("The corrected up axis must be a direction (x, y, z).")
        if self.floor is not None and not abs(self.floor) <= MAX_COORDINATE:
            raise InputError("The corrected floor must be a finite number of a usable size.")


NO_CORRECTIONS = Corrections()

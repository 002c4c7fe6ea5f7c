"""What an animator may say about a rig, where it would be misread."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools
from ..core.errors import InputError
from ..core.skeleton import Skeleton


@dataclass(frozen=True)
class Corrections:
    """None leaves the matter to Rigmate.

    forward   the direction (x, y, z) in which the rig faces at rest
    hips      index of the joint that the body moves about
    excluded  indices of joints that are no part of the body; each takes all below it along
    fixed     whether the rig is an object whose base stays where it is
    """

    forward: Sequence[float] | None = None
    hips: int | None = None
    excluded: Sequence[int] = ()
    fixed: bool | None = None

    @property
    def yaw(self) -> float | None:
        return None if self.forward is None else float(np.arctan2(self.forward[0], self.forward[2]))

    def left_out(self, skeleton: Skeleton) -> Bools:
        left_out = np.isin(np.arange(len(skeleton)), self.excluded)
        for joint in skeleton.order:
            if left_out[joint]:
                left_out[list(skeleton.children[joint])] = True
        return left_out

    def check(self, skeleton: Skeleton) -> None:
        if self.forward is not None:
            forward = np.abs(np.array(self.forward, float))
            if forward.shape != (3,) or not np.isfinite(forward).all() or max(forward[[0, 2]]) <= 0.1 * forward[1]:
                raise InputError("The corrected facing must be a direction (x, y, z) along the floor; Y is up.")
        for joint in [*self.excluded, *([] if self.hips is None else [self.hips])]:
            if not (isinstance(joint, int | np.integer) and 0 <= joint < len(skeleton)):
                raise InputError(f"A correction names joint {joint!r}, but the joints are 0 to {len(skeleton) - 1}.")
        left_out = self.left_out(skeleton)
        if left_out.all():
            raise InputError("The excluded bones leave no body: a bone's children are excluded with it.")
        if self.hips is not None and left_out[self.hips]:
            raise InputError(
                f"{skeleton.names[self.hips]!r} cannot be the hips: it is excluded, or a bone above it is."
            )


NO_CORRECTIONS = Corrections()

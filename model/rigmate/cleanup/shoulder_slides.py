"""Slides a shoulder that has no collar bone out of the chest, as the animators of such rigs do."""

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import Body, BodyMotion, Chain, Part
from ..anatomy.flesh import fit_flesh
from ..core.arrays import Bools, Floats, Ints, length
from ..core.rotations import inverse, rotate

FURTHEST_SLIDE = 1.4  # of the upper arm's radius; any further, and the arm would come off
NEGLIGIBLE = 0.005  # hip heights


def can_slide(binding: Binding, arm: Chain) -> bool:
    """Without a skin, there is no telling how far the arm reaches into the chest."""
    core, upper = binding.core, arm.bones[0]
    if core.chain_of[binding.body.parents[upper]].part == Part.COLLAR or not fit_flesh(binding).is_fitted[upper]:
        return False
    return any(binding.skeleton.can_translate[joint] for joint in core.joints_of(upper)[:1])


def list_sliding_arms(binding: Binding) -> list[Chain]:
    return [chain for chain in binding.body.chains if chain.part == Part.ARM and can_slide(binding, chain)]


def choose_ways(radii: Floats) -> Floats:
    """(A, 3, N): the furthest slides sideways and forwards, in the chest's axes. N is 0 if all radii are."""
    return FURTHEST_SLIDE * radii[:, None, None] * np.eye(3)[:, [0, 2] if radii.any() else []]


class ShoulderSlides:
    """Those of one take. They are kept apart until the rig is posed, as the steps before rebuild a rigid body."""

    def __init__(self) -> None:
        self.shifts: dict[Chain, Floats] = {}  # (F, 3) in the chest's axes

    def take_from(
        self, binding: Binding, poses: BodyMotion, frames: Ints, is_given: Bools, count: int, loop: bool
    ) -> None:
        """Of `count` frames, some have poses, in which a joint `is_given` (K, J). Their slides hold between them."""
        body = binding.body
        for arm in list_sliding_arms(binding):
            bones = [body.parents[arm.bones[0]], arm.bones[0]]
            own = np.flatnonzero(is_given[:, binding.core.joints_of(arm.bones[0])[0]])
            spokes = np.diff(body.locate_heads(poses[own], bones), axis=1)[:, 0]
            shifts = rotate(inverse(poses.rotations[own, bones[0]]), spokes) - np.diff(body.heads[bones], axis=0)
            if length(shifts).max(initial=0) > NEGLIGIBLE:
                period = count - 1 if loop else None
                self.shifts[arm] = np.column_stack(
                    [np.interp(range(count), frames[own], each, period=period) for each in shifts.T]
                )

    def add_to(self, body: Body, motion: BodyMotion, share: float = 1.0) -> BodyMotion:
        if not self.shifts:
            return motion
        tips = motion.tips.copy()
        for arm, shifts in self.shifts.items():
            bones = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
            tips[:, bones] += share * rotate(motion.rotations[:, body.parents[bones[0]]], shifts)[:, None]
        return BodyMotion(motion.rotations, tips)

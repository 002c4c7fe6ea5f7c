"""Slides a shoulder that has no collar bone out of the chest, as the animators of such rigs do."""

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import Body, BodyMotion, Chain, Part
from ..anatomy.flesh import fit_flesh
from ..core.arrays import Floats
from ..core.rotations import rotate

FURTHEST_SLIDE = 1.4  # of the upper arm's radius; any further, and the arm would come off


def can_slide(binding: Binding, arm: Chain) -> bool:
    """Without a skin, there is no telling how far the arm reaches into the chest."""
    core, upper = binding.core, arm.bones[0]
    if core.chain_of[binding.body.parents[upper]].part == Part.COLLAR or not fit_flesh(binding).is_fitted[upper]:
        return False
    return any(binding.skeleton.can_translate[joint] for joint in core.joints_of(upper)[:1])


def choose_ways(radii: Floats) -> Floats:
    """(A, 3, N): the furthest slides sideways and forwards, in the chest's axes. N is 0 if all radii are."""
    return FURTHEST_SLIDE * radii[:, None, None] * np.eye(3)[:, [0, 2] if radii.any() else []]


class ShoulderSlides:
    """Those of one take. They are kept apart until the rig is posed, as the steps before rebuild a rigid body."""

    def __init__(self) -> None:
        self.shifts: dict[Chain, Floats] = {}  # (F, 3) in the chest's axes

    def add_to(self, body: Body, motion: BodyMotion) -> BodyMotion:
        tips = motion.tips.copy()
        for arm, shifts in self.shifts.items():
            bones = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
            tips[:, bones] += rotate(motion.rotations[:, body.parents[bones[0]]], shifts)[:, None]
        return BodyMotion(motion.rotations, tips)

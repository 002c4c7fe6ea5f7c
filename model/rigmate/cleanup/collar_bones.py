"""Lowers a collar bone that slopes up as its arm swings out, which takes the shoulder out of a broad chest."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.binding import Binding
from ..anatomy.body import Chain, Part
from ..core.arrays import Floats, smoothstep

FURTHEST_DROP = np.radians(20)
FULL_SWING = np.radians(25)  # of the arm, at which its collar bone is lowest


@dataclass(frozen=True, eq=False)
class CollarBones:
    """Those of A arms, in their own axes. `swings` (F, A) are the turns about Z that clear the arms.

    levers    (A, 3) from each one's start to the shoulder
    furthest  (A,) the turn about Z that lowers it most: never below level, and 0 if the rig has no such bone
    """

    sides: Floats
    levers: Floats
    furthest: Floats

    @classmethod
    def of(cls, binding: Binding, arms: tuple[Chain, ...]) -> "CollarBones":
        body, core, uppers = binding.body, binding.core, [arm.bones[0] for arm in arms]
        sides, parents = np.array([float(arm.side) for arm in arms]), body.parents[uppers]
        levers = body.heads[uppers] - body.heads[parents]
        exists = [core.chain_of[bone].part == Part.COLLAR and bool(core.joints_of(bone)) for bone in parents]
        slopes = np.arctan2(levers[:, 1], sides * levers[:, 0])
        return cls(sides, levers, -sides * np.clip(slopes, 0, FURTHEST_DROP) * exists)

    def turns(self, swings: Floats) -> Floats:
        """(F, A, 3, 3)"""
        angles = self.furthest * smoothstep(self.sides * swings / FULL_SWING)
        turns, sines = np.zeros((*angles.shape, 3, 3)), np.sin(angles)
        turns[..., 0, 0] = turns[..., 1, 1] = np.cos(angles)
        turns[..., 0, 1], turns[..., 1, 0], turns[..., 2, 2] = -sines, sines, 1
        return turns

    def move_shoulders(self, swings: Floats) -> Floats:
        """(2, F, A, 3): how far each shoulder moves, and the derivative of that by the swing."""
        turned = (self.turns(swings) @ self.levers[..., None])[..., 0]
        shares = np.clip(self.sides * swings / FULL_SWING, 0, 1)
        rates = 6 * shares * (1 - shares) * self.furthest * self.sides / FULL_SWING
        return np.stack([turned - self.levers, rates[..., None] * turned[..., [1, 0, 2]] * [-1, 1, 0]])

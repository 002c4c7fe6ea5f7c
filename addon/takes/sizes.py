"""The scale that an animator gave the hips or the head, which a clip keeps."""

from dataclasses import dataclass
from math import isclose, prod
from typing import Self

import numpy as np
from bpy.types import Object

from ..arrays import Floats, moving, transform
from ..controls.body import Body
from ..server.messages import Understanding


@dataclass(frozen=True)
class Sizes:
    """Only even scale is kept: any other would shear the bones below as they turn."""

    hips: float
    heads: dict[int, float]  # by joint
    controls: frozenset[int]  # the bones that hold these scales

    @classmethod
    def of(cls, rig: Object, body: Body, understanding: Understanding) -> Self:
        rides, hips = body.pairing.rides, body.bones[understanding.hips]
        heads = {body.bones[joint]: joint for joint, role in enumerate(understanding.roles) if role == "head"}
        # A control for the hips may scale the trunk and not the limbs, so only the bone's own scale counts.
        scales = {each: rig.pose.bones[each].scale for each in rides if each == hips or rides[each] in heads}
        even = {
            each: x for each, (x, y, z) in scales.items() if x > 0 and isclose(min(x, y, z), max(x, y, z), rel_tol=1e-4)
        }
        of_heads = {heads[bone]: prod(even[each] for each in even if rides[each] == bone) for bone in heads}
        return cls(even.get(hips, 1.0), of_heads, frozenset(even))

    def grow_heads(self, changes: Floats, body: Body, pivots: Floats) -> None:
        for head, scale in self.heads.items():
            pivot = transform(changes[head], pivots[head])
            below = [joint for joint in range(len(changes)) if head in body.ancestry(joint)]
            changes[below] = moving(scale * np.eye(3), pivot, pivot) @ changes[below]

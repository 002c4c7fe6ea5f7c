"""What the solvers share: turning bones with all that hangs from them, and keeping feet within reach."""

import numpy as np

from ..anatomy.body import Body, BodyMotion
from ..anatomy.leg_ik import measure_legs, sockets_of
from ..core.arrays import HORIZONTAL, Floats, length
from ..core.rotations import from_vectors

STRAIGHTEST = 0.99  # of a leg's length, unless it was made straighter


def turn_bones(body: Body, rotations: Floats, turns: Floats) -> Floats:
    """By rotation vectors (F, B, 3) in world axes."""
    is_turned = turns.any(axis=(0, 2))
    own = dict(zip(np.flatnonzero(is_turned).tolist(), from_vectors(turns[:, is_turned]).swapaxes(0, 1), strict=True))
    carried: dict[int, Floats] = {}
    rotations = rotations.copy()
    for bone, parent in enumerate(body.parents.tolist()):
        above = carried.get(parent) if bone else None
        turn = own.get(bone) if above is None else above @ own[bone] if bone in own else above
        if turn is not None:
            carried[bone], rotations[:, bone] = turn, turn @ rotations[:, bone]
    return rotations


def measure_overreach(body: Body, motion: BodyMotion, ankles: Floats) -> Floats:
    """(F, legs): how far the hips must come down for each leg to reach its ankle."""
    sockets = sockets_of(body, motion)
    full = measure_legs(body)
    reach, spans = np.maximum(STRAIGHTEST * full, length(motion.tips[:, body.ankles] - sockets)), sockets - ankles
    return np.maximum(
        spans[..., 1] - np.sqrt(np.maximum(reach**2 - length(spans * HORIZONTAL) ** 2, (0.5 * reach) ** 2)), 0
    )

"""Between joints' world poses and their local ones. A joint's link is the joint that it moves with."""

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.motion import Motion
from ..core.rotations import inverse, rotate, to_quaternions
from .binding import Binding
from .tree import NO_PARENT


def to_local(links: Ints, rotations: Floats, positions: Floats) -> tuple[Floats, Floats]:
    """Each joint's rotation and position in its link's frame, or in the world's if it has none."""
    is_linked = links != NO_PARENT
    unturn = np.where(is_linked[:, None, None], inverse(rotations[:, links]), np.eye(3))
    return unturn @ rotations, rotate(unturn, positions - is_linked[:, None] * positions[:, links])


def to_world(binding: Binding, turns: Floats, offsets: Floats, fps: float) -> Motion:
    """Undoes `to_local`, in place."""
    links = binding.links
    for joint in binding.leaders:
        if (link := links[joint]) != NO_PARENT:
            offsets[:, joint] = offsets[:, link] + rotate(turns[:, link], offsets[:, joint])
            turns[:, joint] = turns[:, link] @ turns[:, joint]
    return Motion(fps, to_quaternions(turns), offsets)

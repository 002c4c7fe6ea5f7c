"""Between joints' world poses and their local ones. A joint's link is the joint that it moves with."""

from collections.abc import Iterable

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.motion import Motion
from ..core.rotations import from_quaternions, inverse, rotate, scale_angles, to_quaternions
from ..core.skeleton import Skeleton
from .binding import Binding
from .tree import NO_PARENT


def to_local(links: Ints, rotations: Floats, positions: Floats) -> tuple[Floats, Floats]:
    """Each joint's rotation and position in its link's frame, or in the world's if it has none."""
    is_linked = links != NO_PARENT
    unturn = np.where(is_linked[:, None, None], inverse(rotations[:, links]), np.eye(3))
    return unturn @ rotations, rotate(unturn, positions - is_linked[:, None] * positions[:, links])


def to_world(binding: Binding, turns: Floats, offsets: Floats, fps: float) -> Motion:
    """Undoes `to_local`, in place."""
    return _compose(binding.links, binding.leaders, turns, offsets, fps)


def blend_halfway(skeleton: Skeleton, one: Motion, other: Motion) -> Motion:
    """As a game engine does it: by each joint's pose against its parent. The motions have one length."""
    (a, a_at), (b, b_at) = (
        to_local(skeleton.parents, from_quaternions(m.rotations), m.positions) for m in (one, other)
    )
    return _compose(skeleton.parents, skeleton.order, a @ scale_angles(inverse(a) @ b, 0.5), (a_at + b_at) / 2, one.fps)


def _compose(links: Ints, order: Iterable[int], turns: Floats, offsets: Floats, fps: float) -> Motion:
    for joint in order:
        if (link := links[joint]) != NO_PARENT:
            offsets[:, joint] = offsets[:, link] + rotate(turns[:, link], offsets[:, joint])
            turns[:, joint] = turns[:, link] @ turns[:, joint]
    return Motion(fps, to_quaternions(turns), offsets)

"""Puts a take's travel on the helper bone above its body."""

from ..anatomy.binding import Binding
from ..anatomy.tree import NO_PARENT
from ..core.motion import GroundPath, Motion
from ..core.rotations import about_y, from_quaternions, rotate, to_quaternions


def find_skinned_root(binding: Binding) -> int | None:
    """Automatic weights often leave a few vertices on a root bone. If it stayed behind, they would be drawn out."""
    skeleton = binding.skeleton
    above = [] if binding.is_fixed else skeleton.ancestors(binding.carrier)
    highest = max((number for number, joint in enumerate(above) if skeleton.weights[joint] > 0), default=len(above))
    return next((joint for joint in above[highest:] if skeleton.can_translate[joint]), None)


def carry_root(binding: Binding, motion: Motion, path: GroundPath, root: int | None) -> Motion:
    """The root, and the helpers that hang from it and would else stay behind, go along the path."""
    if root is None:
        return motion
    carried = {root} - {binding.carrier}
    for joint, leader in binding.leaders.items():
        if leader != NO_PARENT and leader in carried and joint != binding.carrier:
            carried.add(joint)
    joints, turns = sorted(carried), about_y(path.headings)[:, None]
    rotations, positions = from_quaternions(motion.rotations), motion.positions.copy()
    rotations[:, joints] = turns @ rotations[:, joints]
    positions[:, joints] = path.positions[:, None] + rotate(turns, positions[:, joints] - binding.origin)
    return Motion(motion.fps, to_quaternions(rotations), positions)

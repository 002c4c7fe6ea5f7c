"""Lets the previews, which draw rigs, draw a bare body."""

from ..anatomy.body import Body, BodyMotion
from ..core.motion import Motion
from ..core.rotations import rotate, to_quaternions
from ..core.skeleton import Skeleton
from ..models.features import FPS


def as_rig(body: Body, motion: BodyMotion) -> tuple[Skeleton, Motion]:
    skeleton = Skeleton([""] * len(body), body.parents, body.heads, body.tips, floor=0.0 if body.legs else None)
    return skeleton, Motion(FPS, to_quaternions(motion.rotations), motion.tips - rotate(motion.rotations, body.vectors))

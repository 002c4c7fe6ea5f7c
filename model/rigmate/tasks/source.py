"""A clip that an animator owns, with its rig."""

from dataclasses import dataclass

from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..core import limits
from ..core.constraints import check_motion, check_size
from ..core.errors import InputError
from ..core.motion import Motion
from ..core.skeleton import Skeleton


@dataclass(frozen=True)
class Source:
    skeleton: Skeleton
    motion: Motion
    corrections: Corrections = NO_CORRECTIONS

    def check(self, name: str) -> None:
        motion = self.motion
        if not limits.MIN_FPS <= motion.fps <= limits.MAX_FPS:
            raise InputError(f"The fps of {name} must be from {limits.MIN_FPS:g} to {limits.MAX_FPS:g}.")
        if len(motion) < 2:
            raise InputError(f"There must be at least two frames in {name}.")
        if motion.seconds > limits.MAX_SECONDS:
            raise InputError(f"There are {motion.seconds:.1f} s in {name}; the limit is {limits.MAX_SECONDS:g}.")
        check_size(len(self.skeleton), len(motion))
        check_motion(motion, len(self.skeleton), len(motion), name)
        self.corrections.check(self.skeleton)

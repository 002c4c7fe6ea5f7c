"""A clip that an animator owns, with its rig."""

from dataclasses import dataclass

from ..anatomy.binding import Binding
from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.understand import understand
from ..core import limits
from ..core.constraints import check_motion, check_size
from ..core.errors import InputError
from ..core.motion import Motion
from ..core.skeleton import Skeleton
from ..formats.sample_poses import spread

SAMPLED_POSES = 24


@dataclass(frozen=True)
class Source:
    skeleton: Skeleton
    motion: Motion
    corrections: Corrections = NO_CORRECTIONS

    def check(self, name: str, is_any_length: bool = False) -> None:
        """With `is_any_length`, it may be one frame, or a long take."""
        motion = self.motion
        if not limits.MIN_FPS <= motion.fps <= limits.MAX_FPS:
            raise InputError(f"The fps of {name} must be from {limits.MIN_FPS:g} to {limits.MAX_FPS:g}.")
        if len(motion) < (1 if is_any_length else 2):
            raise InputError(f"There must be at least {'one frame' if is_any_length else 'two frames'} in {name}.")
        if motion.seconds > (longest := limits.MAX_CAPTION_SECONDS if is_any_length else limits.MAX_SECONDS):
            raise InputError(f"There are {motion.seconds:.1f} s in {name}; the limit is {longest:g}.")
        check_size(len(self.skeleton), len(motion))
        check_motion(motion, len(self.skeleton), len(motion), name)
        self.corrections.check(self.skeleton)

    def bind(self) -> tuple[Binding, Motion]:
        """The rig's binding, and the clip in its terms: from its stance, upright, and on its floor."""
        from ..retargeting.clip_world import put_clip_on_floor, stand_clip_up  # imports torch, which takes seconds

        skeleton, motion = self.skeleton, self.motion
        frames = spread(len(motion), SAMPLED_POSES)
        poses = Motion(motion.fps, motion.rotations[frames], motion.positions[frames])
        binding = understand(skeleton.replace(poses=poses), self.corrections)
        motion = stand_clip_up(binding, binding.stance.from_rig(motion))
        is_floor_given = self.corrections.floor is not None or skeleton.floor is not None
        return binding, motion if is_floor_given else put_clip_on_floor(binding, motion)

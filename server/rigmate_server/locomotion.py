"""The call for a locomotion set that the server and the command line share."""

import numpy as np

import rigmate
from rigmate.core.errors import ModelError
from rigmate.core.progress import Progress

from .schemas.locomotion import LocomotionSettings


def generate_set(
    model: "rigmate.Model",
    skeleton: rigmate.Skeleton,
    settings: LocomotionSettings,
    corrections: rigmate.Corrections,
    progress: Progress,
) -> "rigmate.LocomotionSet":
    made = rigmate.locomotion_set(model, skeleton, **settings.model_dump(), corrections=corrections, progress=progress)
    for clip in made.clips:  # JSON has no NaN
        if not (np.isfinite(clip.motion.rotations).all() and np.isfinite(clip.motion.positions).all()):
            raise ModelError(f"The model produced a broken {clip.name} for this rig. Try another seed.")
    return made

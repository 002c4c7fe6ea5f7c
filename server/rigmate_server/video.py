"""The calls into the library for a video, which the server and the command line share."""

from collections.abc import Sequence

import rigmate
from rigmate.core.constraints import Constraints
from rigmate.core.progress import Progress
from rigmate.formats.video import measure_take

from .generate import check_finite
from .schemas.generate import TakeSettings


def check_video(
    video: rigmate.Video, skeleton: rigmate.Skeleton, settings: TakeSettings, keys: Sequence[rigmate.Key] = ()
) -> None:
    """Refuses what can be refused without a model."""
    seconds = measure_take(video, settings.fps)
    Constraints(keys, loop=settings.loop).check(len(skeleton), round(seconds * settings.fps) + 1)


def generate_video_take(
    model: "rigmate.Model",
    skeleton: rigmate.Skeleton,
    video: rigmate.Video,
    mesh: rigmate.Mesh | None,
    settings: TakeSettings,
    corrections: rigmate.Corrections,
    progress: Progress,
    keys: Sequence[rigmate.Key] = (),
) -> "rigmate.Take":
    options = settings.model_dump(include=set(TakeSettings.model_fields))
    take = rigmate.generate_from_video(
        model, skeleton, video, mesh=mesh, keys=keys, corrections=corrections, progress=progress, **options
    )
    return check_finite(take, " Try another seed.")

"""A video of a person or an animal, to motion on the rig as it was given."""

from collections.abc import Sequence

from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.fingers import Fingers
from ..core.constraints import Constraints, Key
from ..core.mesh import Mesh
from ..core.progress import Progress, silent
from ..core.skeleton import Skeleton
from ..core.video import Video
from ..models.base import Model
from .generate import generate_constrained
from .pipeline.generation import Take
from .pipeline.styling import Style


def generate_from_video(
    model: Model,
    skeleton: Skeleton,
    video: Video,
    prompt: str = "",
    *,
    mesh: Mesh | None = None,
    fps: float = 30.0,
    seed: int | None = None,
    keys: Sequence[Key] = (),
    loop: bool = False,
    in_place: bool = False,
    corrections: Corrections = NO_CORRECTIONS,
    fingers: str = Fingers.AUTO,
    arm_spacing: float = 0.0,
    overlap: float = 1.0,
    progress: Progress = silent,
) -> Take:
    """As long as the video's range, over its speed. A loop without keys is the part of it whose ends match best."""
    from dataclasses import replace

    video.check()
    seconds = ((video.end or video.start + 2.0) - video.start) / video.speed
    take = generate_constrained(
        model,
        skeleton,
        prompt,
        Constraints(tuple(keys), loop=loop, in_place=in_place),
        seconds=seconds,
        fps=fps,
        seed=seed,
        corrections=corrections,
        style=Style(fingers, arm_spacing, overlap),
        progress=progress,
    )
    return replace(take, video_range=(video.start, video.start + seconds * video.speed))

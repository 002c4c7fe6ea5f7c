"""Says what a clip shows."""

from pathlib import Path

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...core.mesh import Mesh
from ...core.motion import Motion
from ...core.progress import Progress, silent
from ...models.captions.landmarks import put_on_floor
from ...models.features import FPS
from ..source import Source
from .from_motion import caption_motion, caption_pose, is_still
from .from_views import caption_views
from .result import Caption
from .views import draw_views

SHORTEST_ACTION = 0.1  # seconds


def caption(
    source: Source,
    *,
    vision_model: str | Path | None = None,
    mesh: Mesh | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Caption:
    """From the motion itself; or from pictures, by a vision model's name on the hub or its folder.

    `mesh` and `device` are for that model. Without a mesh it is shown a stick figure.
    """
    source.check("the clip", is_any_length=True)
    if mesh is not None:
        mesh.check(source.skeleton)
    progress("Reading the motion", 0.0)
    binding, motion = source.bind()
    if vision_model is None or _is_a_pose(binding.to_body(motion), motion.seconds):
        return caption_bound(binding, motion, progress)
    sheet = draw_views(source, binding, motion, mesh)
    return caption_views(sheet, motion.seconds, vision_model, device, progress)


def caption_bound(binding: Binding, motion: Motion, progress: Progress = silent) -> Caption:
    """From the motion, which is in the binding's terms."""
    given = put_on_floor(binding.body, binding.to_body(motion))
    if _is_a_pose(given, motion.seconds):
        return caption_pose(binding.body, given, motion.seconds)
    return caption_motion(binding.body, _resample(given, motion.seconds), progress=progress)


def _is_a_pose(motion: BodyMotion, seconds: float) -> bool:
    return seconds < SHORTEST_ACTION or is_still(motion)


def _resample(motion: BodyMotion, seconds: float) -> BodyMotion:
    frames = max(2, round(seconds * FPS) + 1)
    return motion if frames == len(motion) else motion.at(np.linspace(0, len(motion) - 1, frames))

"""The call into the library that the server and the command line share."""

from collections.abc import Sequence

import numpy as np

import rigmate
from rigmate.anatomy.corrections import NO_CORRECTIONS, Corrections
from rigmate.core.constraints import Constraints, Step
from rigmate.core.errors import ModelError
from rigmate.core.progress import Progress
from rigmate.core.skeleton import Skeleton

from .schemas.generate import Settings


def generate_take(
    model: "rigmate.Model",
    skeleton: Skeleton,
    settings: Settings,
    progress: Progress,
    corrections: Corrections = NO_CORRECTIONS,
    steps: Sequence[Step] = (),
    constraints: Constraints | None = None,
) -> "rigmate.Take":
    from rigmate.tasks.generate import generate_constrained  # imports torch, which takes seconds
    from rigmate.tasks.pipeline.styling import Style

    constraints = constraints or settings.to_plain_constraints()
    take = generate_constrained(
        model,
        skeleton,
        steps or settings.prompt,
        constraints,
        seconds=settings.seconds,
        fps=settings.fps,
        seed=settings.seed,
        corrections=corrections,
        style=Style(settings.fingers, settings.arm_spacing, settings.overlap),
        progress=progress,
    )
    return check_finite(take, " Try another seed.")


def check_finite(take: "rigmate.Take", advice: str = "") -> "rigmate.Take":
    """JSON has no NaN, and once a reply has begun it is too late to turn it into an error."""
    if not (np.isfinite(take.motion.rotations).all() and np.isfinite(take.motion.positions).all()):
        raise ModelError(f"The model produced a broken motion for this rig.{advice}")
    return take

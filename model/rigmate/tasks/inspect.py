"""How Rigmate understands a rig. It needs no model."""

from ..anatomy.corrections import NO_CORRECTIONS, Corrections
from ..anatomy.report import Understanding, describe
from ..anatomy.understand import understand
from ..core.skeleton import Skeleton


def inspect(skeleton: Skeleton, corrections: Corrections = NO_CORRECTIONS) -> Understanding:
    return describe(understand(skeleton, corrections))

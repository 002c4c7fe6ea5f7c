"""Poses the fingers, which the model does not see."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.fingers import Fingers
from ...core.arrays import Floats
from ...core.motion import Motion


@dataclass(frozen=True, eq=False)
class Acted:
    """What the clip's frames `start` to `stop` show. A gesture shares its frames with the action under it."""

    start: int
    stop: int
    phrase: str
    action: str | None = None  # its name in the model's library, if there is one
    code: Floats | None = None  # the built-in model's, for that action
    side: int = 0  # of the arm that acts; 0 for both or neither


def pose_with_hands(
    binding: Binding, motion: BodyMotion, fps: float, fingers: Fingers, actions: Sequence[Acted], loop: bool
) -> Motion:
    return binding.to_rig(motion, fps, Fingers.RELAXED if fingers == Fingers.AUTO else fingers)

"""How a take is finished, whether it was generated or transferred."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.fingers import Fingers
from ...cleanup.arms import space_arms
from ...cleanup.clearance import clear_arms
from ...cleanup.overlap import add_overlap
from ...cleanup.shoulder_slides import ShoulderSlides
from ...core import limits
from ...core.arrays import Bools
from ...core.errors import InputError
from ...core.motion import Motion
from .hands import Acted, pose_with_hands


@dataclass(frozen=True)
class Style:
    fingers: str = Fingers.AUTO
    arm_spacing: float = 0.0  # degrees
    overlap: float = 1.0
    clears_arms: bool = True

    def check(self) -> None:
        if self.fingers not in list(Fingers):
            raise InputError(f"fingers must be one of {', '.join(Fingers)}, not {self.fingers!r}.")
        if not limits.MIN_ARM_SPACING <= self.arm_spacing <= limits.MAX_ARM_SPACING:
            span = f"{limits.MIN_ARM_SPACING:g} to {limits.MAX_ARM_SPACING:g}"
            raise InputError(f"arm_spacing must be from {span} degrees, not {self.arm_spacing:g}.")
        if not 0 <= self.overlap <= limits.MAX_OVERLAP:
            raise InputError(f"overlap must be from 0 to {limits.MAX_OVERLAP:g}, not {self.overlap:g}.")


@dataclass(frozen=True, eq=False)
class Styler:
    binding: Binding
    style: Style
    fps: float
    loop: bool
    is_held: Bools  # (F, J) where a joint is keyed or pinned
    actions: Sequence[Acted] = ()
    slides: ShoulderSlides | None = field(default_factory=ShoulderSlides)  # `adjust_body` adds to them; None for none

    def adjust_body(self, motion: BodyMotion) -> BodyMotion:
        """Arm spacing comes last, so that an animator can add to what the flesh asks for, or take it back."""
        if self.style.clears_arms:
            motion = clear_arms(self.binding, motion, self.is_held, self.fps, self.loop, self.slides)
        return space_arms(self.binding.body, motion, self.style.arm_spacing)

    def put_on_rig(self, motion: BodyMotion) -> Motion:
        return self.add_overlap(motion, self.pose_rig(motion))

    def pose_rig(self, motion: BodyMotion) -> Motion:
        motion = self.slides.add_to(self.binding.body, motion) if self.slides else motion
        fingers = Fingers(self.style.fingers)
        return pose_with_hands(self.binding, motion, self.fps, fingers, self.actions, self.loop, self.is_held)

    def add_overlap(self, motion: BodyMotion, on_rig: Motion) -> Motion:
        return add_overlap(self.binding, motion, on_rig, self.style.overlap, self.is_held, self.loop)

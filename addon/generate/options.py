"""What the animator asks for. The enums are named as the panel's properties name them."""

from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from math import degrees
from typing import Any, Self

from ..client.messages.requests import SEEDS, Path, Request, Step
from ..client.messages.skeleton import Skeleton
from ..errors import RigmateError
from ..stored import TRANSFERRED
from .directing import Directing

CLASHES = {"Follow": ("Direction", "Turn"), "Seat": ("In Place", "Direction", "Turn"), "Ground": ("In Place", "Loop")}


class RootMotion(Enum):
    HIPS = "HIPS"
    ROOT = "ROOT"
    OBJECT = "OBJECT"
    IN_PLACE = "IN_PLACE"


class Fingers(Enum):
    AUTO = "AUTO"  # a hand that is posed keeps its pose, and a flat one follows the action
    KEEP = "KEEP"
    RELAXED = "RELAXED"
    FIST = "FIST"

    @property
    def on_the_wire(self) -> str:
        return "rest" if self is Fingers.KEEP else self.value.lower()


def later_seed(seed: int, steps: int) -> int:
    if seed < 0:
        raise RigmateError(f"A seed is from 0 to {SEEDS - 1:,}, and {seed} is not.")
    return (seed + steps) % SEEDS


@dataclass(frozen=True)
class Options:
    prompt: str
    seconds: float
    seed: int
    root_motion: RootMotion = RootMotion.HIPS
    fingers: Fingers = Fingers.AUTO
    arm_spacing: float = 0.0  # radians
    loop: bool = False
    sequence: tuple[Step, ...] = ()  # in place of the prompt and the seconds
    path: Path | None = None  # in the world, with Y up
    guide: str = ""  # the name of the object that the path came from
    tolerance: float | None = None  # of key reduction, as a distance in the world
    model: str = ""  # empty for the server's own
    label: str = ""  # goes before the prompt in a new action's name
    origin: str = ""  # the name of the action that is transferred
    overlap: float = 1.0
    directing: Directing = field(default_factory=Directing)

    @property
    def steps(self) -> list[Step]:
        """A plain prompt is the only one, and its length then means nothing."""
        return [Step(step.prompt.strip(), step.seconds) for step in self.sequence or [Step(self.prompt, 1.0)]]

    @property
    def settings(self) -> dict[str, Any]:
        """What a take remembers beside its prompt, length, seed and model. Named as in the panel."""
        settings: dict[str, Any] = {"root_motion": self.root_motion.value, "fingers": self.fingers.value}
        settings |= {"arm_spacing": self.arm_spacing, "loop": self.loop, "overlap": self.overlap}
        if self.tolerance is not None:
            settings["tolerance"] = self.tolerance
        if self.sequence:
            settings["steps"] = list(map(asdict, self.sequence))
        if self.origin:
            settings[TRANSFERRED] = self.origin
        if self.path:
            settings |= {"follow": self.guide, "own_pace": self.path.own_pace}
        return settings | self.directing.settings

    def with_steps(self, steps: list[Step]) -> Self:
        return replace(self, sequence=tuple(steps)) if len(steps) > 1 else replace(self, prompt=steps[0].prompt)

    def require_prompt(self) -> None:
        if not all(step.prompt.strip() for step in self.sequence):
            raise RigmateError("Every step of the sequence needs a prompt.")
        if not (self.sequence or self.prompt.strip()):
            raise RigmateError('Type a prompt first, such as "walks forward".')

    def request(self, skeleton: Skeleton, fps: float) -> Request:
        in_place = self.root_motion is RootMotion.IN_PLACE
        if self.path and (self.loop or in_place):
            raise RigmateError(f"A clip that follows an object cannot {'loop' if self.loop else 'stay in place'}.")
        self._refuse_clashes()
        # Blender's floats are single precision: 2.1 arrives as 2.0999999.
        sequence = [Step(step.prompt.strip(), round(step.seconds, 5)) for step in self.sequence]
        return Request(
            skeleton=skeleton,
            prompt=", then ".join(step.prompt for step in sequence) or self.prompt.strip(),
            seconds=round(sum(step.seconds for step in sequence) or self.seconds, 5),
            fps=fps,
            seed=self.seed,
            in_place=in_place,
            fingers=self.fingers.on_the_wire,
            arm_spacing=round(degrees(self.arm_spacing), 3),
            loop=self.loop,
            sequence=sequence,
            path=self.path,
            model=self.model,
            overlap=round(self.overlap, 5),
        )

    def _refuse_clashes(self) -> None:
        """As the server does, but in the panel's words, and before the scene is read."""
        given = {
            "Follow": self.path is not None,
            "Loop": self.loop,
            "In Place": self.root_motion is RootMotion.IN_PLACE,
            "Ground": self.directing.has_ground,
        } | dict.fromkeys(self.directing.steering, True)
        for name, others in CLASHES.items():
            if given.get(name) and (other := next(filter(given.get, others), None)):
                raise RigmateError(f"{name} cannot be combined with {other}. Switch one of them off.")

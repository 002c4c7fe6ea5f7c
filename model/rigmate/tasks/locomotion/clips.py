"""What a locomotion set is asked for with, and what it holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...anatomy.binding import Binding
from ...anatomy.corrections import Corrections
from ...anatomy.report import Understanding
from ...anatomy.understand import understand
from ...core import limits
from ...core.errors import InputError
from ...core.motion import GroundPath, Motion
from ...core.parsing import check_seed, check_text
from ...core.skeleton import Skeleton
from ...formats.named_clips import NamedClip
from ...formats.rig_file import RigFile

FORMAT_VERSION = 1  # of `LocomotionClip.describe`
MIN_FPS, MAX_FPS = 20.0, 120.0  # at fewer, a running foot is down for less than two frames
MAX_STYLE_CHARACTERS = 200
DIRECTIONS = {
    0: "Forward",
    45: "Forward Left",
    90: "Left",
    135: "Backward Left",
    180: "Backward",
    -135: "Backward Right",
    -90: "Right",
    -45: "Forward Right",
}
TURNS = (90, -90, 180, -180)


@dataclass(frozen=True)
class SetOptions:
    style: str = ""
    directions: int = 4
    walk_speed: float | None = None
    run_speed: float | None = None
    fps: float = 30.0
    in_place: bool = False
    root_bone: bool = False

    def check(self, seed: int | None) -> None:
        check_text(self.style, "style", MAX_STYLE_CHARACTERS)
        if self.directions not in (4, 8):
            raise InputError(f"A locomotion set has 4 or 8 directions, not {self.directions}.")
        for gait, speed in (("walk", self.walk_speed), ("run", self.run_speed)):
            if speed is not None and not 0 < speed <= limits.MAX_COORDINATE:
                raise InputError(f"The {gait}'s speed must be more than 0, and of a usable size, not {speed:g}.")
        if self.walk_speed and self.run_speed and self.run_speed <= self.walk_speed:
            raise InputError("The run's speed must be more than the walk's.")
        if not MIN_FPS <= self.fps <= MAX_FPS:
            raise InputError(f"A locomotion set has {MIN_FPS:g} to {MAX_FPS:g} frames a second, not {self.fps:g}.")
        if seed is not None:
            check_seed(seed)

    @property
    def bearings(self) -> list[int]:
        return [each for each in DIRECTIONS if each % (360 // self.directions) == 0]


@dataclass(frozen=True)
class Footfall:
    frame: int
    foot: str  # such as "Left Foot" or "Right Hind Foot"
    joint: int  # the last of that leg


@dataclass(frozen=True, eq=False)
class LocomotionClip:
    name: str
    kind: str  # idle, walk, run, gallop, start, stop, turn or jump
    motion: Motion
    path: GroundPath  # what a root bone would carry
    loop: bool  # its last frame is its first, a stride further on
    speed: float  # a second, even if it is in place; of a start or a stop, that of the walk
    direction: float  # degrees against the facing, left positive
    turn: float
    footfalls: tuple[Footfall, ...]

    def describe(self) -> dict[str, Any]:
        """What an exported file says about it. Times are in seconds."""
        numbers = {name: getattr(self, name) for name in ("kind", "loop", "speed", "direction", "turn")}
        footfalls = [{"foot": each.foot, "time": round(each.frame / self.motion.fps, 6)} for each in self.footfalls]
        return {"format_version": FORMAT_VERSION, **numbers, "footfalls": footfalls}


@dataclass(frozen=True, eq=False)
class LocomotionSet:
    clips: tuple[LocomotionClip, ...]
    seed: int
    model: str
    warnings: tuple[str, ...]
    understanding: Understanding
    examples: tuple[str, ...]  # the stored clips that the network was given
    needs_root: bool  # a root bone was asked for, and the rig has none

    def __getitem__(self, name: str) -> LocomotionClip:
        return {clip.name: clip for clip in self.clips}[name]

    def to_named_clips(self) -> list[NamedClip]:
        return [NamedClip(clip.name, clip.motion, clip.path, clip.describe()) for clip in self.clips]

    def save(self, rig: RigFile, path: str | Path, *, overwrite: bool = False) -> None:
        """Writes a copy of the rig's file that has all the clips, and a new root bone if one is needed."""
        rig.save_clips(path, self.to_named_clips(), adds_root=self.needs_root, overwrite=overwrite)


def check_legged(skeleton: Skeleton, corrections: Corrections) -> Binding:
    """Refuses a rig that cannot walk."""
    binding = understand(skeleton, corrections)
    if binding.is_fixed:
        raise InputError("This rig is fixed to its base, so it has no locomotion. If it can walk, mark it as free.")
    if len(binding.body.legs) < 2:
        raise InputError("A locomotion set needs legs, and none were found on this rig. If it has some, declare them.")
    if not binding.can_travel:
        raise InputError("No bone of this rig is free to carry its body over the floor. Disconnect its hips.")
    return binding

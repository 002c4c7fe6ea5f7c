"""What a clip can be asked to do, beyond following a prompt. All of it is in the skeleton's space."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from . import limits
from .arrays import Floats, length
from .directing import Ground, LookAt, Pin, Seat, Travel, check_targets
from .errors import InputError
from .motion import Motion
from .parsing import is_index, parse_numbers

_CLASHES = {
    "path": ("A path", ("in_place", "loop", "variation", "direction", "turn")),
    "seat": ("A seat", ("in_place", "variation", "direction", "turn")),
    "ground": ("Ground", ("in_place", "loop")),
    "speed": ("A speed", ("variation",)),
    "direction": ("A direction", ("variation",)),
    "turn": ("A turn", ("variation",)),
}


@dataclass(frozen=True)
class Step:
    """One prompt of a sequence."""

    prompt: str
    seconds: float


class Key:
    """A pose to pass through, as in a `Motion`: for every joint, or for those listed in `joints`."""

    def __init__(
        self, frame: int, rotations: ArrayLike, positions: ArrayLike, joints: Sequence[int] | None = None
    ) -> None:
        self.frame = frame
        self.rotations = parse_numbers(rotations, f"The rotations of the key at frame {frame}")
        self.positions = parse_numbers(positions, f"The positions of the key at frame {frame}")
        self.joints = None if joints is None else tuple(joints)

    def check(self, joints: int, frames: int) -> None:
        name = f"key at frame {self.frame}"
        if not is_index(self.frame, frames):
            raise InputError(f"The {name} is not on one of the clip's frames, which are 0 to {frames - 1}.")
        if self.joints is not None:
            if not all(is_index(joint, joints) for joint in self.joints):
                raise InputError(f"The {name} lists a joint that the skeleton does not have.")
            if len(set(self.joints)) < len(self.joints) or not self.joints:
                raise InputError(f"The {name} must list at least one joint, and none twice.")
        _check_poses(self.rotations, self.positions, (len(self.joints or range(joints)),), f"the {name}")


class Path:
    """A line to follow, or one point to go to. At its `own_pace`, the clip is as long as that takes."""

    def __init__(self, points: ArrayLike, own_pace: bool = False) -> None:
        self.points, self.own_pace = parse_numbers(points, "The path's points"), own_pace
        if self.points.shape[1:] != (3,) or not 0 < len(self.points) <= limits.MAX_PATH_POINTS:
            raise InputError(f"The path must have 1 to {limits.MAX_PATH_POINTS:,} points, each [x, y, z].")


@dataclass(frozen=True)
class Variation:
    """A motion to make another take of. At strength 0 it hardly changes; at 1 only its path is kept."""

    motion: Motion
    strength: float = 0.5


@dataclass(frozen=True)
class Constraints:
    keys: Sequence[Key] = ()
    path: Path | None = None
    variation: Variation | None = None
    loop: bool = False
    in_place: bool = False
    travel: Travel = Travel()  # noqa: RUF009
    pins: Sequence[Pin] = ()
    look_at: Sequence[LookAt] = ()
    ground: Ground | None = None
    seat: Seat | None = None

    def check(self, joints: int, frames: int) -> None:
        check_size(joints, frames)
        seen: set[int] = set()
        for key in self.keys:
            key.check(joints, frames)
            if key.frame in seen:
                raise InputError(f"There are two keys at frame {key.frame}. Join them into one.")
            seen.add(key.frame)
        if self.variation:
            if not 0 <= self.variation.strength <= 1:
                raise InputError(f"The variation's strength must be from 0 to 1, not {self.variation.strength:g}.")
            check_motion(self.variation.motion, joints, frames, "the variation")
        if self.loop and frames < limits.MIN_LOOP_FRAMES:
            raise InputError(f"A loop needs at least {limits.MIN_LOOP_FRAMES} frames; this clip has {frames}.")
        self.travel.check()
        is_open_ended = self.path and self.path.own_pace
        check_targets(self.pins, self.look_at, joints, limits.MAX_FRAMES if is_open_ended else frames)
        self._check_clashes(has_later_keys=seen != set(range(len(seen))) or len(seen) == frames)

    def until(self, frames: int) -> "Constraints":
        """For a path at its own pace, once the clip's length is known."""
        pins = [each.until(frames) for each in self.pins if each.frames[0] < frames]
        return replace(
            self, pins=pins, look_at=[each.until(frames) for each in self.look_at if each.frames[0] < frames]
        )

    def _check_clashes(self, has_later_keys: bool) -> None:
        """Two things may not both say where the body goes."""
        given = {name for name, value in vars(self).items() if value}
        given |= {name for name, value in vars(self.travel).items() if value is not None}
        for name, (subject, others) in _CLASHES.items():
            if name in given and (clash := next((each for each in others if each in given), None)):
                raise InputError(f"{subject} cannot be combined with {clash}.")
            if name in given and name != "ground" and has_later_keys:
                raise InputError(
                    f"With {subject.lower()}, keys can only open the clip: on frame 0, and those right after it."
                )


def check_size(joints: int, frames: int) -> None:
    if joints * frames > limits.MAX_POSES:
        raise InputError(
            f"A rig of {joints:,} joints can have at most {limits.MAX_POSES // joints:,} frames in a clip, "
            f"not {frames:,}. Shorten it, or lower the frame rate."
        )


def check_motion(motion: Motion, joints: int, frames: int, name: str) -> None:
    rotations, positions = (
        parse_numbers(each, f"The poses of {name}") for each in (motion.rotations, motion.positions)
    )
    _check_poses(rotations, positions, (frames, joints), name)


def _check_poses(rotations: Floats, positions: Floats, counts: tuple[int, ...], name: str) -> None:
    for field, values, size in (("rotations", rotations, 4), ("positions", positions, 3)):
        if values.shape != (*counts, size):
            wanted, given = (" x ".join(map(str, shape)) for shape in ((*counts, size), values.shape))
            raise InputError(f"The {field} of {name} must be {wanted} numbers, not {given or 1}.")
    if (np.abs(length(rotations) - 1) > 0.1).any():
        raise InputError(f"The rotations of {name} must be quaternions [x, y, z, w] of length 1.")

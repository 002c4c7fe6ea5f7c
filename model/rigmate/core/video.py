"""What is asked of a video, and its subject once that has been cut out."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Floats
from .errors import InputError
from .limits import MAX_VIDEO_SPEED

CUTOUT_SIZE = 224  # pixels
CUTOUT_PADDING = 0.1  # a cutout is so much larger than its subject's longer side


@dataclass(frozen=True)
class Video:
    """A range of a video file, in its own seconds.

    subject  a point on it in the range's first frame, as shown: from 0 to 1, rightwards and downwards
    speed    how many times faster than the file the take is; 4 undoes a slow motion of a quarter
    name     what messages call it, if not by its file's name
    """

    path: str | Path
    start: float = 0.0
    end: float | None = None
    subject: tuple[float, float] | None = None
    speed: float = 1.0
    name: str = ""

    @property
    def title(self) -> str:
        return self.name or Path(self.path).name

    def check(self) -> None:
        if not 0 <= self.start < (math.inf if self.end is None else self.end) or self.end == math.inf:
            raise InputError("A video's range must start at 0 s or later, and end after its start.")
        if self.subject is not None and not (len(self.subject) == 2 and all(0 <= at <= 1 for at in self.subject)):
            raise InputError("The subject's place must be two numbers from 0 to 1: from the left, and from the top.")
        if not 1 / MAX_VIDEO_SPEED <= self.speed <= MAX_VIDEO_SPEED:
            raise InputError(f"A video's speed must be from {1 / MAX_VIDEO_SPEED:g} to {MAX_VIDEO_SPEED:g}.")


@dataclass(frozen=True, eq=False)
class Cutouts:
    """The subject in N frames of a range. Frames that only repeat the one before are left out.

    seconds   the range's length: from its first frame to its last
    times     (N,) seconds from the range's start
    numbers   (N,) the frames' numbers in the file, from 1, for messages
    pictures  (N, CUTOUT_SIZE, CUTOUT_SIZE, 3) a square about the subject, with its background
    masks     (N, CUTOUT_SIZE, CUTOUT_SIZE) its pixels; none where it is not seen
    squares   (N, 3) each square's middle, rightwards and downwards, and its side: in heights of the frame
    shifts    (N, 2) how far the background has moved since the shot began, likewise
    is_cut    (N,) a new shot begins here
    label     what the detector calls it, such as "person" or "horse"; "" if it did not find it
    """

    seconds: float
    times: Floats
    numbers: NDArray[np.int64]
    pictures: NDArray[np.uint8]
    masks: Bools
    squares: Floats
    shifts: Floats
    is_cut: Bools
    label: str = ""
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def is_shown(self) -> Bools:
        """(N,) the subject is seen."""
        return np.asarray(self.masks.any(axis=(1, 2)))

"""From a video file to its subject, cut out of each frame."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np
import torch

from ..core.errors import InputError
from ..core.progress import Progress, silent
from ..core.video import CUTOUT_PADDING, CUTOUT_SIZE, Cutouts, Video
from ..formats.video import MAX_RATE, ROUNDING_SECONDS, probe_video, read_frames
from .background import measure_shift
from .boxes import box_about, crop, frame_box, middle, size
from .following import Follower
from .outlines import Outline
from .remarks import describe_choice, describe_frames
from .repeats import REPEAT, SLOW, LastPicture
from .shots import ShotFrame, split_shots
from .tracking import SURE_QUALITY

CUTTING = "Cutting out the subject"
LONGEST_SIDE = 1920  # pixels that a frame is read at
SLOW_RATE = 15  # frames a second of a subject that moves little
STILL_RATE = 5  # and of one that holds still
CPU = torch.device("cpu")


def cut_out(video: Video, progress: Progress = silent, device: torch.device = CPU) -> Cutouts:
    info = probe_video(video)
    follower = Follower(video, device, progress)
    # Filled in place: a list and its stack would take twice the memory.
    pictures = np.empty((info.frames, CUTOUT_SIZE, CUTOUT_SIZE, 3), np.uint8)
    masks = np.zeros(pictures.shape[:3], bool)
    rows: list[tuple] = []
    before, square, shift = None, None, np.zeros(2)
    with closing(read_frames(video, LONGEST_SIDE)) as frames:
        for shown, outline in _follow(split_shots(frames), follower, video.speed, info.seconds, progress):
            pixels, frame = shown.frame.pixels, frame_box(shown.frame.pixels)
            covered = np.zeros(shown.small.shape[:2], bool)
            if outline:
                square = box_about(middle(outline.box), size(outline.box).max() * (1 + CUTOUT_PADDING))
                masks[len(rows)] = outline.draw(square, CUTOUT_SIZE, CUTOUT_SIZE)
                covered = outline.draw(frame, *covered.shape[::-1])
            elif square is None:
                square = box_about(middle(frame), size(frame).max())
            pictures[len(rows)] = crop(pixels, square, CUTOUT_SIZE)
            if before is None or shown.is_cut:
                shift = np.zeros(2)
            else:
                shift = shift + measure_shift(before[0], shown.small, before[1] | covered) / len(covered)
            before = shown.small, covered
            place = np.append(middle(square), size(square)[0]) / len(pixels)
            flags = (
                not outline,
                bool(outline and outline.touches(frame).any()),
                bool(outline and follower.quality < SURE_QUALITY),
            )
            rows.append((shown.frame.time, shown.frame.number, place, shift, shown.is_cut, flags))
    if follower.place is None:
        raise InputError(
            f"No person, animal or other moving subject was found in {video.title}. If there is one, click it."
        )
    times, numbers, squares, shifts, is_cut, faults = map(np.array, zip(*rows, strict=True))
    choice = [] if video.subject else describe_choice(follower.label, follower.place, follower.rivals)
    warnings = (*info.warnings, *choice, *describe_frames(numbers, is_cut, *faults.T))
    count = len(rows)
    return Cutouts(
        info.seconds, times, numbers, pictures[:count], masks[:count], squares, shifts, is_cut, follower.label, warnings
    )


def _follow(
    frames: Iterator[ShotFrame], follower: Follower, speed: float, seconds: float, progress: Progress
) -> Iterator[tuple[ShotFrame, Outline | None]]:
    """Leaves out the frames that show little that is new."""
    last, outline = None, None
    kept = previous = 0.0
    for shown in frames:
        time, pixels = shown.frame.time, shown.frame.pixels
        progress(CUTTING, time / seconds)
        # What the gap would be if this frame were left out, in the file and in the take.
        gap, previous = 2 * time - previous - kept - 2 * ROUNDING_SECONDS, time
        change = last.measure_change(pixels) if last and not shown.is_cut else None
        if change is not None and gap <= 1 / STILL_RATE:
            is_slow = change < SLOW and gap / max(speed, 1) <= 1 / SLOW_RATE
            if change < REPEAT or (shown.ahead and (is_slow or gap / speed <= 1 / MAX_RATE)):
                continue
        if change is None or change >= REPEAT:
            outline = follower.find(shown)
            last = LastPicture(pixels, outline) if outline else None
        kept = time
        yield shown, outline

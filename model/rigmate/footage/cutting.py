"""From a video file to its subject, cut out of each frame."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch

from ..core.errors import InputError
from ..core.progress import Progress, silent
from ..core.video import CUTOUT_PADDING, CUTOUT_SIZE, Cutouts, Video
from ..formats.video import MAX_RATE, ROUNDING_SECONDS, probe_video, read_frames
from .background import measure_shift
from .boxes import box_about, crop, frame_box, middle, size
from .following import Follower, Seen
from .remarks import describe_choice, describe_frames
from .repeats import LastPicture, measure_step
from .shots import ShotFrame, split_shots
from .tracking import SURE_QUALITY

CUTTING = "Cutting out the subject"
LONGEST_SIDE = 1920  # pixels that a frame is read at
SLOW_RATE = 15  # frames a second of a subject that is not quick; TADiT has no finer detail
STILL_RATE = 5  # and of one that holds still
LONGEST_STEP = 0.25  # of the subject's longer side: how far it may move over a frame that is left out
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
        for shown, seen in _follow(split_shots(frames), follower, video.speed, info.seconds, progress):
            pixels, frame = shown.frame.pixels, frame_box(shown.frame.pixels)
            covered, is_cut_off, is_unsure = np.zeros(shown.small.shape[:2], bool), False, False
            if seen:
                square = box_about(middle(seen.outline.box), size(seen.outline.box).max() * (1 + CUTOUT_PADDING))
                masks[len(rows)] = seen.outline.draw(square, CUTOUT_SIZE, CUTOUT_SIZE)
                covered = seen.outline.draw(frame, covered.shape[1], covered.shape[0])
                is_cut_off, is_unsure = bool(seen.outline.touches(frame).any()), seen.quality < SURE_QUALITY
            elif square is None:
                square = box_about(middle(frame), size(frame).max())
            pictures[len(rows)] = crop(pixels, square, CUTOUT_SIZE)
            if before is None or shown.is_cut:
                shift = np.zeros(2)
            else:
                shift = shift + measure_shift(before[0], shown.small, before[1] | covered) / len(covered)
            before = shown.small, covered
            place = np.append(middle(square), size(square)[0]) / len(pixels)
            rows.append((shown.frame.time, shown.frame.number, place, shift, shown.is_cut, is_cut_off, is_unsure))
    if (choice := follower.choice) is None:
        raise InputError(
            f"No person, animal or other moving subject was found in {video.title}. If there is one, click it."
        )
    times, numbers, squares, shifts, is_cut, cut_off, unsure = map(np.array, zip(*rows, strict=True))
    pictures, masks = pictures[: len(rows)], masks[: len(rows)]
    masks[times < choice.time] = False  # of a thing that was followed until the subject came in
    cutouts = Cutouts(info.seconds, times, numbers, pictures, masks, squares, shifts, is_cut, choice.label)
    chosen = [] if video.subject else describe_choice(choice.label, choice.place, choice.rivals)
    return replace(cutouts, warnings=(*info.warnings, *chosen, *describe_frames(cutouts, cut_off, unsure)))


def _follow(
    frames: Iterator[ShotFrame], follower: Follower, speed: float, seconds: float, progress: Progress
) -> Iterator[tuple[ShotFrame, Seen | None]]:
    """Leaves out the frames that show little that is new."""
    last: LastPicture | None = None
    seen: Seen | None = None
    kept = previous = segmented = 0.0
    pace = math.inf  # of the outline, in the subject's longer sides a second
    for shown in frames:
        time, pixels = shown.frame.time, shown.frame.pixels
        progress(CUTTING, time / seconds)
        gap, previous = 2 * time - previous - kept - 2 * ROUNDING_SECONDS, time  # if this frame were left out
        is_followed = last is not None and not shown.is_cut
        is_slow = gap <= speed / SLOW_RATE and pace * gap < LONGEST_STEP
        if is_followed and shown.ahead and (is_slow or gap <= speed / MAX_RATE):
            continue
        if last and is_followed and last.is_repeated(pixels):
            if gap <= 1 / STILL_RATE:
                continue
        else:
            before, seen = seen, follower.find(shown)
            pace = measure_step(before.outline, seen.outline) / (time - segmented) if before and seen else math.inf
            last, segmented = LastPicture(pixels, seen.outline) if seen else None, time
            if seen and seen.has_jumped:
                shown = replace(shown, is_cut=True)
        kept = time
        yield shown, seen

"""Reads a range of a video file, a frame at a time, upright and with its true times."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import FileError, InputError
from ..core.limits import MAX_SECONDS, MAX_VIDEO_BYTES, MAX_VIDEO_PIXELS, MAX_VIDEO_SECONDS
from ..core.video import Video

MAX_RATE = 30  # frames that are taken from each second: of the file or, if that is slower, of the take
SHORTEST_TAKE = 0.1  # seconds
NEARLY_A_FRAME = 0.1  # by which a take may outlast its range, since a file's times are rounded
# Only containers that hold their own frames. Playlists, lists of files and picture sequences would open other files.
CONTAINERS = "mov,matroska,avi,gif,mpeg,mpegts,ogg,flv,asf,mxf"
NO_VIDEO = (
    "it is damaged, or is no MP4, MOV, WebM, MKV, AVI, MPEG or GIF video. A still picture or playlist will not do"
)
DECODER_OPTIONS = {"max_pixels": str(4 * MAX_VIDEO_PIXELS)}  # bounds memory, yet lets 8K be refused by its size
ROUNDING_SECONDS = 0.002  # many files count in milliseconds
END_TOLERANCE_SECONDS = 0.5  # players and headers disagree a little about a file's length
MAX_PACKETS = 2_000_000


@dataclass(frozen=True)
class VideoInfo:
    """A range of a video.

    width, height  in pixels, as shown
    fps            the file's mean rate in the range
    seconds        from the range's start to its last frame
    frames         how many `read_frames` gives
    file_seconds   the whole file's length
    """

    width: int
    height: int
    fps: float
    seconds: float
    frames: int
    file_seconds: float
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Frame:
    time: float  # seconds from the range's start
    number: int  # in the file, from 1
    pixels: NDArray[np.uint8]  # (height, width, 3) RGB


@dataclass(frozen=True, eq=False)
class _Timeline:
    """A file's frames, from its packets: headers often lack the length and the rate, or have them wrong."""

    stamps: NDArray[np.int64]  # in the order shown
    keys: NDArray[np.int64]  # the stamps at which decoding can begin
    times: Floats  # seconds from the first frame
    seconds: float
    is_cut_short: bool


def probe_video(video: Video) -> VideoInfo:
    """Refuses what `read_frames` would, but for damage further on. It decodes one frame."""
    video.check()
    timeline = _read_timeline(video)
    first, last = _find_range(video, timeline)
    taken = _choose_frames(video, timeline, first, last)
    with _open(video) as (container, stream):
        picture = next(container.decode(stream), None)
        if picture is None:
            raise FileError("none of its frames can be decoded")
        width, height = _measure(picture, stream)
        if _read_orientation(picture)[0]:
            width, height = height, width
    warnings = []
    if timeline.is_cut_short and last == len(timeline.times) - 1:
        warnings.append(f"{video.title} is cut short: it has nothing after frame {last + 1}.")
    fps = (last - first) / float(timeline.times[last] - timeline.times[first])
    seconds = float(timeline.times[taken[-1]] - video.start)
    return VideoInfo(width, height, fps, seconds, len(taken), timeline.seconds, tuple(warnings))


def measure_take(video: Video, fps: float) -> float:
    """The seconds of a take from it, in whole frames. It refuses a video that cannot be used, without decoding it."""
    exact = probe_video(video).seconds / video.speed
    seconds = max(1, int(exact * fps + NEARLY_A_FRAME)) / fps
    if not SHORTEST_TAKE <= exact <= MAX_SECONDS:
        raise InputError(
            f"At a speed of {video.speed:g}, this range of {video.title} gives a take of {exact:.2f} s. "
            f"It must be from {SHORTEST_TAKE:g} to {MAX_SECONDS:g} s."
        )
    return min(seconds, MAX_SECONDS)


def read_frames(video: Video, longest_side: int) -> Generator[Frame, None, None]:
    """At most `MAX_RATE` frames of each second, beginning with the one on show at the start. None is enlarged."""
    video.check()
    timeline = _read_timeline(video)
    taken = _choose_frames(video, timeline, *_find_range(video, timeline))
    wanted, scaler, size = set(taken.tolist()), VideoReformatter(), None
    with _open(video) as (container, stream):
        for index, picture in _decode(container, stream, timeline, int(taken[0]), int(taken[-1])):
            if index not in wanted:
                continue
            shown = _measure(picture, stream)
            if size is None:  # a stream may change its size on the way
                size = [max(1, round(side * min(1, longest_side / max(shown)))) for side in shown]
            pixels = scaler.reformat(picture, size[0], size[1], "rgb24", interpolation="AREA").to_ndarray()
            is_transposed, rightwards, downwards = _read_orientation(picture)
            pixels = (pixels.swapaxes(0, 1) if is_transposed else pixels)[::downwards, ::rightwards]
            time = max(0.0, float(timeline.times[index] - video.start)) if index > taken[0] else 0.0
            yield Frame(time, index + 1, np.array(pixels, np.uint8, order="C"))


@contextmanager
def _open(video: Video) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """FFmpeg gets an open file without a name and no protocol, so it can read nothing else."""
    path = Path(video.path)
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
    try:
        _check_file(path)
        with (
            path.open("rb") as named,
            os.fdopen(named.fileno(), "rb", closefd=False) as file,
            av.open(file, "r", options=DECODER_OPTIONS, container_options=options, metadata_errors="ignore") as opened,
        ):
            yield opened, _find_stream(opened)
    except FileError as error:
        raise FileError(f"Cannot read {video.title}: {error}.") from error
    except av.FFmpegError as error:
        raise FileError(f"Cannot read {video.title}: {NO_VIDEO}.") from error
    except OSError as error:
        raise FileError(f"Cannot read {video.title}: {error.strerror or error}.") from error


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise FileError("it is no ordinary file" if path.exists() else "there is no such file")
    if not (size := path.stat().st_size):
        raise FileError("it is empty")
    if size > MAX_VIDEO_BYTES:
        raise FileError(f"it is larger than {MAX_VIDEO_BYTES // 2**20} MB. Export the part that you need")


def _find_stream(container: InputContainer) -> av.VideoStream:
    cover = av.stream.Disposition.attached_pic
    stream = next((stream for stream in container.streams.video if not stream.disposition & cover), None)
    if stream is None:
        raise FileError("it has no video stream")
    if stream.codec_context is None:
        raise FileError("its codec is not supported. Export it as H.264")
    _check_pixels(stream.codec_context.width, stream.codec_context.height)
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_VIDEO_PIXELS:
        raise FileError(f"its frames of {width} by {height} have more than {MAX_VIDEO_PIXELS:,} pixels. Scale it to 4K")


def _read_timeline(video: Video) -> _Timeline:
    stamps, keys, video_end, end, ends_broken = [], [], 0, 0.0, False
    with _open(video) as (container, stream):
        for count, packet in enumerate(container.demux()):
            if count > MAX_PACKETS:
                raise FileError("it has too many frames. Export the part that you need")
            if (stamp := _stamp(packet)) is None:
                continue
            if ends_broken := packet.is_corrupt:
                continue
            end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index != stream.index:
                continue
            if packet.is_keyframe:
                keys.append(stamp)
            if not packet.is_discard:  # as are those before the start of a clip that was trimmed on a phone
                stamps.append(stamp)
                video_end = max(video_end, stamp + (packet.duration or 0))
        shown = np.unique(np.array(stamps, np.int64))
        is_cut_short = ends_broken or (container.duration or 0) / av.time_base > end + END_TOLERANCE_SECONDS
        if not len(shown) or not stream.time_base or (is_cut_short and len(shown) == 1):
            raise FileError("it is damaged, or has no frames")
        if len(shown) == 1:
            raise FileError("it is a still picture")
        tick = float(stream.time_base)
    times = (shown - float(shown[0])) * tick
    return _Timeline(shown, np.array(keys, np.int64), times, (video_end - int(shown[0])) * tick, is_cut_short)


def _stamp(packet: av.Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def _find_range(video: Video, timeline: _Timeline) -> tuple[int, int]:
    """Its first frame and its last."""
    end = timeline.seconds if video.end is None else video.end
    if video.start >= timeline.seconds or end > timeline.seconds + END_TOLERANCE_SECONDS:
        fault = "is cut short, and ends" if timeline.is_cut_short else "ends"
        raise InputError(f"{video.title} {fault} at {timeline.seconds:.2f} s. Choose a range within it.")
    first, last = np.searchsorted(timeline.times, np.array([video.start, end]) + ROUNDING_SECONDS) - 1
    if timeline.times[last] - video.start > MAX_VIDEO_SECONDS + ROUNDING_SECONDS:
        raise InputError(
            f"The range of {video.title} is {end - video.start:.1f} s long. "
            f"Choose a start and an end that are at most {MAX_VIDEO_SECONDS:g} s apart."
        )
    if len(_choose_frames(video, timeline, first, last)) < 2:
        raise InputError(f"The range of {video.title} is too short to show any motion. Choose a longer one.")
    return int(first), int(last)


def _choose_frames(video: Video, timeline: _Timeline, first: int, last: int) -> NDArray[np.int64]:
    # The quarter keeps every frame of a file at just this rate whose times are a little uneven.
    slots = np.floor((timeline.times[first : last + 1] - timeline.times[first]) * MAX_RATE / min(video.speed, 1) + 0.25)
    return first + np.unique(slots, return_index=True)[1]


def _decode(
    container: InputContainer, stream: av.VideoStream, timeline: _Timeline, first: int, last: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Frames by index, from the key frame before `first`. Packets are skipped, since seeking is often inexact."""
    keys = timeline.keys[timeline.keys <= timeline.stamps[first]]
    key = int(keys.max()) if len(keys) else None
    has_times = container.format.name != "avi"  # which stamps its frames in the order stored, not the order shown
    index = -1 if key is None else int(np.searchsorted(timeline.stamps, key)) - 1
    for packet in container.demux(stream):
        if packet.is_corrupt or key not in (None, _stamp(packet)):
            continue
        key = None
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError as error:
            raise _damaged(timeline, index + 1) from error
        for picture in pictures:
            at = index + 1
            if has_times and picture.pts is not None:
                at = int(np.searchsorted(timeline.stamps, picture.pts, "right")) - 1
            if index < at <= last:
                index = at
                yield index, picture
            if at >= last:
                return
    if index <= first or timeline.times[last] - timeline.times[index] > END_TOLERANCE_SECONDS:
        raise _damaged(timeline, index + 1)


def _damaged(timeline: _Timeline, index: int) -> FileError:
    time = timeline.times[min(index, len(timeline.times) - 1)]
    return FileError(f"it is damaged at frame {index + 1} ({time:.2f} s). Choose a range without that part")


def _measure(picture: av.VideoFrame, stream: av.VideoStream) -> tuple[int, int]:
    """The width and height in square pixels, before it is turned."""
    _check_pixels(picture.width, picture.height)
    return max(1, round(picture.width * (stream.sample_aspect_ratio or 1))), picture.height


def _read_orientation(picture: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether rows and columns change places, and then the step rightwards and downwards: -1 mirrors."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # x' = ax + cy, y' = bx + dy
    is_transposed = abs(b) > abs(a)
    rightwards, downwards = (c, b) if is_transposed else (a, d)
    return is_transposed, -1 if rightwards < 0 else 1, -1 if downwards < 0 else 1

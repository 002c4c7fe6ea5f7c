"""Reading videos as cameras, phones and editors write them, and refusing what is none."""

import os
import subprocess
import sys
import wave
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from rigmate.core.errors import FileError, InputError
from rigmate.core.limits import MAX_VIDEO_BYTES
from rigmate.core.video import Video
from rigmate.formats.video import probe_video, read_frames


def counting(count):
    """Each picture shows its index, as the place of a white column."""
    pictures = np.zeros((count, 32, 256, 3), np.uint8)
    for index, picture in enumerate(pictures):
        picture[:, 4 * index : 4 * index + 4] = 255
    return pictures


def shown_index(frame):
    return int(frame.pixels.mean((0, 2)).argmax()) // 4


def read(path, *limits, side=256):
    return list(read_frames(Video(path, *limits), side))


def short_groups(stream):
    stream.codec_context.gop_size = 8


def noise(count):
    return np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("fragments.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", "libx264", {}),
        ("no duration.webm", "libvpx", {"live": "1"}),
        ("a.avi", "mpeg4", {}),
        ("reordered.avi", "libx264", {}),
        ("a.ts", "libx264", {}),
        ("a.gif", "gif", {}),
    ],
)
def test_a_range_has_the_right_frames_at_the_right_times(write_video, name, codec, options):
    path = write_video(name, counting(40), codec=codec, prepare=short_groups, **options)
    info = probe_video(Video(path))
    assert (info.width, info.height, info.frames, info.warnings) == (256, 32, 40, ())
    assert (info.fps, info.seconds) == pytest.approx((10, 3.9))
    assert [shown_index(frame) for frame in read(path)] == list(range(40))

    frames = read(path, 2.1, 3.0)
    assert [shown_index(frame) for frame in frames] == [frame.number - 1 for frame in frames] == list(range(21, 31))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 10)


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 9000), st.lists(st.integers(35, 400), min_size=3, max_size=20), st.data())
def test_uneven_frames_keep_their_times_whenever_the_file_starts(write_video, origin, steps, data):
    stamps = np.cumsum([0, *steps])
    path = write_video("uneven.mkv", counting(len(stamps)), stamps=(origin + stamps).tolist(), prepare=short_groups)
    first = data.draw(st.integers(0, len(steps) - 1))
    start = (stamps[first] + 10) / 1000
    frames = read(path, start)
    assert [shown_index(frame) for frame in frames] == list(range(first, len(stamps)))
    assert [frame.time for frame in frames] == pytest.approx(np.maximum(stamps[first:] / 1000 - start, 0))
    assert probe_video(Video(path, start)).seconds == pytest.approx(frames[-1].time)


@pytest.mark.parametrize(("fps", "count"), [(Fraction(30000, 1001), 60), (30, 60), (60, 30), (240, 8)])
def test_at_most_thirty_frames_a_second_are_taken(write_video, fps, count):
    path = write_video("quick.mkv", counting(60), fps)
    frames = read(path)
    assert len(frames) == probe_video(Video(path)).frames == count
    assert all(shown_index(frame) == frame.number - 1 for frame in frames)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_video_is_upright(write_video, turns, mirror):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    path = write_video(
        "phone.mp4", [stored] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, mirror)
    )
    shown = np.rot90(stored, turns)[:, :: -1 if mirror else 1]
    info = probe_video(Video(path))
    assert (info.height, info.width) == shown.shape[:2]
    assert np.abs(read(path)[0].pixels.astype(int) - shown).mean() < 3


def test_wide_pixels_are_made_square_and_frames_scaled_down(write_video):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video("anamorphic.mp4", noise(2), prepare=widen)
    assert probe_video(Video(path)).width == 128
    assert [read(path, side=side)[0].pixels.shape for side in (64, 999)] == [(24, 64, 3), (48, 128, 3)]


@pytest.mark.parametrize("name", ["%03d.png", "-i é 'a' $b.m3u8", "no suffix"])
def test_a_name_is_only_a_name(write_video, name):
    path = write_video("a.mp4", counting(3))
    assert len(read(path.rename(path.with_name(name)))) == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile a.ts\n"),
    ],
)
def test_a_list_of_other_files_is_refused(write_video, monkeypatch, name, text):
    real = write_video("a.ts", counting(10))
    monkeypatch.chdir(real.parent)
    real.with_name(name).write_text(text.format(real))
    with pytest.raises(FileError, match="playlist"):
        probe_video(Video(real.with_name(name)))
    with pytest.raises(FileError, match="no such file"):
        probe_video(Video("concat:a.ts|a.ts"))


def test_what_is_no_video_is_refused(write_video, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "junk.mp4").write_bytes(noise(1).tobytes())
    for suffix in ("png", "jpg", "gif"):
        Image.fromarray(noise(1)[0]).save(tmp_path / f"still.{suffix}")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    faults = {"missing.mp4": "no such file", ".": "no ordinary file", "empty.mp4": "empty", "junk.mp4": "damaged"}
    faults |= {f"still.{suffix}": "still picture" for suffix in ("png", "jpg", "gif")} | {"sound.wav": "no MP4"}
    for name, fault in faults.items():
        with pytest.raises(FileError, match=f"Cannot read My clip: .*{fault}"):
            probe_video(Video(tmp_path / name, name="My clip"))


def test_a_file_with_only_sound_is_refused(tmp_path):
    with av.open(str(tmp_path / "sound.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000)
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    with pytest.raises(FileError, match="no video stream"):
        probe_video(Video(tmp_path / "sound.mp4"))


def test_what_is_over_a_limit_is_refused(write_video):
    path = write_video("long.mp4", counting(64), 1)
    with pytest.raises(InputError, match="at most 60 s"):
        probe_video(Video(path))
    assert probe_video(Video(path, 2, 62)).frames == 61
    for limits in [(64,), (10, 66)]:
        with pytest.raises(InputError, match=r"ends at 64\.00 s"):
            probe_video(Video(path, *limits))
    with pytest.raises(InputError, match="too short"):
        probe_video(Video(path, 1, 1.5))

    os.truncate(path, MAX_VIDEO_BYTES + 1)
    with pytest.raises(FileError, match="larger than 1024 MB"):
        probe_video(Video(path))
    path.unlink()
    with pytest.raises(FileError, match="4400 by 2400"):
        probe_video(Video(write_video("large.mp4", [np.zeros((2400, 4400, 3), np.uint8)], codec="mpeg4")))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"movflags": "faststart"}),
        ("b.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", {}),
        ("a.avi", {}),
    ],
)
def test_a_file_that_is_cut_short_says_where(write_video, name, options):
    path = write_video(name, noise(40), codec="mpeg4", **options)
    os.truncate(path, path.stat().st_size // 2)
    last = read(path)[-1].number
    assert 2 < last < 35
    assert probe_video(Video(path)).warnings == (f"{name} is cut short: it has nothing after frame {last}.",)
    with pytest.raises(InputError, match="cut short"):
        probe_video(Video(path, 0, 3.9))


def test_damage_on_the_way_names_the_frame(write_video):
    path = write_video("a.mp4", noise(40), prepare=short_groups)
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) * 3 // 4] = bytes(len(content) * 3 // 4 - len(content) // 2)
    path.write_bytes(content)
    with pytest.raises(FileError, match=r"damaged at frame \d\d"):
        read(path)
    assert len(read(path, 0, 0.5)) == 6


@pytest.fixture(scope="module")
def samples(write_video):
    kinds = {"a.mp4": "libx264", "a.webm": "libvpx", "a.avi": "mpeg4", "a.gif": "gif", "a.ts": "libx264"}
    return [write_video(name, counting(6), codec=codec) for name, codec in kinds.items()]


@settings(max_examples=60, deadline=None)
@given(data=st.data())
def test_any_damage_gives_frames_in_order_or_a_clear_error(samples, data):
    sample = data.draw(st.sampled_from(samples))
    content = bytearray(sample.read_bytes())
    for _ in range(data.draw(st.integers(1, 8))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path = sample.with_name("damaged")
    path.write_bytes(content[: len(content) - data.draw(st.just(0) | st.integers(0, len(content)))])
    with suppress(InputError):
        info, frames = probe_video(Video(path)), read(path)
        assert 0 < len(frames) <= info.frames
        assert (np.diff([frame.time for frame in frames]) > 0).all()


def test_reading_needs_no_torch():
    code = "import sys, rigmate.formats.video; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

import numpy as np
import pytest
from PIL import Image, ImageSequence

from rigmate.core.errors import FileError
from rigmate.core.motion import Motion
from rigmate.core.skeleton import Skeleton
from rigmate.core.video import Video
from rigmate.formats import read_rig
from rigmate.formats.preview import contact_sheet, write_preview
from rigmate.formats.preview_figure import build_figure


def still(skeleton):
    return Motion(30, np.tile([0, 0, 0, 1], (1, len(skeleton), 1)), skeleton.positions[None])


@pytest.mark.parametrize("fps", [30, 120])
def test_a_gif_loops_in_real_time(bvh_file, tmp_path, fps):
    rig = read_rig(bvh_file())
    write_preview(tmp_path / "clip.gif", rig.skeleton, rig.clip("", fps), "a long caption " * 20)
    with Image.open(tmp_path / "clip.gif") as gif:
        assert gif.info["loop"] == 0
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert min(durations) >= 20
    assert sum(durations) == pytest.approx(500, abs=40)


@pytest.mark.parametrize(("start", "speed"), [(0, 1), (0.5, 2)])
def test_footage_keeps_time_with_the_motion(bvh_file, counting_video, tmp_path, start, speed):
    rig, video = read_rig(bvh_file()), Video(counting_video(frames=40, fps=20), start, speed=speed)
    motion = rig.clip("", 10)
    write_preview(tmp_path / "clip.gif", rig.skeleton, motion, video=video)
    with Image.open(tmp_path / "clip.gif") as gif:
        greys = [frame.convert("L").getpixel((240, 200)) for frame in ImageSequence.Iterator(gif)]
    assert greys == pytest.approx(4 * 20 * (start + speed * np.arange(len(motion)) / 10), abs=3)

    write_preview(tmp_path / "clip.png", rig.skeleton, motion, video=video)
    with Image.open(tmp_path / "clip.png") as sheet:
        ends = [sheet.convert("L").getpixel((x, 120)) for x in (100, sheet.width - 100)]
    assert ends == pytest.approx([greys[0], greys[-1]], abs=3)


def test_a_sheet_has_a_row_for_each_clip(bvh_file):
    rig = read_rig(bvh_file())
    row = ("turn", rig.skeleton, rig.clip(""))
    assert contact_sheet([row, row], columns=2).height == 2 * contact_sheet([row], columns=2).height


@pytest.mark.parametrize("name", ["pose.png", "pose.gif"])
def test_one_frame_of_one_weightless_bone(tmp_path, name):
    skeleton = Skeleton(["only"], [-1], [[0, 0, 0]], tips=[[0, 1, 0]], weights=[0])
    write_preview(tmp_path / name, skeleton, still(skeleton))
    assert (tmp_path / name).stat().st_size


def test_controls_and_the_wire_from_the_root_are_not_drawn():
    positions = [[0, 0, 0], [0, 1, 0], [0, 0, 0.1], [0, 0.5, 3]]
    skeleton = Skeleton(["root", "hip", "foot", "pole"], [-1, 0, 1, 1], positions, weights=[0, 5, 5, 0])
    assert build_figure(skeleton, still(skeleton)).sticks.tolist() == [[positions[1:3]]]


def test_other_suffixes_are_refused(bvh_file, tmp_path):
    rig = read_rig(bvh_file())
    with pytest.raises(FileError, match=r"\.gif or \.png"):
        write_preview(tmp_path / "clip.mp4", rig.skeleton, rig.clip(""))

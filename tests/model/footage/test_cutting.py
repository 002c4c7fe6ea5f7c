"""From a file to cutouts, through the real detector and segmenter."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from rigmate.core.errors import InputError
from rigmate.core.progress import silent
from rigmate.core.video import CUTOUT_PADDING, CUTOUT_SIZE, Video
from rigmate.footage.boxes import bound, frame_box
from rigmate.footage.cutting import CPU, CUTTING, cut_out
from rigmate.footage.finding import Candidate
from rigmate.footage.prompting import sight
from rigmate.footage.segmenter import Segmenter
from rigmate.formats.video import read_frames


class Cancelled(Exception):
    pass


def draw_beast(x, swing=0):
    """The mask of an animal that no detector knows, about (x, 90)."""
    picture = Image.new("1", (320, 180))
    pen = ImageDraw.Draw(picture)
    pen.ellipse((x - 40, 65, x + 40, 105), 1)
    pen.ellipse((x + 25, 48, x + 58, 80), 1)
    for hip, way in ((-26, 1), (24, -1)):
        pen.line((x + hip, 90, x + hip + way * swing, 138), 1, 9)
    return np.asarray(picture)


def put(mask, background):
    return np.where(mask[..., None], np.uint8([120, 30, 20]), background)


def measure_overlap(cutouts, index, mask):
    x, y, side = cutouts.squares[index] * len(mask)
    square = (x - side / 2, y - side / 2, x + side / 2, y + side / 2)
    true = np.asarray(Image.fromarray(mask).transform((CUTOUT_SIZE,) * 2, Image.Transform.EXTENT, square))
    return (true & cutouts.masks[index]).sum() / (true | cutouts.masks[index]).sum()


def test_a_moving_subject_is_cut_out_while_the_camera_pans(write_video, scenery):
    masks = [draw_beast(110 + 30 * step, 12 * step - 12) for step in range(3)]
    pictures = [put(mask, scenery(0, -6 * step)) for step, mask in enumerate(masks)]
    video, shares = Video(write_video("beast.mp4", [pictures[step] for step in (0, 0, 1, 1, 2)], 20)), []
    cutouts = cut_out(video, lambda stage, share: stage == CUTTING and shares.append(share))

    assert shares == pytest.approx([0, 0.25, 0.5, 0.75, 1])
    assert cutouts.numbers.tolist() == [1, 3, 5]
    assert [*cutouts.times, cutouts.seconds] == pytest.approx([0, 0.1, 0.2, 0.2])
    assert min(measure_overlap(cutouts, index, mask) for index, mask in enumerate(masks)) > 0.85
    box = bound(cutouts.masks[0])
    assert box[2] - box[0] == pytest.approx(1 / (1 + CUTOUT_PADDING), abs=0.02)
    assert np.median(cutouts.pictures[0][cutouts.masks[0]], 0) == pytest.approx([120, 30, 20], abs=8)
    assert cutouts.shifts * 180 == pytest.approx(np.array([[0, 0], [-6, 0], [-12, 0]]), abs=0.5)
    assert not cutouts.is_cut.any()

    def cancel(stage, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        cut_out(video, cancel)


def test_scenery_in_the_loose_box_of_an_unknown_creature_is_left_out_since_it_is_still(scenery):
    beast, rock = draw_beast(110), Image.new("1", (320, 180))
    ImageDraw.Draw(rock).ellipse((150, 45, 270, 140), 1)
    pixels = put(beast, np.where(np.asarray(rock)[..., None], np.uint8([90, 25, 45]), scenery(0)))
    segmenter, box = Segmenter(CPU, silent), np.array([66.0, 42, 274, 142])

    def measure(moving):
        outline = sight(segmenter, pixels, Candidate(box, "", 1.0, moving=moving), []).outline
        mask = outline.draw(frame_box(pixels), 320, 180)
        return (mask & beast).sum() / (mask | beast).sum()

    assert measure(None) < 0.5 and measure(beast & ~ndimage.binary_erosion(beast, iterations=4)) > 0.8


@pytest.mark.slow
def test_no_subject_is_a_clear_error(write_video, scenery):
    path = write_video("ground.mp4", [scenery(0, 5 * step) for step in range(3)])
    with pytest.raises(InputError, match=r"subject was found in ground\.mp4"):
        cut_out(Video(path))
    path = write_video("white.mp4", [np.full((180, 320, 3), 255, np.uint8)] * 2)
    with pytest.raises(InputError, match="No subject is at that place"):
        cut_out(Video(path, subject=(0.5, 0.5)))


@pytest.mark.slow
def test_a_subject_that_holds_still_keeps_five_frames_a_second(write_video, scenery):
    mask = draw_beast(160)
    cutouts = cut_out(Video(write_video("still.mp4", [put(mask, scenery(0))] * 31, 30), subject=(0.5, 0.47)))
    assert cutouts.times == pytest.approx(np.arange(6) / 5)
    assert measure_overlap(cutouts, 5, mask) > 0.85


@pytest.fixture(scope="module")
def walk(shared):
    return [frame.pixels[:254] for frame in read_frames(Video(shared / "video" / "person_walk.mp4"), 800)]


@pytest.mark.slow
def test_a_subject_that_leaves_is_found_again(write_video, walk):
    pictures = [walk[index][:, 346:732] for index in (46, 54, 62, 70, 100, 104, 108, 112, 116, 54, 46)]
    cutouts = cut_out(Video(write_video("leaves.mp4", pictures, 4)))
    assert cutouts.masks.any((1, 2)).tolist() == [True] * 4 + [False] * 5 + [True] * 2
    assert any("out of the picture in frames 5 to 9" in warning for warning in cutouts.warnings)
    assert any("cut off by the picture's edge" in warning for warning in cutouts.warnings)


@pytest.mark.slow
@pytest.mark.parametrize("way", [1, -1], ids=["same background", "other background"])
def test_the_subject_is_found_again_after_a_cut(write_video, walk, way):
    pictures = [walk[10], walk[12], *(walk[index][:, ::way] for index in (90, 92))]
    cutouts = cut_out(Video(write_video("cut.mp4", pictures, 15)))
    assert cutouts.is_cut.tolist() == [False, False, True, False]
    assert cutouts.masks.any((1, 2)).all()
    assert any("another shot at frame 3" in warning for warning in cutouts.warnings)


@pytest.mark.slow
def test_a_horse_is_chosen_over_its_rider(shared):
    cutouts = cut_out(Video(shared / "video" / "horse_gallop.gif", end=0.2))
    assert cutouts.label == "horse"
    assert "click it: the person at (0.5" in cutouts.warnings[0]


@pytest.mark.slow
def test_a_click_on_a_bystanders_jacket_takes_all_of_them(shared):
    cutouts = cut_out(Video(shared / "video" / "person_balance.mp4", end=0.05, subject=(0.75, 0.32)))
    assert (cutouts.label, cutouts.warnings) == ("person", ())
    assert cutouts.squares[0] == pytest.approx([0.42, 0.355, 0.235], abs=0.02)

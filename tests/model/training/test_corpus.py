import shutil

import numpy as np
import pytest

from rigmate.anatomy.body import BodyMotion
from rigmate.anatomy.understand import understand
from rigmate.core.errors import FileError
from rigmate.formats import read_rig
from rigmate.models import features
from rigmate.training.catalogue import Catalogue, swap_sides
from rigmate.training.clips import UnusableClip, clearance, prepare
from rigmate.training.corpus import FEATURES, INDEX, load_corpus
from rigmate.training.sources import COLUMNS, HELD_OUT_FAMILIES, list_sources

HEADER = ",".join(COLUMNS) + "\n"
WALK = Catalogue().actions["walk"]


def test_held_out_clips_and_fragments_stay_out(built, corpus):
    assert +built[1] == {"kept": 1, "held out": 1, "a fragment, or no caption": 1}
    (clip,), (_,) = corpus.clips, corpus.held_out
    assert np.abs(clearance(clip.body, features.decode(clip.body, clip.features.astype(float)))).max() < 0.01


def test_a_bvh_whose_zero_pose_hangs_from_the_origin_is_animated_on_the_floor_of_its_frames(collections):
    rig = read_rig(collections / "cmu" / "01_01.bvh")
    binding = understand(rig.skeleton)
    assert np.abs(clearance(binding.body, binding.to_body(rig.clip("")))).max() < 0.01


def test_the_held_out_set_is_the_corpus_readmes(shared):
    held_out = [source for source in list_sources(shared / "corpus") if source.held_out]
    assert {source.family for source in held_out} == HELD_OUT_FAMILIES | {"cmu", "cmu_subjects"}
    assert all(f"`{family}`" in (shared / "corpus" / "README.md").read_text() for family in HELD_OUT_FAMILIES)
    for folder in ("cmu", "cmu_subjects"):
        assert set((shared / "corpus" / folder).glob("*7.bvh.xz")) == {
            s.path for s in held_out if s.path.parent.name == folder
        }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file;caption\n", "no column 'file'"),
        *[
            (f"{HEADER}a.bvh,,{times},biped,walk,artist", "times of 'a.bvh'")
            for times in ("zero,1", "nan,1", "-1,1", "2,1", "0,inf")
        ],
        (f"{HEADER}a.bvh,,0,1,Biped,walk,artist", "morphology of 'a.bvh'"),
        (f"{HEADER}a.bvh,,0,1,biped,walk,artist", "'a.bvh', which is not in its folder"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, table, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "clips.csv").write_text(table)
    with pytest.raises(FileError, match=message):
        list_sources(tmp_path)


@pytest.mark.parametrize("file", [INDEX, FEATURES])
@pytest.mark.parametrize("kept", [0, 99])
def test_a_damaged_corpus_says_how_to_mend_it(built, tmp_path, file, kept):
    folder = shutil.copytree(built[0], tmp_path / "corpus")
    (folder / file).write_bytes((folder / file).read_bytes()[:kept])
    with pytest.raises(FileError, match=f"{file}.*rigmate corpus"):
        load_corpus(folder)


def test_spaces_and_capitals_in_a_table_do_no_harm(collections, tmp_path):
    table = shutil.copytree(collections, tmp_path / "copy") / "cmu" / "clips.csv"
    plain = list_sources(table.parents[1])
    table.write_text(table.read_text().replace("file", "File").replace(",", " , ") + ",,,\n")
    assert list_sources(table.parents[1]) == plain


def test_a_gait_too_short_for_any_window_is_dropped(treadmill):
    body, motion = treadmill
    with pytest.raises(UnusableClip, match="too short"):
        prepare(body, motion.at(np.arange(12)).moved(np.arange(12)[:, None] * [0, 0, 0.05]), WALK, captured=True)


def test_every_action_has_wordings_and_a_mirror_image():
    catalogue = Catalogue()
    for name, action in catalogue.actions.items():
        wordings = catalogue.wordings(action)
        assert len(wordings) >= 4, name
        assert swap_sides(name) in catalogue.actions
        assert swap_sides(name) != name or [swap_sides(text) for text in wordings] == wordings, name


def test_a_walk_in_place_travels_as_fast_as_its_feet_push(treadmill):
    body, motion = treadmill
    encoded, ends = prepare(body, motion, WALK, captured=False)
    assert (ends, len(encoded)) == ("loop", 30)
    assert 1.2 < features.Trajectory.of(encoded).ground[-1, 2] < 0.3 * 2 * np.pi


def test_a_walk_whose_feet_push_the_wrong_way_is_dropped(treadmill):
    body, motion = treadmill
    with pytest.raises(UnusableClip, match="do not push"):
        prepare(body, BodyMotion(motion.rotations[::-1], motion.tips[::-1]), WALK, captured=False)

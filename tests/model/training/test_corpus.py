import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate import Motion
from rigmate.anatomy.body import BodyMotion, Part
from rigmate.anatomy.leg_ik import place_ankles
from rigmate.anatomy.understand import understand
from rigmate.core.errors import FileError
from rigmate.core.progress import silent
from rigmate.core.rotations import from_vectors
from rigmate.formats import read_rig
from rigmate.models import features
from rigmate.models.library.editing import GESTURE_PARTS
from rigmate.models.library.postures import NAMED
from rigmate.models.library.signals import SIGNALS
from rigmate.models.tensor_file import compute_checksum, read_tensors
from rigmate.training.data.captions import Captioner
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.clips import UnusableClip, clearance, cut_excerpts, prepare_captured, prepare_keyframed
from rigmate.training.data.collector import UNREADABLE_CLIP, UNREADABLE_FILE, ClipCollector
from rigmate.training.data.corpus import CLIPS, Report, build_corpus, load_corpus
from rigmate.training.data.holdout import choose_held_out
from rigmate.training.data.sources import (
    COLUMNS,
    HELD_OUT_FAMILIES,
    TABLE,
    family_of,
    infer_morphology,
    list_entries,
    unlisted_files,
)

HEADER = ",".join(COLUMNS) + "\n"
CATALOGUE = Catalogue()
CAPTIONER, WALK = Captioner(CATALOGUE), CATALOGUE.actions["walk"]
seeded = settings(derandomize=True, database=None, deadline=None)


def test_held_out_clips_and_fragments_stay_out(built, corpus):
    assert built[1] == Report(kept=1, held_out=1, left_out={"a fragment, or no caption": 1}, inferred=None)
    (clip,), (_,) = corpus.clips, corpus.held_out
    assert np.abs(clearance(clip.body, features.decode(clip.body, clip.features.astype(float)))).max() < 0.01


def test_a_bvh_whose_zero_pose_hangs_from_the_origin_is_animated_on_the_floor_of_its_frames(collections):
    rig = read_rig(collections / "cmu" / "01_01.bvh")
    binding = understand(rig.skeleton)
    assert np.abs(clearance(binding.body, binding.to_body(rig.clip("")))).max() < 0.01


def test_the_held_out_set_is_the_corpus_readmes(shared):
    held_out = [source for source in list_entries(shared / "corpus") if source.held_out]
    assert {source.family for source in held_out} == HELD_OUT_FAMILIES | {"cmu", "cmu_subjects"}
    assert all(f"`{family}`" in (shared / "corpus" / "README.md").read_text() for family in HELD_OUT_FAMILIES)
    assert [path.name for path in unlisted_files(shared / "corpus")] == ["README.md"]
    for folder in ("cmu", "cmu_subjects"):
        assert set((shared / "corpus" / folder).glob("*7.bvh.xz")) == {
            s.path for s in held_out if s.path.parent.name == folder
        }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file;caption\n", "no column 'action'"),
        (f"{HEADER[:-1]},held_out\na.bvh,,,,biped,walk,artist,maybe", "held_out for 'a.bvh'"),
        *[
            (f"{HEADER}a.bvh,,{times},biped,walk,artist", "times of 'a.bvh'")
            for times in ("zero,1", "nan,1", "-1,1", "2,1", "0,inf")
        ],
        (f"{HEADER}a.bvh,,0,1,human,walk,artist", "morphology of 'a.bvh'"),
        (f"{HEADER}b.bvh,,0,1,biped,walk,artist", "'b.bvh', which is not in its folder"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, table, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "a.bvh").touch()
    (tmp_path / "mine" / "clips.csv").write_text(table)
    with pytest.raises(FileError, match=message):
        list_entries(tmp_path)


@pytest.mark.parametrize("kept", [0, 99])
def test_a_damaged_corpus_says_how_to_mend_it(built, tmp_path, kept):
    folder = shutil.copytree(built[0], tmp_path / "corpus")
    (folder / CLIPS).write_bytes((folder / CLIPS).read_bytes()[:kept])
    with pytest.raises(FileError, match=f"{CLIPS}.*rigmate corpus"):
        load_corpus(folder)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_spaces_and_capitals_in_a_table_do_no_harm(collections, tmp_path, delimiter):
    table = shutil.copytree(collections, tmp_path / "copy") / "cmu" / "clips.csv"
    plain = list_entries(table.parents[1])
    table.write_text(table.read_text().replace("file", "File").replace(",", f" {delimiter} ") + 3 * delimiter)
    assert list_entries(table.parents[1]) == plain


def test_a_gait_too_short_for_any_window_is_dropped(treadmill):
    body, motion = treadmill
    walk = motion.translate(np.arange(len(motion))[:, None] * [0, 0, 0.05])
    assert [len(cut_excerpts(body, prepare_captured(body, walk[:frames]), WALK)) for frames in (12, 31)] == [0, 1]
    with pytest.raises(UnusableClip, match="too short"):
        prepare_captured(body, walk[:7])


def test_every_action_has_wordings_and_names_measures_that_exist():
    catalogue = Catalogue()
    for name, action in catalogue.actions.items():
        wordings = catalogue.wordings(action)
        assert len(wordings) >= 4, name
        assert action.signal in (None, *SIGNALS) and action.bones in (None, *GESTURE_PARTS), name
        assert {action.start, action.end} <= {None, *NAMED}, name


def test_a_walk_in_place_travels_as_fast_as_its_feet_push(treadmill):
    body, motion = treadmill
    encoded, ends = prepare_keyframed(body, motion, WALK)
    assert (ends, len(encoded)) == ("loop", 30)
    assert 1.2 < features.Trajectory.of(encoded).ground[-1, 2] < 0.3 * 2 * np.pi


def test_a_hock_that_dips_does_not_lower_the_floor(bodies):
    body = bodies["dog"]
    tips = body.tips.copy()
    tips[body.ankles[:2], 1] = 0.35
    body, shares = replace(body, tips=tips), np.sin(np.linspace(0, np.pi, 30))
    poses = np.tile(tips, (30, 1, 1))
    poses[:, body.ankles[:2], 1] -= 0.15 * shares[:, None]
    motion = BodyMotion(np.tile(np.eye(3), (30, len(body), 1, 1)), poses)
    encoded, _ = prepare_keyframed(body, motion, replace(CATALOGUE.actions["idle"], signal=None))
    assert features.decode_tips(body, encoded)[:, 0, 1] == pytest.approx(tips[0, 1])


def test_a_walk_whose_feet_push_the_wrong_way_is_dropped(treadmill):
    body, motion = treadmill
    with pytest.raises(UnusableClip, match="do not push"):
        prepare_keyframed(body, BodyMotion(motion.rotations[::-1], motion.tips[::-1]), WALK)


def action_of(name, morphology="biped"):
    action = CATALOGUE.classify(CAPTIONER.caption([name], morphology), morphology)
    return action and action.name


@pytest.mark.parametrize(
    ("name", "action"),
    [
        ("Armature|Wolf_Run_01", "run"),
        ("walkFwd", "walk"),
        ("A_Hero_Walk_Bwd_Loop", "walk backward"),
        ("knight@Dying", "die"),
        ("Left Turn", "turn"),
        ("Run_R", "strafe run"),
        ("Crouched Walking", "crouch walk"),
        ("Sit To Stand", "stand up"),
        ("Stand To Sit", "sit down"),
        ("1H_Melee_Attack_Chop", "sword slash"),
        ("Rifle Walk", "rifle walk"),  # not to blur the plain walk
        ("Walk_L", "sidestep"),
        ("Idle_HitReact1", "get hit"),
        ("Taunt_02", "taunt"),
        ("Wolf_Jump_Start", None),
        ("Armature|mixamo.com|Layer0", None),
        ("ArmatureAction.002", None),
    ],
)
def test_terse_names_reach_their_actions(name, action):
    assert action_of(name) == action


def test_a_name_means_what_it_does_for_that_body():
    assert [action_of("Walk", kind) for kind in ("quadruped", "serpentine")] == ["walk", "slither"]
    swims = CATALOGUE.candidates(CAPTIONER.caption(["Walk"], "marine"), "marine")
    assert [action.name for action in swims[:2]] == ["swim like a whale", "swim"]  # its tail's beat decides


@seeded
@given(
    action=st.sampled_from(["walk", "walk backward", "run", "idle", "turn", "sit down", "die", "jump forward"]),
    prefix=st.sampled_from(["", "Armature|", "Wolf_", "rig|SK_Orc_", "hero@"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    separator=st.sampled_from("_-. "),
    suffix=st.sampled_from(["", "_01", ".002", "_Loop", "_RM", " (1)", "_v2", "|BaseLayer", "_InPlace"]),
)
def test_the_way_a_name_is_written_does_not_matter(action, prefix, case, separator, suffix):
    expected = "run in place" if (action, suffix) == ("run", "_InPlace") else action
    assert action_of(prefix + case(action).replace(" ", separator) + suffix) == expected


@seeded
@given(st.text())
def test_any_name_gives_a_caption_that_a_table_keeps_as_it_is(name):
    caption = CAPTIONER.caption([name], "biped")
    assert caption == " ".join(caption.lower().split())


@pytest.mark.parametrize(
    ("rig", "clip", "morphology"),
    [
        ("person", "Swim", "biped"),
        ("dog", "Idle", "quadruped"),
        ("beetle", "Idle", "insectoid"),
        ("lamp", "Idle", "rigid"),
        ("eel", "Idle", "serpentine"),
        ("eel", "Swim_01", "marine"),
    ],
)
def test_the_morphology_follows_from_the_rig(rigs, rig, clip, morphology):
    assert infer_morphology(understand(rigs[rig]), [clip]) == morphology


def test_a_family_is_a_skeleton_of_any_size_and_namespace(rigs, altered):
    person = rigs["person"]
    giant = altered(person, names=[f"giant:{name}" for name in person.names], positions=2 * person.positions)
    assert family_of(person) == family_of(giant) != family_of(rigs["dog"])


@pytest.fixture
def studio(collections, tmp_path):
    """Two equal nods and a slower one, named by a file, a folder and a clip; a nameless clip; and other files."""
    folder, bvh = tmp_path / "studio", collections / "cmu" / "01_01.bvh"
    for name in ("Hero_Nod_01.BVH", "takes/nod/02.bvh", "takes/03.bvh", ".cache/Nod.bvh"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(bvh, folder / name)
    rig = read_rig(bvh)
    nod = rig.clip("")
    slower = np.arange(len(nod)) // 2
    rig.save(folder / "Héro.glb", Motion(nod.fps, nod.rotations[slower], nod.positions[slower]), "Armature|headNod ")
    (folder / "broken.glb").write_text("not a model")
    (folder / "Run.fbx").touch()
    return folder


def test_a_bare_folder_becomes_a_corpus_and_a_table_that_gives_it_again(built, studio):
    output, warnings = shutil.copytree(built[0], studio / "corpus"), []  # its captions are already embedded
    report = build_corpus(studio, output, warn=warnings.append)
    assert (report.kept, report.held_out) == (2, 1)
    assert report.left_out == {UNREADABLE_FILE: 1, "a fragment, or no caption": 1}
    assert ["Run.fbx" in warnings[0], "broken.glb" in warnings[1]] == [True, True]
    assert {clip.action for clip in load_corpus(output).clips} == {"nod"}

    checksum = compute_checksum(read_tensors(output / CLIPS).tensors, {})
    shutil.copy(report.inferred, studio / TABLE)
    assert build_corpus(studio, output).inferred is None
    assert compute_checksum(read_tensors(output / CLIPS).tensors, {}) == checksum


def test_a_clip_that_a_table_misnames_is_reported_and_skipped(studio):
    rows = [["Héro.glb", "Wave"], ["takes\\03.bvh", ""]]
    with (studio / TABLE).open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows([COLUMNS, *([*row, "", "", "biped", "nod", "artist"] for row in rows)])
    intake = ClipCollector(studio, (warnings := []).append)
    intake.run(silent)
    assert (len(intake.clips), intake.left_out) == (1, {UNREADABLE_CLIP: 1})
    assert "no clip named 'Wave'" in warnings[0]


def test_a_clip_is_never_held_out_without_its_copies_on_other_rigs(studio):
    (studio / "Giant_Nod.bvh").write_text((studio / "Hero_Nod_01.BVH").read_text().replace("0 55 0", "0 80 0"))
    shutil.copy(studio / "Héro.glb", studio / "Twin.glb")
    (intake := ClipCollector(studio, lambda _: None)).run(silent)
    clips = {source: own[0] for source, own in intake.clips.items()}
    assert {source.path.name for source in choose_held_out(clips)} == {"Héro.glb", "Twin.glb"}
    copies = {source: clip for source, clip in clips.items() if source.captured}
    assert len(copies) == 3 and not choose_held_out(copies)


@pytest.mark.slow
def test_the_only_clip_of_an_action_is_not_held_out(built, studio, tmp_path):
    output, warnings = shutil.copytree(built[0], tmp_path / "corpus"), []
    assert build_corpus(studio / "takes" / "nod", output, warn=warnings.append).held_out == 0
    assert "evaluate" in warnings[0]


@pytest.mark.parametrize(("name", "message"), [("", "holds no clips"), ("missing", "is not a folder")])
def test_a_folder_without_clips_is_refused_before_anything_is_written(tmp_path, name, message):
    with pytest.raises(FileError, match=message):
        build_corpus(tmp_path / name, tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists()


@pytest.mark.parametrize("degrees", [-9, 6])
def test_a_take_that_was_captured_askew_stands_on_both_feet(actor, degrees):
    body = actor.body
    askew = features.decode(body, actor.nod()).rotate(from_vectors(np.radians([0, 0, degrees])))
    tips = features.decode_tips(body, prepare_captured(body, askew))
    assert np.ptp(askew.tips[0, body.ankles, 1]) > 0.015 and np.ptp(tips[:, body.ankles, 1]) < 0.003


def test_a_take_with_one_foot_raised_is_not_tilted(actor):
    body, nod = actor.body, features.decode(actor.body, actor.nod())
    raised = place_ankles(body, nod, nod.tips[:, body.ankles] + [[0, 0.03, 0], [0, 0, 0]])
    tips = features.decode_tips(body, prepare_captured(body, raised))
    assert np.abs(tips[:, body.bones_of(Part.HEAD), 0]).max() < 0.005

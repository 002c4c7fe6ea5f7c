"""Captions from the motion, and their use where a clip's name says nothing."""

import csv

import numpy as np
import pytest

import rigmate
from rigmate import Lesson, Motion, Source
from rigmate.anatomy.body import BodyMotion
from rigmate.anatomy.understand import understand
from rigmate.core.errors import InputError, ModelError
from rigmate.core.progress import silent
from rigmate.core.rotations import about_y, from_quaternions, to_quaternions
from rigmate.formats.rig_file import as_new_bvh
from rigmate.models.captions.actions import GROUPS
from rigmate.models.captions.matcher import WEIGHTS, Matcher, load_matcher
from rigmate.models.tensor_file import read_tensors, write_tensors
from rigmate.tasks.captions.travel import measure_stride
from rigmate.tasks.captions.wording import Details, word_name, word_prompt
from rigmate.training.data.captions import load_captioner
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.collector import ClipCollector
from rigmate.training.data.sources import write_table
from rigmate.training.finetune_data import prepare_lessons


def frames_of(motion, frames):
    return Motion(motion.fps, motion.rotations[frames], motion.positions[frames])


@pytest.fixture(scope="module")
def person(rigs):
    return rigs["person"]


@pytest.fixture(scope="module")
def walk_then_sit(model, person):
    steps = [rigmate.Step("walks forward", 3), rigmate.Step("sits down", 4)]
    return rigmate.generate(model, person, steps, seed=1).motion


def test_two_frames_are_too_few_to_show_an_action(person, walk):
    assert "Pose" in rigmate.caption(Source(person, frames_of(walk, slice(20, 22)))).name


def test_a_walk_is_named_whichever_way_it_heads_and_at_any_frame_rate(person, walk):
    turn = about_y(np.array(2.0))
    turned = Motion(walk.fps, to_quaternions(turn @ from_quaternions(walk.rotations)), walk.positions @ turn.T)
    for motion in (walk, turned, Motion(15, walk.rotations[::2], walk.positions[::2])):
        found = rigmate.caption(Source(person, motion))
        assert (GROUPS[found.action], found.direction, found.is_sure) == ("walk", "forward", True)
    assert (found.labelled_by, found.model) == ("model", "motion")


def test_toes_that_dip_as_they_swing_do_not_reverse_a_gait(rigs, walk):
    binding = understand(rigs["person"])
    body, motion = binding.body, binding.to_body(walk)
    tips = motion.tips.copy()
    for leg, ankle in zip(body.legs, body.ankles, strict=True):
        tips[:, leg.soles[-1], 1] -= 3 * (tips[:, ankle, 1] - tips[:, ankle, 1].min())
    assert measure_stride(body, BodyMotion(motion.rotations, tips)) == "forward"


def test_a_gait_in_place_gets_its_direction_from_its_feet(person, walk):
    in_place = Motion(walk.fps, walk.rotations, walk.positions - walk.positions[:, :1] * [1, 0, 1])
    assert rigmate.caption(Source(person, in_place)).direction == "forward"
    found = rigmate.caption(Source(person, frames_of(in_place, slice(None, None, -1))))
    assert (found.prompt, found.name, found.direction) == ("walks backward", "Walk Backward", "backward")


@pytest.mark.parametrize(
    ("rig", "prompt"), [("person", "kicks with the left leg"), ("dog", "dies"), ("beetle", "walks forward")]
)
def test_a_take_is_captioned_with_its_prompt(model, rigs, rig, prompt):
    take = rigmate.generate(model, rigs[rig], prompt, seconds=2, seed=1)
    assert rigmate.caption(Source(rigs[rig], take.motion)).prompt == prompt


def test_a_long_take_is_told_step_by_step(person, walk_then_sit):
    found = rigmate.caption(Source(person, walk_then_sit))
    first, last = found.steps[0], found.steps[-1]
    assert (GROUPS[first.action], first.start, last.action) == ("walk", 0, "sit down")
    assert 2 < last.start < 5
    assert found.prompt.endswith(", then sits down")


@pytest.mark.parametrize("count", [1, 40])
def test_a_still_clip_is_a_pose(person, walk_then_sit, count):
    found = rigmate.caption(Source(person, frames_of(walk_then_sit, [-1] * count)), vision_model="never/loaded")
    assert (found.action, found.name, found.direction) == ("pose", "Seated Pose", None)


def test_two_frames_get_a_caption_and_none_get_an_error(person, walk):
    assert 0 < rigmate.caption(Source(person, frames_of(walk, [0, 9])), vision_model="never/loaded").confidence <= 1
    with pytest.raises(InputError, match="at least one frame"):
        rigmate.caption(Source(person, frames_of(walk, slice(0))))
    with pytest.raises(InputError, match="the limit is 900"):
        rigmate.caption(Source(person, Motion(1, walk.rotations[[0] * 999], walk.positions[[0] * 999])))


def test_a_body_too_small_to_have_been_trained_on_is_never_sure():
    lid = rigmate.Skeleton(["box", "lid"], [-1, 0], [[0, 0, 0], [0, 1, 0]])
    turns = np.repeat(about_y(np.linspace(0, 1, 30))[:, None], 2, axis=1)
    assert not rigmate.caption(
        Source(lid, Motion(30, to_quaternions(turns), np.tile(lid.positions, (30, 1, 1))))
    ).is_sure


def test_details_are_worded_as_the_built_in_model_reads_them(model, bodies):
    def read(action, details):
        request = model.interpreter(silent).interpret(word_prompt(action, details), bodies["person"]).request
        assert action in [match.action.name for match in request.matches]
        return request.reading

    assert read("sneak", Details("left")).direction == 90
    assert read("turn", Details(turn=-170)).turn_side == -1
    reading = read("punch", Details(side=1, count=2))
    assert (reading.side, reading.count) == (1, 2)
    assert word_name("sneak", Details("left", turn=-70)) == "Sneak Left Turn Right"


def test_every_action_of_the_weights_is_the_catalogues_and_has_words():
    known = Catalogue().actions
    assert all(action == known[action.name].traits and action.name in GROUPS for action in load_matcher().actions)


def test_weights_that_are_damaged_or_of_another_format_are_refused(tmp_path):
    file, path = read_tensors(WEIGHTS), tmp_path / "weights.safetensors"
    write_tensors(path, file.tensors, file.metadata | {"format": "2"})
    with pytest.raises(ModelError, match="has format 2"):
        Matcher.read(path)
    path.write_bytes(WEIGHTS.read_bytes()[:-64] + bytes(64))
    with pytest.raises(ModelError, match="checksum"):
        Matcher.read(path)


def test_names_that_say_nothing_are_told_from_those_that_do():
    says = load_captioner().says_something
    assert not any(map(says, ["Take 001", "mixamo.com", "ArmatureAction.003", "WolfAction", "fox|Take 001", ""]))
    defaults = ["BobAction", "Key.001Action", "Aktion.001", "アクション", "Take 001 (edit)", "[Action Stash]", "Bip001"]
    defaults += ["AnimStack::Take 001", "Take 2026-03-01 02.14.33 PM", "New Animation", "GltfAnimation 0"]
    assert list(filter(says, defaults)) == []
    assert all(map(says, ["Howl", "Wolf_Run_01", "Laufen", "Armature|Walk|BaseLayer", "Fly"]))
    assert all(map(says, ["HowlAction", "Walk (edit)", "New Dance"]))


def test_learn_captions_only_a_lesson_without_a_name_or_a_prompt(person, walk, walk_then_sit):
    source = Source(person, walk)
    lessons = [
        Lesson(source, "mixamo.com"),
        Lesson(source, "Zigzag"),
        Lesson(Source(person, walk_then_sit), "Take 002"),
    ]
    ready, warnings = prepare_lessons(lessons)
    assert [each.prompt for each in ready] == [rigmate.caption(source).prompt, "zigzag"]
    assert ready[0].action.travel == "forward" and ready[0].clip.source == "mixamo.com (model-labelled)"
    assert "model-labelled" in warnings[0] and "several actions" in warnings[1]


def test_a_corpus_captions_nameless_files_and_marks_them_in_its_table(person, walk, walk_then_sit, tmp_path):
    (folder := tmp_path / "takes").mkdir()
    for name, motion in (("001", walk), ("002", walk_then_sit), ("003", frames_of(walk, [0] * 20)), ("Strut", walk)):
        (folder / f"{name}.bvh").write_bytes(as_new_bvh(person, motion))
    (collector := ClipCollector(folder, pytest.fail)).run(silent)
    write_table(table := folder / "clips.csv", collector.inferred, folder)
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    found = {(row["file"], GROUPS.get(row["caption"], row["caption"]), row["caption_by"]) for row in rows}
    assert {("001.bvh", "walk", "model"), ("002.bvh", "sit down", "model"), ("003.bvh", "", "name")} <= found
    (again := ClipCollector(folder, pytest.fail)).run(silent)
    first, second = ([clip.source for clips in each.clips.values() for clip in clips] for each in (collector, again))
    assert first == second and len(first) >= 3

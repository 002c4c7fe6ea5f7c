"""Teaching the built-in model an animator's clips."""

import json
import shutil

import numpy as np
import pytest
import torch

import rigmate
from rigmate import Lesson, Motion, Source
from rigmate.anatomy.understand import understand
from rigmate.core.errors import InputError, ModelError
from rigmate.core.rotations import about_y
from rigmate.evaluation.variety import distance_to_nearest
from rigmate.models import features, store
from rigmate.models.builtin.adapter import EXAMPLES
from rigmate.models.builtin.checkpoint import WEIGHTS, read_model, write_model
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.library.editing import gesture_bones, graft, retime
from rigmate.training.finetune_data import prepare_lessons

SOURCES = {"Hero_Walk_01": "walk (yours): Hero_Walk_01", "gloops": "gloops (yours): gloops"}


@pytest.fixture(scope="module", autouse=True)
def one_encoder(model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rigmate.models.builtin.fallback.load_encoder", lambda *_: model.prepare())
        yield


@pytest.fixture(scope="module")
def clips(actor):
    """A walk with an arm held up, and a bobbing crouch. The built-in model has neither."""
    walk = graft(actor.walk(61), actor.wave()[[35] * 61], actor.body, gesture_bones(actor.body, "arms")[None])
    return {"Hero_Walk_01": walk, "gloops": actor.sit(0.6 + 0.15 * np.sin(np.linspace(0, 4 * np.pi, 41)), shins=1.2)}


@pytest.fixture(scope="module")
def sources(rigs, clips):
    binding = understand(rigs["person"])
    return {
        name: Source(rigs["person"], binding.to_rig(features.decode(binding.body, clip), features.FPS))
        for name, clip in clips.items()
    }


@pytest.fixture(scope="module")
def source(sources):
    return sources["Hero_Walk_01"]


@pytest.fixture(scope="module")
def taught(sources):
    lessons = [Lesson(sources["Hero_Walk_01"], "Hero_Walk_01"), Lesson(sources["gloops"], prompt="gloops")]
    yield rigmate.finetune(lessons, "hero")
    store.remove("hero")


@pytest.fixture(scope="module")
def adapted(taught):
    return rigmate.load_model("hero", "cpu")


@pytest.fixture(scope="module")
def make(rigs):
    return lambda model, prompt, rig="person": rigmate.generate(model, rigs[rig], prompt, seconds=1, seed=0)


@pytest.fixture(scope="module")
def distance(rigs, clips):
    """From a take to the nearest stretch of a taught clip, in hip heights."""
    binding = understand(rigs["person"])

    def measure(take, name):
        body, made = binding.body, features.encode(binding.body, binding.to_body(take.motion))
        return distance_to_nearest(body, made, [Clip(body, PackedMotion.of(body, clips[name]), name)])

    return measure


def test_an_adapter_is_small_and_is_chosen_like_a_model(taught, adapted, model, make):
    assert taught.prompts == ("walk", "gloops")
    assert "hero" in store.installed()
    assert sum(each.stat().st_size for each in store.home().rglob("*") if "hero" in each.parts) < 1e5
    usual, own = (make(each, "gloops") for each in (model, adapted))
    assert (usual.model, own.model, own.warnings) == ("built-in", "hero", ())
    assert "has not learned" in usual.warnings[0]


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("walk", "Hero_Walk_01"),
        ("the knight is walking", "Hero_Walk_01"),
        ("gloops", "gloops"),
        ("he gloops", "gloops"),
    ],
)
def test_any_wording_of_a_taught_prompt_gives_a_take_near_its_clip(adapted, make, distance, prompt, name):
    take = make(adapted, prompt)
    assert take.examples == (SOURCES[name],)
    assert distance(take, name) < 0.05


def test_the_built_in_model_is_not_near_those_clips(model, make, distance):
    assert distance(make(model, "walk"), "Hero_Walk_01") > 0.1


@pytest.mark.parametrize("prompt", ["walks backwards", "waves"])
def test_other_prompts_are_unchanged(adapted, model, make, prompt):
    usual, own = make(model, prompt), make(adapted, prompt)
    assert own.examples == usual.examples
    np.testing.assert_array_equal(own.motion.positions, usual.motion.positions)


def test_an_adapter_outlasts_an_update_of_the_built_in_weights(taught, make, distance, tmp_path, monkeypatch):
    find = store.find_model
    newer = shutil.copytree(find(store.BUILT_IN), tmp_path / "newer", ignore=shutil.ignore_patterns(WEIGHTS))
    denoiser, info = read_model(find(store.BUILT_IN))
    denoiser.trunk.row_in.bias.data += 0.01
    write_model(newer, denoiser, info)
    monkeypatch.setattr(store, "find_model", lambda name: newer if name == store.BUILT_IN else find(name))
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path / "another computer"))
    after = rigmate.load_model(taught.folder, "cpu")
    assert torch.equal(after.denoiser.trunk.row_in.bias, denoiser.trunk.row_in.bias.half().float())
    take = make(after, "gloops")
    assert (take.warnings, take.examples) == ((), (SOURCES["gloops"],))
    assert distance(take, "gloops") < 0.05


def test_a_legless_body_can_be_taught(rigs, actors, make, tmp_path):
    binding = understand(rigs["eel"])
    motion = binding.to_rig(features.decode(binding.body, retime(actors["eel"].sway(20), 2)), features.FPS)
    rigmate.finetune([Lesson(Source(rigs["eel"], motion), prompt="gloops")], tmp_path / "eel")
    assert make(rigmate.load_model(tmp_path / "eel", "cpu"), "gloops", "eel").examples[0] == SOURCES["gloops"]


def test_a_fish_that_swims_in_place_is_learned_as_travelling(rigs):
    binding = understand(rigs["eel"])
    body, phases = binding.body, np.linspace(0, 2 * np.pi, 31)[:, None] - np.arange(len(binding.body)) / 2
    motion = body.forward_kinematics(about_y(0.5 * np.sin(phases)), np.tile(body.tips[0], (31, 1)))
    [lesson], _ = prepare_lessons([Lesson(Source(rigs["eel"], binding.to_rig(motion, features.FPS)), "Swim")])
    assert (lesson.action.name, lesson.action.travel) == ("swim", "forward")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Update Rigmate"),
        ({"format_version": 1}, "damaged"),
        ({"actions": []}, "damaged"),
        ({"actions": ["walk", "gloops"]}, "damaged"),
    ],
)
def test_a_faulty_adapter_is_refused(taught, tmp_path, change, message):
    index = shutil.copytree(taught.folder, tmp_path / "copy") / "adapter.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        rigmate.load_model(index.parent)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:99]),
        lambda path: path.write_bytes(path.read_bytes()[:-64] + bytes(64)),
    ],
)
@pytest.mark.parametrize("file", [EXAMPLES, store.ADAPTER])
def test_a_damaged_adapter_is_named(taught, tmp_path, file, damage):
    damage(shutil.copytree(taught.folder, tmp_path / "my copy") / file)
    with pytest.raises(ModelError, match="my copy"):
        rigmate.load_model(tmp_path / "my copy")


def test_useless_clips_are_named_and_left_out(source):
    still = Source(source.skeleton, Motion(30, source.motion.rotations[[0] * 20], source.motion.positions[[0] * 20]))
    ready, warnings = prepare_lessons(
        [Lesson(source, "Take 001"), Lesson(still, "Idle"), Lesson(source, "Strut", "struts")]
    )
    assert [each.prompt for each in ready] == ["walks forward", "struts"]
    assert ["model-labelled" in warnings[0], warnings[1]] == [True, "Left out 'Idle': static."]
    with pytest.raises(InputError, match="No clip can be learned"):
        prepare_lessons([Lesson(still, "Idle")])


@pytest.mark.parametrize("name", ["hero", "built-in", "Not/A Name", "unimate-v3"])
def test_a_name_that_cannot_be_had_is_refused_before_any_work(taught, source, name):
    with pytest.raises(InputError, match="name"):
        rigmate.finetune([Lesson(source, "walk")], name, progress=pytest.fail)


def test_nothing_is_kept_if_learning_is_cancelled(source):
    def cancel(stage, share):
        if (stage, share) == ("Learning", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rigmate.finetune([Lesson(source, "walk")], "hasty", progress=cancel)
    assert "hasty" not in store.installed()

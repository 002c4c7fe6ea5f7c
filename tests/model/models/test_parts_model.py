"""The `parts` model, with its shipped weights."""

import json
import shutil

import numpy as np
import pytest
import torch

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.groups import Group, groups_of
from rigmate.core.errors import InputError, ModelError
from rigmate.models import features, store
from rigmate.models.library.signals import find_bouts
from rigmate.models.library.tracks import Tracks
from rigmate.models.parts.checkpoint import GENERATOR
from rigmate.models.sampling.known_motion import KnownMotion
from rigmate.models.sampling.windows import PromptSegment
from rigmate.models.tensor_file import read_tensors, write_tensors


@pytest.fixture(scope="module")
def parts(model):
    loaded = rigmate.load_model("parts", "cpu")
    loaded._load_encoder = model.prepare  # one text encoder is enough
    return loaded


def sample(parts, body, prompt, known, seed=0):
    """The network alone: no example is chosen, and nothing is cleaned up."""
    return parts.sample(body, [PromptSegment(0, parts.encode_prompt(prompt, body))], known, seed)


@pytest.mark.parametrize("name", ["person", "dog"])
def test_the_words_alone_set_the_pace(parts, bodies, name):
    body = bodies[name]
    takes = [sample(parts, body, each, KnownMotion.blank(body, 61)) for each in ("stands still", "walks", "runs")]
    idle, walk, run = (each.motion.hips[-1, 2] / 2 for each in takes)
    assert abs(idle) < 0.1 and walk > 0.3 and run > 1.3 * walk
    assert not any(each.is_free for each in takes)


def test_a_swimmer_is_free_of_the_floor(parts, bodies):
    body = bodies["person"]  # a bare chain may be a snake, which the corpus has swim on the floor
    assert all(sample(parts, body, "swims", KnownMotion.blank(body, 61), seed).is_free for seed in range(3))


def test_one_arm_waves_while_the_rest_walks_on(parts, actor):
    body, walk = actor.body, features.decode(actor.body, actor.walk(80))
    is_kept = np.tile(groups_of(body) != Group.LEFT_FORE, (80, 1))
    made = sample(parts, body, "waves", KnownMotion(walk, is_kept, np.ones(80, bool))).motion
    np.testing.assert_allclose(made.rotations[is_kept], walk.rotations[is_kept], atol=0.02)
    assert {each.side for each in find_bouts(Tracks(body, features.encode(body, made)), "hand raised")} == {1}
    assert np.ptp(made.tips[:, body.bones_of(Part.HAND, 1), 1]) > 0.1


@pytest.mark.parametrize("name", ["person", "dog", "beetle", "eel", "lamp"])
def test_any_body_gets_a_take_that_its_seed_repeats(parts, rigs, name):
    one, again, other = (rigmate.generate(parts, rigs[name], "idles", seconds=0.5, seed=seed) for seed in (1, 1, 2))
    assert one.model == "parts" and len(one.motion) == 16
    np.testing.assert_array_equal(one.motion.positions, again.motion.positions)
    assert np.abs(one.motion.positions - other.motion.positions).max() > 1e-4


def test_keys_loops_and_long_sequences_work_as_with_any_model(parts, rigs):
    person, steps = rigs["person"], [rigmate.Step("walks", 6), rigmate.Step("waves", 2)]
    long = rigmate.generate(parts, person, steps, seed=0).motion
    assert len(long) == 241 and np.abs(np.diff(long.positions, 2, axis=0)).max() < 0.15
    keys = [rigmate.Key(frame, long.rotations[frame], long.positions[frame]) for frame in (0, 30)]
    between = rigmate.generate(parts, person, seconds=1, keys=keys, seed=0).motion
    np.testing.assert_allclose(between.positions[[0, 30]], long.positions[[0, 30]], atol=1e-6)
    loop = rigmate.generate(parts, person, "runs", seconds=1.5, loop=True, in_place=True, seed=0).motion
    np.testing.assert_allclose(loop.positions[-1], loop.positions[0], atol=1e-3)


@pytest.mark.parametrize("direction", [90, -90, 180])
def test_a_gait_goes_in_the_direction_that_is_set(parts, rigs, direction):
    take = rigmate.generate(parts, rigs["person"], "walks", seconds=2, direction=direction, seed=0)
    sideways, _, ahead = take.motion.positions[-1, 0] - take.motion.positions[0, 0]
    assert np.cos(np.arctan2(sideways, ahead) - np.radians(direction)) > np.cos(np.radians(10))


def test_a_weaker_variation_stays_nearer_to_its_source(parts, rigs):
    source = rigmate.generate(parts, rigs["person"], "walks", seconds=1.5, seed=0).motion
    weak, strong = (
        rigmate.generate(parts, rigs["person"], "walks", seconds=1.5, variation=rigmate.Variation(source, each), seed=1)
        for each in (0.3, 1.0)
    )
    near, far = (np.abs(each.motion.positions - source.positions).mean() for each in (weak, strong))
    assert 0 < near < 0.6 * far


def test_progress_never_runs_backwards(parts, rigs):
    shares = []
    rigmate.generate(parts, rigs["dog"], "walks", seconds=7, seed=0, progress=lambda _, share: shares.append(share))
    assert len(shares) > 10 and shares == sorted(shares) and shares[-1] <= 1


def test_it_cannot_be_removed_and_leaves_its_name_to_a_users_own_model(tmp_path, monkeypatch):
    monkeypatch.setenv("RIGMATE_MODELS", str(tmp_path))
    with pytest.raises(InputError, match="part of Rigmate"):
        store.remove("parts")
    with store.installing("parts") as folder:
        (folder / store.ADAPTER).write_text("{}")
    assert store.find_model("parts") == tmp_path / "parts" and store.installed() == ["built-in", "parts"]
    store.remove("parts")
    assert (store.find_model("parts") / GENERATOR).exists()


def test_a_folder_names_its_model_and_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(store.find_model("parts"), tmp_path / "mine")
    assert rigmate.load_model(folder, "cpu").name == "mine"
    file = read_tensors(folder / GENERATOR)
    write_tensors(folder / GENERATOR, file.tensors, file.metadata | {"format_version": json.dumps(2)})
    with pytest.raises(ModelError, match="Update Rigmate"):
        rigmate.load_model(folder, "cpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_it_walks_on_cuda(rigs):
    take = rigmate.generate(rigmate.load_model("parts", "cuda"), rigs["person"], "walks", seed=0)
    assert take.motion.positions[-1, 0, 2] > 1 and not take.warnings

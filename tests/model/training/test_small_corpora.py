"""What is made of a corpus besides the main network, from one made-up clip or a few."""

import shutil
from collections import defaultdict
from dataclasses import astuple, replace
from itertools import count, repeat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from rigmate.core.errors import InputError
from rigmate.evaluation.evaluate import evaluate
from rigmate.evaluation.reconstruction import reconstruction_errors
from rigmate.models import features
from rigmate.models.builtin import gaps
from rigmate.models.builtin.gap_networks import FOR_ANY_BODY, FOR_PEOPLE
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.library.library import Library
from rigmate.models.library.signals import find_bouts
from rigmate.models.library.tracks import Tracks
from rigmate.models.parts import generator
from rigmate.models.parts.checkpoint import read_generator
from rigmate.models.parts.codec import SHIPPED, read_codec
from rigmate.training import gap_trainer, schedule
from rigmate.training.data.catalogue import Action
from rigmate.training.data.corpus import Corpus
from rigmate.training.library import build_library
from rigmate.training.monitor import held_out_batches
from rigmate.training.parts import trainer as parts_trainer
from rigmate.training.parts.codec_examples import PartExamples
from rigmate.training.parts.codec_trainer import train_codec
from rigmate.training.parts.masking import TokenBatch, measure_loss

ACTIONS = {
    "walk": Action("walk", 8, travel="forward"),
    "jump": Action("jump", 5, "event", signal="airborne"),
    "sway": Action("sway", labels=("sways",)),
}
CODES = {name: np.eye(2, 128, 2 * number) for number, name in enumerate(ACTIONS)}


def make_corpus(actor, *clips, morphology="biped"):
    """Each clip is its action, its features, and what lies beyond its ends."""
    made = [
        Clip(actor.body, PackedMotion.of(actor.body, clip), action, morphology=morphology, beyond_ends=ends)
        for action, clip, ends in clips
    ]
    return Corpus(made, made, ACTIONS, {name: codes[:, :8] for name, codes in CODES.items()})


def test_a_library_has_loops_of_cycles_and_no_clip_that_belies_its_action(actor, tmp_path):
    clips = ("walk", actor.walk(80), "cut"), ("jump", actor.jump(2), "hold"), ("jump", actor.idle(), "hold")
    build_library(make_corpus(actor, *clips), CODES).write(tmp_path / "library")
    library = Library.read(tmp_path / "library")
    walk, backward, jump = library.entries
    assert library.actions == [ACTIONS["jump"].traits, ACTIONS["walk"].traits]
    assert walk.clip.beyond_ends == "loop" and len(walk.clip) % 30 == 0
    assert (walk.measures.direction, abs(backward.measures.direction)) == pytest.approx((0, 180))
    assert (walk.measures.speed, jump.measures.count) == (pytest.approx(1.3), 2)
    assert library.likeness(CODES["walk"][0, :8]).argmax() == library.action_of[0]


def test_a_library_is_never_empty(actor):
    assert len(build_library(make_corpus(actor, ("jump", actor.idle(), "hold")), CODES).entries) == 1


def test_one_short_clip_of_a_legless_body_is_enough(actors):
    corpus = make_corpus(actors["eel"], ("sway", actors["eel"].sway(8), "cut"), morphology="serpentine")
    assert len(build_library(corpus, CODES).entries) == 1
    assert held_out_batches(corpus, CODES, 1)[0].residuals.isfinite().all()
    assert all(each.windows.isfinite().all() for each in PartExamples(corpus).draw(np.random.default_rng(0)))


@pytest.mark.slow
def test_a_corpus_of_one_legless_clip_can_be_evaluated(model, actors):
    corpus = make_corpus(actors["eel"], ("sway", actors["eel"].sway(60), "cut"), morphology="serpentine")
    found = evaluate(model, corpus)
    assert np.isfinite([astuple(each) for each in (*found.motion.values(), *found.keys["animals"].values())]).all()


@pytest.fixture
def train_gaps(monkeypatch):
    """Small steps, by a clock on which each takes a second."""

    def train(corpus, folder, steps, for_people=False):
        seconds = count(0, 0.5)
        monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
        return gap_trainer.train_gaps(corpus, folder, steps / 60, torch.device("cpu"), for_people=for_people)

    monkeypatch.setattr(gap_trainer, "ON_A_CPU", defaultdict(lambda: gap_trainer.GapRecipe(1, 32, 10, 4, 0)))
    monkeypatch.setattr(schedule, "WARM_UP_STEPS", 1)
    monkeypatch.setattr("rigmate.training.gap_dataset.SHARD_SIZE", 2)
    return train


@pytest.mark.parametrize(("name", "frames"), [("eel", 8), pytest.param("dog", 40, marks=pytest.mark.slow)])
def test_the_gap_network_trains_and_goes_on_from_its_folder(train_gaps, actors, tmp_path, name, frames):
    corpus = make_corpus(actors[name], ("sway", actors[name].sway(frames), "cut"))
    assert [train_gaps(corpus, tmp_path, 1) for _ in range(2)] == [1, 2]
    network, steps = FOR_ANY_BODY.read(tmp_path)
    assert steps == 2 and network.joint_out.weight.any()


def test_the_gap_network_for_people_trains_beside_the_other_and_needs_people(train_gaps, actors, tmp_path):
    person, eel = (make_corpus(actors[name], ("sway", actors[name].sway(40), "cut")) for name in ("person", "eel"))
    assert train_gaps(person, tmp_path, 1, for_people=True) == 1
    assert FOR_PEOPLE.read(tmp_path)[0].slots_out.weight.any() and not (tmp_path / FOR_ANY_BODY.file).exists()
    with pytest.raises(InputError, match="no clips of people"):
        train_gaps(eel, tmp_path, 1, for_people=True)


@pytest.mark.slow
def test_the_gap_network_learns_a_walk(train_gaps, actor, tmp_path):
    corpus, truth = make_corpus(actor, ("walk", actor.walk(), "loop")), features.decode(actor.body, actor.walk(41))
    is_keyed, errors = ~np.isin(range(41), range(10, 40)), []
    for steps in (0, 60):
        train_gaps(corpus, tmp_path, steps)
        filled = gaps.fill_gaps({FOR_ANY_BODY.read(tmp_path)[0]: 1.0}, actor.body, truth, is_keyed)
        errors.append(np.abs(filled.tips - truth.tips).mean())
    assert errors[1] < 0.7 * errors[0]


def test_a_library_keeps_what_happens_once_and_not_the_waiting_beside_it(actor):
    clip = np.concatenate([actor.idle(), actor.idle(), actor.wave(), actor.idle()])
    corpus = make_corpus(actor, ("sway", clip, "cut"))
    (entry,) = build_library(replace(corpus, clips=[replace(corpus.clips[0], captured=True)]), CODES).entries
    assert entry.clip.beyond_ends == "cut" and find_bouts(Tracks(actor.body, entry.clip.features), "hand raised")


def test_the_parts_model_learns_and_goes_on_from_its_folder(actor, tmp_path, monkeypatch):
    monkeypatch.setattr(parts_trainer, "ROWS_PER_BATCH", 80)
    monkeypatch.setattr(parts_trainer, "SHARD_SIZE", 2)
    monkeypatch.setattr(schedule, "WARM_UP_STEPS", 1)
    corpus = make_corpus(actor, ("walk", actor.walk(), "loop"), ("jump", actor.jump(), "hold"))
    corpus = replace(corpus, wordings={name: np.eye(2, 768, 2 * at, np.float32) for at, name in enumerate(ACTIONS)})
    config = replace(generator.CONFIG, width=32, blocks=1, heads=2, column_width=16, condition_size=16)
    network = parts_trainer.make_generator(read_codec(SHIPPED)[0], config)
    pool = parts_trainer.fill_pool(parts_trainer.supply_windows(corpus, network.codec, 0), 4)
    rng, losses, steps = np.random.default_rng(0), [], 0
    batch = TokenBatch.of(pool.draw(200, rng), CODES, rng)
    for more in (0, 20):
        parts_trainer.train_generator(network, steps, corpus, pool, repeat([]), tmp_path, schedule.Schedule(0, more))
        network, steps = read_generator(tmp_path)
        torch.manual_seed(0)
        losses.append(measure_loss(network, batch, 0).item())
    assert steps == 20 and losses[1] < 0.9 * losses[0]
    torch.testing.assert_close(network.codes, read_codec(SHIPPED)[0].quantiser.codes)


@pytest.mark.slow
@pytest.mark.parametrize("steps", [0, 2])
def test_released_part_weights_are_trained_on_and_get_a_path(actor, tmp_path, steps):
    folder = shutil.copytree(Path(__file__).parents[1] / "models" / "release_0_1_0" / "parts", tmp_path / "run")
    first, corpus = read_codec(folder)[1], make_corpus(actor, ("walk", actor.walk(), "loop"))
    errors = reconstruction_errors(train_codec(corpus, folder, steps, 8, True), corpus)["part tokens"]
    assert read_codec(folder)[1] == first + steps and errors.whole < errors.pose + 0.1

import copy
import json
import multiprocessing
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from PIL import Image

import rigmate
from rigmate.core.errors import FileError, ModelError
from rigmate.models.builtin.checkpoint import read_model
from rigmate.models.builtin.denoiser import Denoiser, DenoiserConfig
from rigmate.models.format4.adapter import BASE
from rigmate.models.store import BUILT_IN, find_model
from rigmate.network.config import TaditConfig
from rigmate.training import trainer as training
from rigmate.training.batch import Noise
from rigmate.training.loss import QUIET, flow_loss
from rigmate.training.monitor import CURVES, LOG, SAMPLES
from rigmate.training.recipe import RECIPES, Recipe
from rigmate.training.trainer import CHECKPOINT, MODEL, Trainer

TINY = Recipe(width=16, blocks=1, heads=2, batches_per_step=2, rows_per_batch=20)


@pytest.fixture(scope="module")
def fitted():
    return {}


@pytest.fixture
def train(corpus, fitted, monkeypatch):
    """The text adapter and the library take far longer than a few steps, so each is made once."""
    make_untrained, build_library = training._make_untrained, training.build_library

    def once(key, make, *arguments):
        if key not in fitted:
            fitted[key] = make(*arguments)
        return copy.deepcopy(fitted[key])

    monkeypatch.setattr(training, "_make_untrained", lambda *given: once(given[1], make_untrained, *given))
    monkeypatch.setattr(training, "build_library", lambda *given: once("library", build_library, *given))

    def run(folder, steps, start=None, recipe=TINY):
        trainer = Trainer(corpus, folder, recipe, torch.device("cpu"), start)
        with ThreadPoolExecutor(2) as pool:
            losses = [trainer.step(pool) for _ in range(steps)]
        trainer.save(losses)
        return trainer, losses

    return run


@pytest.mark.slow
def test_the_loss_falls(train, tmp_path):
    _, losses = train(tmp_path, 120)
    squares = (np.array(losses) / 2) ** 2 - QUIET  # the loss is their root, and cannot reach zero
    assert squares[-20:].mean() < 0.8 * squares[:20].mean()


def test_a_resumed_run_equals_an_unbroken_one(train, tmp_path):
    train(tmp_path / "broken", 3)
    resumed, unbroken = train(tmp_path / "broken", 3)[0], train(tmp_path / "unbroken", 6)[0]
    torch.testing.assert_close(resumed.average.state_dict(), unbroken.average.state_dict(), atol=1e-7, rtol=0)


@pytest.mark.slow
def test_a_run_goes_on_from_the_built_in_weights_alone(train, tmp_path):
    before = read_model(find_model(BUILT_IN))[1]
    trainer, _ = train(tmp_path / "more", 1, start=find_model(BUILT_IN))
    assert (trainer.info.name, trainer.info.trained_steps) == ("more", before.trained_steps + 1)


def test_a_run_leaves_a_model_that_animates_from_its_own_clips(train, model, rigs, tmp_path, monkeypatch):
    monkeypatch.setattr("rigmate.models.builtin.fallback.load_encoder", lambda *_: model.prepare())
    train(tmp_path, 1)
    take = rigmate.generate(
        rigmate.load_model(tmp_path / MODEL, "cpu"), rigs["person"], "nods in agreement", seconds=1, seed=0
    )
    assert [each.partition(",")[0] for each in take.examples] == ["nod in agreement: cmu/01_01"]


def test_a_model_of_the_earlier_network_is_not_trained_further(train, tmp_path):
    with pytest.raises(ModelError, match="cannot be trained further"):
        train(tmp_path, 1, start=BASE)


def test_a_damaged_checkpoint_says_how_to_go_on(train, tmp_path):
    train(tmp_path, 1)
    (tmp_path / CHECKPOINT).write_bytes(b"half")
    with pytest.raises(ModelError, match="Delete it"):
        train(tmp_path, 1)
    (tmp_path / CHECKPOINT).unlink()
    assert train(tmp_path, 1)[0].info.trained_steps == 2


def test_a_picture_that_cannot_be_replaced_does_not_end_the_run(train, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("rigmate.training.monitor.PICTURE_ROWS", 1)
    trainer, losses = train(tmp_path, 1)
    (tmp_path / CURVES).mkdir()
    trainer.save(losses, is_last=True)
    assert CURVES in caplog.text and (tmp_path / SAMPLES).exists()


def test_an_unusable_run_folder_is_refused_before_training(corpus, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(FileError, match="taken"):
        Trainer(corpus, tmp_path / "taken", TINY, torch.device("cpu"), None)


def test_a_trainer_that_is_dropped_takes_its_workers_along(train, tmp_path):
    before = set(multiprocessing.active_children())
    train(tmp_path, 1)
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.slow
def test_the_command_trains_a_model_that_animates(built, rigs, tmp_path):
    options = ["--corpus", built[0], "--minutes", "0.005", "--width", "16", "--blocks", "1", "--heads", "2"]
    subprocess.run([sys.executable, "-m", "rigmate_server", "train", tmp_path / "mine", *options], check=True)
    take = rigmate.generate(rigmate.load_model(tmp_path / "mine" / MODEL), rigs["person"], seconds=1)
    assert (take.model, len(take.motion)) == ("mine", 31)
    logged = json.loads((tmp_path / "mine" / LOG).read_text()).keys()
    assert logged - {"in_gaps", "with_example", "without_example"} == {"step", "minutes", "loss", "held_out_loss"}
    assert all(len(Image.open(tmp_path / "mine" / name).getcolors(10**6)) > 10 for name in (CURVES, SAMPLES))


@pytest.mark.slow
def test_two_processes_train_as_one_does(built, train, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "rigmate_server",
        "train",
        tmp_path / "two",
        "--corpus",
        built[0],
        "--device",
        "cpu",
    ]
    command += ["--recipe", "small", "--minutes", "0.03", "--width", "16", "--blocks", "1", "--heads", "2"]
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "OMP_NUM_THREADS": "1"}
    processes = [subprocess.Popen(command, env=os.environ | shared | {"RANK": r, "LOCAL_RANK": r}) for r in "01"]
    try:
        assert [process.wait(timeout=300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()

    together, info = read_model(tmp_path / "two" / MODEL)
    alone, _ = train(
        tmp_path / "one", info.trained_steps, recipe=replace(RECIPES["small"], width=16, blocks=1, heads=2)
    )
    assert info.trained_windows == alone.info.trained_windows > 0
    assert together.tadit.final_layer.joint_out[-1].weight.any()
    halved = {name: tensor.half().float() for name, tensor in alone.average.tadit.state_dict().items()}
    for name in ("final_layer.joint_out.2.weight", "final_layer.root_out.2.bias"):
        torch.testing.assert_close(together.tadit.state_dict()[name], halved[name], rtol=0.01, atol=1e-6)


def test_the_paper_recipe_has_a_trunk_of_the_papers_width_and_depth():
    sizes = {field.name: getattr(RECIPES["paper"], field.name) for field in fields(DenoiserConfig)}
    with torch.device("meta"):
        trunk = Denoiser(DenoiserConfig(**sizes)).trunk
    paper = TaditConfig()
    assert (trunk.config.width, len(trunk.blocks), trunk.config.heads) == (paper.width, paper.blocks, paper.heads)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "layer"), [("graph-bias", "graph_dist_proj"), ("spec-rope", "rope_j"), ("conditioner", "tpos_pool")]
)
def test_an_ablation_leaves_its_part_without_effect(train, tmp_path, part, layer):
    def is_used(trainer):
        trainer.denoiser.zero_grad()
        batch = next(trainer.feed)[0]
        flow_loss(trainer.denoiser, batch, Noise.like(batch, 0)).backward()
        return any(each.grad.any() for name, each in trainer.denoiser.tadit.named_parameters() if layer in name)

    whole, ablated = (
        train(tmp_path / str(each), 4, recipe=replace(TINY, without=each, bodies_per_batch=2))[0]
        for each in (None, part)
    )
    assert is_used(whole) and not is_used(ablated)
    assert read_model(tmp_path / part / MODEL)[0].tadit.config.without == part


@pytest.mark.slow
def test_evaluate_sets_each_figure_beside_that_of_real_clips(built):
    command = [sys.executable, "-m", "rigmate_server", "evaluate", "--corpus", built[0], "--json"]
    found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert found["clips"] == 1
    assert {"FID", "diversity", "retrieval, top 1", "foot skating", "penetration", "jitter"} < found["motion"].keys()
    assert found["motion"]["foot skating"]["beside"] < 0.01  # the real clip only nods
    assert all(0 <= figure["model"] < 1 for figure in found["keys"]["people"].values())

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import rigmate
from rigmate.core.errors import FileError, ModelError
from rigmate.models.folder import BUILT_IN, find_model, read_model
from rigmate.training.batches import BatchSource
from rigmate.training.trainer import CHECKPOINT, MODEL, Recipe, Trainer

TINY = Recipe(width=16, blocks=1, heads=2, batches_per_step=2, tokens_per_batch=200)


@pytest.fixture
def train(corpus):
    def run(folder, steps, start=None):
        trainer = Trainer(corpus, folder, TINY, torch.device("cpu"), start)
        with ThreadPoolExecutor(2) as pool:
            losses = [trainer.step(pool) for _ in range(steps)]
        trainer.save(losses)
        return trainer, losses

    return run


def test_the_loss_falls(train, tmp_path):
    _, losses = train(tmp_path, 90)
    assert np.mean(losses[-20:]) < 0.8 * np.mean(losses[:20])


def test_a_resumed_run_equals_an_unbroken_one(train, tmp_path):
    train(tmp_path / "broken", 3)
    resumed, unbroken = train(tmp_path / "broken", 3)[0], train(tmp_path / "unbroken", 6)[0]
    torch.testing.assert_close(resumed.average.state_dict(), unbroken.average.state_dict(), atol=1e-7, rtol=0)


def test_a_run_goes_on_from_the_built_in_weights_alone(train, tmp_path):
    before = read_model(find_model(BUILT_IN))[1]
    trainer, _ = train(tmp_path / "more", 1, start=find_model(BUILT_IN))
    assert (trainer.info.name, trainer.info.trained_steps) == ("more", before.trained_steps + 1)


def test_a_damaged_checkpoint_says_how_to_go_on(train, tmp_path):
    train(tmp_path, 1)
    (tmp_path / CHECKPOINT).write_bytes(b"half")
    with pytest.raises(ModelError, match="Delete it"):
        train(tmp_path, 1)
    (tmp_path / CHECKPOINT).unlink()
    assert train(tmp_path, 1)[0].info.trained_steps == 2


def test_an_unusable_run_folder_is_refused_before_training(corpus, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(FileError, match="taken"):
        Trainer(corpus, tmp_path / "taken", TINY, torch.device("cpu"), None)


def test_about_half_the_windows_have_keys(corpus):
    source, rng = BatchSource(corpus), np.random.default_rng(0)
    keys = [keys for _ in range(30) for keys in source.draw(1000, rng).keys]
    assert 0.4 < np.mean([each.poses.any() or each.path.any() for each in keys]) < 0.6


def test_the_command_trains_a_model_that_animates(built, rigs, tmp_path):
    options = ["--corpus", built[0], "--minutes", "0.005", "--width", "16", "--blocks", "1", "--heads", "2"]
    subprocess.run([sys.executable, "-m", "rigmate_server", "train", tmp_path / "mine", *options], check=True)
    take = rigmate.generate(rigmate.load_model(tmp_path / "mine" / MODEL), rigs["person"], seconds=1)
    assert (take.model, len(take.motion)) == ("mine", 31)

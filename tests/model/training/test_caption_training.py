"""Training the caption network."""

import numpy as np
import pytest
import torch

from rigmate.core.errors import FileError
from rigmate.models import features
from rigmate.models.captions.landmarks import Landmarks
from rigmate.models.captions.matcher import Matcher
from rigmate.models.captions.network import Sizes
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.training.captioning import trainer
from rigmate.training.captioning.samples import prepare_samples
from rigmate.training.captioning.trainer import CaptionRecipe, train_matcher
from rigmate.training.captioning.validation import validate
from rigmate.training.data.catalogue import Catalogue

WORDINGS = dict(zip(["walk", "jump", "sit down"], np.eye(3)[:, None], strict=True))


@pytest.fixture(scope="module")
def samples(actor):
    made = {"walk": (actor.walk(), "loop"), "jump": (actor.jump(), "hold"), "sit down": (actor.sit_down(), "hold")}
    clips = [Clip(actor.body, PackedMotion.of(actor.body, f), name, beyond_ends=e) for name, (f, e) in made.items()]
    return prepare_samples(clips, Catalogue().actions)


def test_mirrored_landmarks_are_those_of_the_mirrored_motion(actor):
    clip, mirrored = actor.sway(20), actor.body.mirror()
    own = Landmarks.of(actor.body, features.decode(actor.body, clip))
    other = Landmarks.of(mirrored, features.decode(mirrored, features.mirror(clip)))
    np.testing.assert_allclose(own.mirror().vectors, other.vectors, atol=1e-4)


def test_it_learns_and_its_file_answers_alike(samples, tmp_path):
    matcher = train_matcher(samples, WORDINGS, tmp_path, CaptionRecipe(1, 50, 12, sizes=Sizes(16, 1)))
    matcher.write(tmp_path / "weights.safetensors")
    for each in (matcher, Matcher.read(tmp_path / "weights.safetensors")):
        assert validate(each, samples)["keyframed group"] == 1


def test_a_resumed_run_gives_the_same_weights(samples, tmp_path, monkeypatch):
    def stop_late(stage, share):
        if share > 0.6:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "SAVE_STEPS", 2)
    recipe = CaptionRecipe(2, 3, 4, sizes=Sizes(8, 1))
    with pytest.raises(KeyboardInterrupt):
        train_matcher(samples, WORDINGS, tmp_path / "broken", recipe, stop_late)
    resumed, whole = (train_matcher(samples, WORDINGS, tmp_path / name, recipe) for name in ("broken", "whole"))
    assert all(map(torch.equal, resumed.parameters(), whole.parameters()))
    with pytest.raises(FileError, match="other options"):
        train_matcher(samples, WORDINGS, tmp_path / "whole", CaptionRecipe(2, 9, 4, sizes=Sizes(8, 1)))

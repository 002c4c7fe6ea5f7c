import numpy as np
import pytest
import torch

from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core.errors import ModelError
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.video import checkpoint
from rigmate.models.video.patches import IMAGE_ENCODER, load_image_encoder
from rigmate.models.video.skin import Skin
from rigmate.network.pose_network import ABLATIONS
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.corpus import Corpus
from rigmate.training.schedule import Schedule
from rigmate.training.video import pose_batches, trainer
from rigmate.training.video.characters import Character
from rigmate.training.video.pose_batches import PoseBatches, match_tips
from rigmate.training.video.pose_loss import measure_pose_losses
from rigmate.training.video.render_store import fill_store
from rigmate.training.video.renders import Renderer
from rigmate.training.video.trainer import train_lifter, train_pose_network

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def corpus(actor):
    clip = Clip(actor.body, PackedMotion.of(actor.body, actor.walk()), "walk", "", "made up", "biped", False, "loop")
    return Corpus([clip], [], {"walk": Catalogue().named("walk")}, {"walk": np.ones((1, 768), np.float32)})


@pytest.fixture(scope="module")
def renderer(corpus, rigs, capsules, tmp_path_factory):
    rig = rigs["person"]
    skins = [Skin.of(understand(rig), rig, capsules(rig))] * 2
    return Renderer(
        corpus, [Character(tmp_path_factory.getbasetemp(), "", "people", bool(n), s) for n, s in enumerate(skins)]
    )


def test_labels_lie_on_the_figure_and_no_held_out_character_is_drawn(renderer):
    rng = np.random.default_rng(0)
    drawn = [each for _ in range(4) for each in renderer.draw(rng)]
    hits = [mask[tuple((112 * (1 + labels.tips[:, 1::-1])).astype(int).clip(0, 223).T)] for _, mask, labels in drawn]
    assert np.mean(hits) > 0.85 and {labels.character for *_, labels in drawn} == {0}


def test_a_rig_with_other_bones_is_labelled_at_the_same_places_along_the_subject(bodies):
    heads, tips, is_absent = match_tips(bodies["person"], bodies["dog"])
    np.testing.assert_allclose((heads + tips).sum(axis=1)[list(bodies["dog"].bones_of(Part.LEG, 1))], 1, atol=1e-6)
    assert tips[bodies["dog"].ankles[0], bodies["person"].ankles[0]] == pytest.approx(1)
    assert np.flatnonzero(is_absent).tolist() == list(bodies["dog"].bones_of(Part.TAIL))


@pytest.mark.parametrize("without", [None, *(pytest.param(each, marks=pytest.mark.slow) for each in ABLATIONS)])
def test_the_pose_network_learns_and_goes_on_from_its_file(renderer, tmp_path, monkeypatch, without):
    monkeypatch.setattr(trainer, "POSE_BATCHES", 1)
    monkeypatch.setattr(trainer, "POSE_BATCH_SIZE", 4)
    monkeypatch.setattr("rigmate.training.schedule.WARM_UP_STEPS", 1)
    monkeypatch.setattr(pose_batches, "INVENTED_RIGS", 0)
    batches, losses = PoseBatches(renderer, encoder := load_image_encoder(CPU)), []
    batches.add(fill_store(tmp_path / "renders", renderer, encoder, 8))
    batch = batches.draw(8, np.random.default_rng(0), CPU)
    for steps, in_all in ((1, 1), (9, 10)):
        assert train_pose_network(batches, tmp_path, Schedule(0, steps), CPU, without) == in_all
        losses.append(measure_pose_losses(checkpoint.read_pose_network(tmp_path)[0], batch)["place"].item())
    assert losses[1] < 0.9 * losses[0]


@pytest.mark.slow
def test_the_lifter_starts_from_the_built_in_model_and_leaves_it_alone(corpus, model, tmp_path):
    assert train_lifter(corpus, tmp_path, Schedule(0, 1), CPU) == 1
    change = checkpoint.read_lifter(tmp_path)[0].trunk.slots_in - model.denoiser.trunk.slots_in
    assert 0 < change.abs().max() < 1e-3


def test_a_damaged_image_encoder_is_named_with_its_cure(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (folder := tmp_path / "models--facebook--dinov2-small" / "snapshots" / "main").mkdir(parents=True)
    for name in IMAGE_ENCODER.files:
        (folder / name).write_text("cut short")
    with pytest.raises(ModelError, match=r"image encoder .* is damaged .* download it again"):
        load_image_encoder(CPU)


def test_damaged_weights_are_refused(tmp_path):
    content = bytearray((checkpoint.SHIPPED / checkpoint.POSE).read_bytes())
    content[-100] ^= 1
    (tmp_path / checkpoint.POSE).write_bytes(content)
    with pytest.raises(ModelError, match="damaged"):
        checkpoint.read_pose_network(tmp_path)

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.core import rasteriser
from rigmate.core.errors import ModelError
from rigmate.models.library.clip import Clip, PackedMotion
from rigmate.models.video import checkpoint
from rigmate.models.video.patches import IMAGE_ENCODER, Patches, load_image_encoder
from rigmate.models.video.skin import Skin
from rigmate.network.pose_network import ABLATIONS
from rigmate.network.tensors import map_tensors
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.corpus import Corpus
from rigmate.training.schedule import Schedule
from rigmate.training.video import batch_rasteriser, trainer
from rigmate.training.video.characters import Character, choose_subjects
from rigmate.training.video.figure_variation import vary_figure
from rigmate.training.video.figures import Figure, read_subjects, write_subjects
from rigmate.training.video.pose_batches import PoseRecipe
from rigmate.training.video.pose_loss import measure_pose_loss
from rigmate.training.video.rendering import render
from rigmate.training.video.scenes import SceneSource
from rigmate.training.video.target_rigs import match_tips
from rigmate.training.video.trainer import train_lifter, train_pose_network

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def corpus(actor):
    clip = Clip(actor.body, PackedMotion.of(actor.body, actor.walk()), "walk", "", "made up", "biped", False, "loop")
    return Corpus([clip], [], {"walk": Catalogue().named("walk")}, {"walk": np.ones((1, 768), np.float32)})


@pytest.fixture(scope="module")
def subjects(rigs, capsules, tmp_path_factory):
    rig, path = rigs["person"], tmp_path_factory.mktemp("subjects") / "subjects.safetensors"
    skin = Skin.of(understand(rig), rig, capsules(rig))
    characters = [Character(path, family, "people", family == "held out", skin) for family in ("held out", "other")]
    write_subjects(path, choose_subjects(characters, load_image_encoder(CPU)))
    return read_subjects(path)


@pytest.fixture(scope="module")
def scenes(corpus, subjects):
    return SceneSource(corpus, subjects, 12)[0]


def test_no_held_out_character_is_trained_on(subjects):
    assert [subject.family for subject in subjects] == ["other"]


def test_labels_lie_on_the_figure_and_its_rotations_give_its_tips_in_a_mirror_too(scenes):
    torch.manual_seed(0)
    with_own_rigs = replace(scenes, rigs=map_tensors(lambda tensor: tensor[:, :1], scenes.rigs))
    renders = render(with_own_rigs)
    for each in (renders, renders.mirror()):
        labels = each.labels
        columns, rows = (112 * (1 + labels.tips[..., :2])).long().clamp(0, 223).unbind(-1)
        assert each.masks[torch.arange(12)[:, None], rows, columns][labels.is_found].float().mean() > 0.8
        turned = labels.levers.flatten(2) @ labels.rotations.mT.flatten(1, 2)
        placed = (labels.tips - labels.tips[:, :1]) * labels.is_found[..., None]
        assert torch.cosine_similarity(turned.flatten(1), placed.flatten(1)).min() > 0.98


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 2**31))
def test_a_batch_is_rasterised_as_each_picture_is_alone(seed):
    rng = np.random.default_rng(seed)
    points, triangles = rng.uniform(-8, 40, (3, 12, 3)), rng.integers(12, size=(3, 10, 3))
    batch = batch_rasteriser.rasterise(torch.tensor(points).float(), torch.tensor(triangles), 32)
    depths = batch.to_pictures(batch.interpolate(torch.tensor(points))[:, 2], np.inf).numpy()
    for own, corners, found in zip(points, triangles, depths, strict=True):
        alone, expected = rasteriser.rasterise(own, corners, 32), np.full((32, 32), np.inf)
        expected[alone.mask] = alone.interpolate(own)[:, 2]
        assert np.isclose(found, expected, atol=0.05).mean() > 0.995


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(["person", "dog", "beetle", "eel"]), st.integers(0, 2**31))
def test_an_invented_figure_keeps_its_bones_inside_its_skin(rigs, capsules, name, seed):
    figure = Figure.of(Skin.of(understand(rigs[name]), rigs[name], capsules(rigs[name])))
    varied = vary_figure(figure, [figure], np.random.default_rng(seed))
    assert varied.body.chains == figure.body.chains
    np.testing.assert_allclose(varied.weights.sum(axis=1), 1, atol=0.01)
    assert cdist(varied.body.tips, varied.vertices).min(axis=1).mean() < 0.1 * np.ptp(varied.vertices, axis=0).max()


def test_padding_changes_no_feature(scenes):
    torch.manual_seed(0)
    renders, encoder = render(map_tensors(lambda tensor: tensor[:2], scenes)), load_image_encoder(CPU)
    summaries = [
        Patches.cut(renders.pictures, renders.masks, size).encode(encoder, encoder.merge()).summaries.float()
        for size in (None, 256)
    ]
    assert torch.cosine_similarity(*summaries).min() > 0.995


def test_a_rig_with_other_bones_is_labelled_at_the_same_places_along_the_subject(bodies):
    heads, tips, is_absent = match_tips(bodies["person"], bodies["dog"])
    np.testing.assert_allclose((heads + tips).sum(axis=1)[list(bodies["dog"].bones_of(Part.LEG, 1))], 1, atol=1e-6)
    assert tips[bodies["dog"].ankles[0], bodies["person"].ankles[0]] == pytest.approx(1)
    assert np.flatnonzero(is_absent).tolist() == list(bodies["dog"].bones_of(Part.TAIL))


@pytest.mark.parametrize("without", [None, *(pytest.param(each, marks=pytest.mark.slow) for each in ABLATIONS)])
def test_the_pose_network_learns_and_goes_on_from_its_file(corpus, subjects, scenes, tmp_path, monkeypatch, without):
    monkeypatch.setattr(trainer, "ON_A_CPU", PoseRecipe(2, 1, 4, 0))
    monkeypatch.setattr(trainer, "CONFIG", replace(trainer.CONFIG, width=32, blocks=2, changed_layers=1, rank=2))
    monkeypatch.setattr("rigmate.training.schedule.WARM_UP_STEPS", 1)
    torch.manual_seed(0)
    renders, encoder, losses = render(map_tensors(lambda tensor: tensor[:6], scenes)), load_image_encoder(CPU), []
    pictures = Patches.cut(renders.pictures, renders.masks).encode(encoder, encoder.merge())
    for steps, in_all in ((1, 1), (15, 16)):
        assert train_pose_network(corpus, subjects, tmp_path, Schedule(0, steps), CPU, without) == in_all
        network = checkpoint.read_pose_network(tmp_path)[0]
        losses.append(measure_pose_loss(network, pictures, renders.labels).item())
    assert losses[1] < 0.95 * losses[0]
    assert all(change.any() for change in network.encoder_changes().values())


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

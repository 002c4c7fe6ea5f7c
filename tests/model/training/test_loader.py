import threading
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest
import torch

from rigmate.models.builtin.denoiser import Denoiser, DenoiserConfig
from rigmate.models.builtin.text_adapter import CODE_SIZE
from rigmate.models.features import CHANNELS, PATH
from rigmate.models.library.traits import Traits
from rigmate.models.sampling.conditioning import KeyCondition
from rigmate.network.tensors import map_tensors, tensors_in, to_device
from rigmate.training.batch import Batch, Noise
from rigmate.training.dataset import draw_windows
from rigmate.training.loader import MOST_SHOWINGS, draw_batch, repeat_while_waiting
from rigmate.training.loss import flow_loss, window_losses
from rigmate.training.shards import Piece, Shard

CODES = {"sway": np.ones((1, CODE_SIZE))}


def make_denoiser():
    """With random weights throughout: a layer that starts at zero would hide what leaks into it."""
    torch.manual_seed(0)
    denoiser = Denoiser(DenoiserConfig(width=16, blocks=1, heads=2))
    for parameter in denoiser.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return denoiser


def make_shard(actor, frames=50, ends=("cut", "hold", "loop")):
    actions = Traits("sway", travel="forward"), Traits("sway", kind="event", signal="nodding", bones="head")
    clip = actor.sway(frames).astype(np.float32)
    return Shard(actor.body, [Piece(clip, (action,), each, False) for action in actions for each in ends], clip / 9)


@pytest.fixture(scope="module")
def by_body(actors):
    """On bodies of three sizes. The first window of each has a short gap, so that the loss of gaps is met too."""
    found, rng, keyed = [], np.random.default_rng(0), np.isin(range(36), [0, 1, 20, 35])
    for actor in (actors[name] for name in ("person", "dog", "lamp")):
        first, *others = draw_windows(make_shard(actor), CODES, 36, 4, rng)
        keys = KeyCondition.from_features(first.features, np.tile(keyed[:, None], len(actor.body)), keyed)
        found.append((actor.body, [replace(first, keys=keys), *others]))
    return found


@torch.no_grad()
def test_padding_does_not_change_a_windows_loss(by_body, monkeypatch):
    monkeypatch.setattr("rigmate.training.loss.prefers_bfloat16", lambda device: False)
    denoiser, together = make_denoiser(), Batch.of(by_body)
    noise, alone = Noise.like(together, 0), []
    noise.t[::4] = 0
    assert together.bodies.trees.padding.any() and together.is_gap[::4].all()
    for number, (body, windows) in enumerate(by_body):
        own = map_tensors(lambda tensor, number=number: tensor.chunk(len(by_body))[number], noise)
        own = replace(own, tokens=own.tokens[:, :, : len(body)])
        alone.append(window_losses(denoiser, Batch.of([(body, windows)]), own))
    torch.testing.assert_close(window_losses(denoiser, together, noise), torch.cat(alone), rtol=1e-4, atol=0)


def test_a_padded_batch_has_a_finite_gradient_in_bfloat16(by_body, monkeypatch):
    monkeypatch.setattr("rigmate.training.loss.prefers_bfloat16", lambda device: True)
    denoiser, batch = make_denoiser(), Batch.of([(body, windows[:1]) for body, windows in by_body])
    flow_loss(denoiser, batch, Noise.like(batch, 0)).backward()
    assert all(each.grad.isfinite().all() for each in (*denoiser.trunk.parameters(), *denoiser.tadit.parameters()))


def test_a_bridge_tells_how_far_astray_the_body_is_once_it_is_bent_to_the_next_key(by_body):
    (body, windows), keyed = by_body[0], np.isin(range(36), [0, 1, 2, 20])
    window, residual = np.zeros((2, 36, len(body), CHANNELS))
    keys = KeyCondition.from_features(window, np.tile(keyed[:, None], len(body)), keyed)
    residual[:, 0, PATH[0]] = np.random.default_rng(0).normal(size=36)
    batch = Batch.of([(body, [replace(windows[0], features=window, keys=keys)])])

    walked = keys.features_of(residual)[2:20, 0, PATH[0]].cumsum()
    expected = np.zeros(36)
    expected[3:21] = walked - walked[-1] * np.arange(1, 19) / 18
    np.testing.assert_allclose(batch.bridges[0].numpy() @ residual[:, 0, PATH[0]], expected, atol=5e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_finds_the_gradient_that_the_cpu_finds(by_body):
    batch, gradients = Batch.of(by_body), []
    for device in map(torch.device, ("cpu", "cuda")):
        denoiser = make_denoiser().to(device)
        flow_loss(denoiser, *to_device((batch, Noise.like(batch, 0)), device)).backward()
        trained = (*denoiser.trunk.parameters(), *denoiser.tadit.parameters())
        gradients.append(torch.cat([each.grad.flatten().cpu() for each in trained]))
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99


def test_about_half_the_windows_have_keys_and_many_an_example(actors):
    keys = [each.keys for each in draw_windows(make_shard(actors["lamp"]), CODES, 36, 200, np.random.default_rng(0))]
    assert 0.4 < np.mean([each.poses.any() or each.path.any() for each in keys]) < 0.6
    assert 0.3 < np.mean([each.guided.any() for each in keys]) < 0.6


@pytest.mark.parametrize("name", ["person", "beetle", "eel"])
@pytest.mark.parametrize(("frames", "ends"), [(2, "hold"), (2, "loop"), (18, "cut"), (250, "hold")])
def test_pieces_of_any_length_make_a_batch(actors, name, frames, ends):
    batch = draw_batch([make_shard(actors[name], frames, [ends])], CODES, 40, np.random.default_rng(frames))
    assert len(batch) and all(tensor.isfinite().all() for tensor in tensors_in(batch))


def test_a_body_with_only_short_pieces_keeps_its_place_in_a_batch(actors):
    shards = [make_shard(actors["dog"], 18, ["cut"]), make_shard(actors["eel"])]
    assert len(draw_batch(shards, CODES, 24, np.random.default_rng(0)).bodies.slots) == 2


def test_a_batch_is_shown_again_while_the_next_is_drawn_but_not_for_ever():
    is_drawn = threading.Event()

    def fresh():
        for number in count():
            yield [torch.tensor(number)]
            is_drawn.wait()

    steps = repeat_while_waiting(fresh(), torch.device("cpu"), memory=1e6)
    first = [int(step[0]) for step in islice(steps, MOST_SHOWINGS)]
    threading.Timer(0.05, is_drawn.set).start()
    assert (first, int(next(steps)[0])) == ([0] * MOST_SHOWINGS, 1)

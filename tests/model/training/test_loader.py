import threading
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest
import torch

from rigmate.anatomy.understand import understand
from rigmate.models.builtin.checkpoint import read_model
from rigmate.models.features import CHANNELS, PATH
from rigmate.models.sampling.conditioning import KeyCondition
from rigmate.models.store import BUILT_IN, find_model
from rigmate.network.tensors import map_tensors, to_device
from rigmate.training.dataset import ExampleSource
from rigmate.training.loader import MOST_SHOWINGS, Batch, Noise, repeat_while_waiting
from rigmate.training.loss import flow_loss


@pytest.fixture(scope="module")
def denoiser():
    return read_model(find_model(BUILT_IN))[0]


@pytest.fixture(scope="module")
def examples(corpus, rigs):
    """On bodies of two sizes."""
    source, rng = ExampleSource(corpus.clips, corpus), np.random.default_rng(0)
    small = source.subject(rng)
    return source.draw([small, replace(small, body=understand(rigs["person"]).body)], 900, rng)


def test_padding_does_not_change_a_bodys_loss(denoiser, examples, monkeypatch):
    monkeypatch.setattr("rigmate.training.loss.prefers_bfloat16", lambda device: False)
    together = Batch.of(examples)
    noise, alone = Noise.like(together, 0), []
    assert together.bodies.padding.any()
    for number, each in enumerate(examples):
        own = map_tensors(lambda tensor, number=number: tensor.chunk(len(examples))[number], noise)
        alone.append(flow_loss(denoiser, Batch.of([each]), replace(own, tokens=own.tokens[:, :, : len(each.body)])))
    torch.testing.assert_close(flow_loss(denoiser, together, noise), torch.stack(alone).mean(), rtol=1e-4, atol=0)


def test_a_bridge_tells_how_far_astray_the_body_is_once_it_is_bent_to_the_next_key(examples):
    bones, keyed = len(examples[0].body), np.isin(range(36), [0, 1, 2, 20])
    window, residual = np.zeros((2, 36, bones, CHANNELS))
    keys = KeyCondition.from_features(window, np.tile(keyed[:, None], bones), keyed)
    residual[:, 0, PATH[0]] = np.random.default_rng(0).normal(size=36)
    batch = Batch.of([replace(examples[0], windows=window[None], keys=[keys])])

    walked = keys.features_of(residual)[2:20, 0, PATH[0]].cumsum()
    expected = np.zeros(36)
    expected[3:21] = walked - walked[-1] * np.arange(1, 19) / 18
    np.testing.assert_allclose(batch.bridges[0].numpy() @ residual[:, 0, PATH[0]], expected, atol=5e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_finds_the_gradient_that_the_cpu_finds(examples):
    batch, gradients = Batch.of(examples), []
    for device in map(torch.device, ("cpu", "cuda")):
        denoiser = read_model(find_model(BUILT_IN))[0].to(device)
        flow_loss(denoiser, *to_device((batch, Noise.like(batch, 0)), device)).backward()
        gradients.append(torch.cat([each.grad.flatten().cpu() for each in denoiser.tadit.parameters()]))
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99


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

"""The part-token autoencoder."""

import numpy as np
import pytest
import torch

from rigmate.anatomy.groups import NO_GROUP, Group, groups_of
from rigmate.anatomy.understand import understand
from rigmate.core.errors import ModelError
from rigmate.models.features import CHANNELS
from rigmate.models.parts.codec import describe_body, load_shipped_codec, read_codec, transfer_by_tokens
from rigmate.network.part_vqvae import ResidualQuantiser
from rigmate.training.parts.codec_trainer import attention_loss


@pytest.mark.parametrize("name", ["person", "dog"])
def test_each_token_looks_at_its_own_group(rigs, name):
    body = understand(rigs[name]).body
    motion = torch.randn(1, 24, len(body), CHANNELS, generator=torch.Generator().manual_seed(0)) / 3
    tokens, attention = load_shipped_codec().encode(motion, describe_body(body))
    groups = groups_of(body)
    assert tokens.shape[1:3] == (6, len(Group))
    for group in set(groups):
        assert attention[..., group, groups == group].sum(-1).mean() > 0.9


def test_joints_in_no_group_add_nothing_to_the_attention_loss(rigs):
    groups = torch.from_numpy(groups_of(understand(rigs["beetle"]).body))
    logits = torch.randn(2, len(Group), len(groups), generator=torch.Generator().manual_seed(0), requires_grad=True)
    attention_loss(logits.softmax(-1), groups).backward()
    assert (groups == NO_GROUP).sum() == 4
    assert logits.grad[..., groups == NO_GROUP].abs().max() < 1e-3 * logits.grad.abs().max()


def test_each_stage_of_quantisation_comes_closer():
    torch.manual_seed(0)
    quantiser = ResidualQuantiser(32, 4, 4)
    for _ in range(150):
        quantiser.indices_of(torch.randn(128, 4))
    vectors, errors = torch.randn(256, 4), []
    terms = quantiser.codes[quantiser.eval().indices_of(vectors)] * quantiser.scales[:, None]
    errors = (terms.cumsum(1) - vectors[:, None]).square().mean((0, 2))
    assert (errors[1:] < 0.6 * errors[:-1]).all()
    torch.testing.assert_close(quantiser.vectors_of(quantiser.indices_of(vectors)), terms.sum(1))


@pytest.mark.parametrize("frames", [1, 8, 9, 16, 23, 50])
def test_a_clip_of_any_length_comes_back_whole(rigs, frames):
    body = understand(rigs["dog"]).body
    made = transfer_by_tokens(load_shipped_codec(), np.zeros((frames, len(body), CHANNELS)), body, body)
    assert made.shape == (frames, len(body), CHANNELS)
    assert np.abs(made[..., :3]).mean() < 0.15


def test_a_folder_without_an_autoencoder_is_refused(tmp_path):
    with pytest.raises(ModelError, match="holds no part-token"):
        read_codec(tmp_path)

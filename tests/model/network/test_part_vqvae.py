"""The part-token autoencoder."""

import numpy as np
import pytest
import torch

from rigmate.anatomy.groups import NO_GROUP, Group, groups_of
from rigmate.anatomy.understand import understand
from rigmate.core.errors import ModelError
from rigmate.models import features
from rigmate.models.features import CHANNELS
from rigmate.models.parts.codec import (
    decode_clip,
    describe_body,
    encode_clips,
    load_shipped_codec,
    read_codec,
    transfer_by_tokens,
)
from rigmate.models.parts.generator import tokenise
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


def test_a_curved_walk_comes_back_on_its_own_path(actor):
    clip, codec, skeleton = actor.walk(120), load_shipped_codec(), describe_body(actor.body)
    clip[:, 0, features.PATH[2]] = 0.3
    made = decode_clip(codec, codec.quantiser(encode_clips(codec, clip[None], skeleton)[0]), skeleton)
    truth, back = (features.decode(actor.body, each).tips for each in (clip, made))
    assert np.abs(truth[-1, 0]).max() > 3 and np.linalg.norm(back - truth, axis=-1).mean() < 0.06


def test_a_token_that_is_replaced_changes_only_its_own_part(actor):
    codec, skeleton, groups = load_shipped_codec(), describe_body(actor.body), groups_of(actor.body)
    walk, wave = tokenise(codec, np.stack([actor.walk(68), actor.wave(1)[:68]]), actor.body)
    mixed = walk.where(torch.arange(len(Group) + 1)[:, None] != Group.LEFT_FORE, wave)
    changes = np.abs(decode_clip(codec, mixed, skeleton) - decode_clip(codec, walk, skeleton)).mean(axis=(0, 2))
    assert changes[groups != Group.LEFT_FORE].max() < 0.05 * changes[groups == Group.LEFT_FORE].max()


@pytest.mark.parametrize("frames", [1, 8, 9, 16, 23, 50])
def test_a_clip_of_any_length_comes_back_whole(rigs, frames):
    body = understand(rigs["dog"]).body
    made = transfer_by_tokens(load_shipped_codec(), np.zeros((frames, len(body), CHANNELS)), body, body)
    assert made.shape == (frames, len(body), CHANNELS)
    assert np.abs(made[..., :3]).mean() < 0.15


def test_a_folder_without_an_autoencoder_is_refused(tmp_path):
    with pytest.raises(ModelError, match="holds no part-token"):
        read_codec(tmp_path)

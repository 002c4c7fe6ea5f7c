"""The network of the `parts` model, and what it is told about a window."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from ...anatomy.body import Body, Plan
from ...anatomy.groups import Group
from ...core.arrays import Floats
from ...network.maskgit import MaskGit, MaskGitConfig
from ...network.part_vqvae import PartAutoencoder
from .. import features
from ..builtin.slots import SLOTS, assign_slots
from ..builtin.targets import TARGET_SIZE
from ..builtin.text_adapter import CODE_SIZE, TextAdapter
from ..sampling.windows import WindowSizes
from .codec import DEFAULT_CONFIG, describe_body, encode_clips, find_present_parts

FRAMES_PER_ROW = DEFAULT_CONFIG.frames_per_row
WINDOW_SIZES = WindowSizes(10 * FRAMES_PER_ROW, 40 * FRAMES_PER_ROW, 2 * FRAMES_PER_ROW)
BUILD_SIZE = 4 * SLOTS + len(Plan)
PATH_COLUMN = len(Group)
CONFIG = MaskGitConfig(
    columns=len(Group) + 1,
    token_size=DEFAULT_CONFIG.token_size,
    codes=DEFAULT_CONFIG.codes,
    prompt_size=CODE_SIZE + TARGET_SIZE + BUILD_SIZE,
    max_rows=WINDOW_SIZES.longest // FRAMES_PER_ROW,
)


class PartGenerator(nn.Module):
    """A generator means nothing without the tokenizer and the text adapter that it was trained with."""

    def __init__(self, codec: PartAutoencoder, config: MaskGitConfig = CONFIG) -> None:
        super().__init__()
        self.codec, self.text_adapter = codec.requires_grad_(False), TextAdapter().requires_grad_(False)
        self.maskgit = MaskGit(replace(config, token_size=codec.config.token_size, codes=codec.config.codes))

    @property
    def codes(self) -> Tensor:
        return self.codec.quantiser.codes


def describe_build(body: Body) -> Floats:
    """(BUILD_SIZE,): which slots have bones, where those end, and the body's plan."""
    shares = assign_slots(body)
    ends = shares.T @ np.column_stack([0.5 * np.ones(len(body)), np.arcsinh(body.tips)])
    return np.concatenate([(ends / np.maximum(shares.sum(axis=0), 1)[:, None]).ravel(), np.eye(len(Plan))[body.plan]])


def join_prompt(code: Floats, targets: Floats, build: Floats) -> Tensor:
    return torch.from_numpy(np.concatenate([0.5 * code, targets, build], dtype=np.float32))


def list_columns(body: Body) -> Tensor:
    """(columns,): those that the body has."""
    return torch.from_numpy(np.append(find_present_parts(body), True))


def tokenise(codec: PartAutoencoder, clips: Floats, body: Body) -> Tensor:
    """Features (N, F, B, channels) to unrounded tokens. Flight is the generator's flag, and no token holds it."""
    clips = clips.copy()
    clips[:, :, features.flight_flag_bones(body), features.CONTACT] = 0
    tokens = encode_clips(codec, clips, describe_body(body))
    return tokens * list_columns(body)[:, None].to(tokens.device)

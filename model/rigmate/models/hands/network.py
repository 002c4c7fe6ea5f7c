"""An MLP from an action's words and an arm's motion to the odds of each hand shape."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ...anatomy.fingers import Shape
from ...core.arrays import Floats
from ...core.errors import ModelError
from ..language.stems import list_stems
from ..tensor_file import DamagedFileError, read_tensors, write_tensors
from .arm_features import SIZE

WEIGHTS = Path(__file__).with_name("weights.safetensors")
FORMAT = "1"
WORD_WIDTH, WIDTH = 40, 128
SHORTEST_STEM = 3


def list_tokens(phrase: str, action: str | None = None) -> set[str]:
    """Words and not a text code, which only one model has and which changes whenever that is trained."""
    stems = {stem for stem in list_stems(f"{phrase} {action or ''}".lower()) if len(stem) >= SHORTEST_STEM}
    return stems | {f"action:{action}"} if action else stems


class HandNetwork(nn.Module):
    def __init__(self, tokens: Sequence[str]) -> None:
        super().__init__()
        self.numbers = {token: number for number, token in enumerate(tokens, 1)}  # 0 pads
        self.words = nn.Embedding(len(tokens) + 1, WORD_WIDTH, padding_idx=0)
        self.words_in, self.motion_in = nn.Linear(WORD_WIDTH, WIDTH), nn.Linear(SIZE + 1, WIDTH)
        self.mlp = nn.Sequential(nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, len(Shape)))

    def forward(self, tokens: Tensor, features: Tensor, roles: Tensor) -> Tensor:
        """Logits (..., shapes) from tokens (..., N), features (..., SIZE) and roles (...).

        A role is 1 for the acting arm, -1 for the other, and 0 if that is not known.
        """
        words = self.words(tokens).amax(-2).relu()  # by the maximum, so that a long prompt does not drown its verb
        return self.mlp(self.words_in(words) + self.motion_in(torch.cat([features, roles[..., None]], -1)))

    def number_tokens(self, tokens: set[str]) -> list[int]:
        return sorted(self.numbers[token] for token in tokens if token in self.numbers)

    @torch.inference_mode()
    def predict(self, tokens: set[str], features: Floats, roles: Sequence[int]) -> Floats:
        """The chances (arms, samples, shapes), from features (arms, samples, SIZE) and each arm's role."""
        each_sample = np.repeat(np.array(roles, np.float32)[:, None], features.shape[1], axis=1)
        numbers = torch.tensor([0, *self.number_tokens(tokens)])
        return self(numbers, torch.from_numpy(features), torch.from_numpy(each_sample)).softmax(-1).numpy()

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        try:
            file = read_tensors(path)
        except (OSError, DamagedFileError) as error:
            raise ModelError(f"The hand network {path} cannot be read ({error}). Install Rigmate again.") from error
        if (found := file.metadata.get("format")) != FORMAT:
            raise ModelError(f"The hand network {path} has format {found}, not {FORMAT}. Install Rigmate again.")
        network = cls(json.loads(file.metadata["tokens"]))
        network.load_state_dict(file.tensors)
        return network

    def save(self, path: Path) -> None:
        tensors = {name: tensor.half() for name, tensor in self.state_dict().items()}
        write_tensors(
            path, tensors, {"format": FORMAT, "tokens": json.dumps(list(self.numbers), separators=(",", ":"))}
        )

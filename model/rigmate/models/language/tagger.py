"""The reader's network: a BiGRU that gives each word a tag and each field a class."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import torch
from torch import Tensor, nn

from .words import is_foreign

WordVectors = Callable[[Sequence[str]], Tensor]

EMBEDDING = 768
INPUTS = EMBEDDING + 1  # and whether the word is in digits
WIDTH = 96
HIDDEN = 80


class Tag(IntEnum):
    FIRST = 0  # a word of the first action
    SECOND = 1
    DROPPED = 2
    EXCLUDED = 3
    COUNT = 4  # from here on, a number to be parsed
    DEGREES = 5
    METRES_PER_SECOND = 6
    KILOMETRES_PER_HOUR = 7
    MILES_PER_HOUR = 8


# The classes of the fields of a Reading. The first is the default.
FIELDS: dict[str, tuple[float | None, ...]] = {
    "is_simultaneous": (False, True),
    "side": (0, 1, -1),
    "direction": (None, 0.0, 45.0, 90.0, 135.0, 180.0, -135.0, -90.0, -45.0),
    "turn_side": (0, 1, -1),
    "turn": (None, 0.0, 90.0, 180.0, 270.0, 360.0),
    "pace": (0, 1, -1),
    "amount": (0, 1, -1),
}


def embed_words(keys: Sequence[str], word_vectors: WordVectors) -> Tensor:
    """(N, INPUTS), at unit variance. A foreign word is all zeros, as is a word that training has masked."""
    inputs = torch.zeros(len(keys), INPUTS)
    if known := [index for index, key in enumerate(keys) if not is_foreign(key)]:
        vectors = word_vectors([keys[index] for index in known]).float().cpu()
        inputs[known, :EMBEDDING] = nn.functional.layer_norm(vectors, [EMBEDDING])
    inputs[:, EMBEDDING] = torch.tensor([EMBEDDING**0.5 * key[-1].isdigit() for key in keys])
    return inputs


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Linear(INPUTS, WIDTH)
        self.lower = nn.GRU(WIDTH, HIDDEN, batch_first=True, bidirectional=True)
        self.upper = nn.GRU(2 * HIDDEN, HIDDEN, batch_first=True, bidirectional=True)
        self.tags = nn.Linear(2 * HIDDEN, len(Tag))
        self.evidence = nn.Linear(2 * HIDDEN, 2 * HIDDEN)
        self.fields = nn.Linear(2 * HIDDEN, sum(map(len, FIELDS.values())))

    def forward(self, inputs: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """From (B, N, INPUTS) to logits: (B, N, tags), and (B, classes) for each field."""
        states = self.lower(self.projection(inputs))[0]
        states = states + self.upper(states)[0]
        # A maximum, so that one word counts as much in a long sentence as in a short one.
        fields = self.fields(self.evidence(states).max(1).values)
        return self.tags(states), dict(zip(FIELDS, fields.split([*map(len, FIELDS.values())], -1), strict=True))

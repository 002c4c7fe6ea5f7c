"""What a model knows of words, beyond its text adapter: its actions, their directions, and slow from fast."""

import json
import re
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from scipy.special import softmax

from ...anatomy.body import Plan
from ...core.arrays import Bools, Floats, Ints, unit
from ..sampling.conditioning import TextCondition
from ..tensor_file import read_tensors

FAMILIAR = 1.16  # of 2: a prompt's likeness to an action, as a code plus as an embedding
AS_NEAR = 0.3  # two actions this close in likeness are both what a loose wording means
SETTLED = 0.9  # codes this near are of one action
SUGGESTIONS = 3
UNSURE = 0.3  # a probe that is less sure than this is not heeded
SURE = 0.8
MOST_WORDS = 32
OWN_PACE = 0.25
TEMPO = 1.4  # how much faster "quickly" is, and how much slower "slowly"


@dataclass(frozen=True, eq=False)
class Lexicon:
    """For A actions, fitted to their wordings.

    codes       (A, C) and
    centres     (A, E) the mean of each one's codes and embeddings
    left_code   (C,) in training, added to the code of a prompt that says left, and taken from one that says right
    plans       (A, plans) the builds of body that it was trained on
    mirrors     (A,) the action with left and right swapped
    sides       (A,) 1 for left, -1 for right, 0 for neither
    paces       (A,) the share of its wordings that say fast, less the share that say slow
    side_probe  (3, E + 1) logistic regressions on an embedding: for right, neither and left,
    pace_probe  (3, E + 1) and for slow, neither and fast
    """

    names: tuple[str, ...]
    codes: Floats
    centres: Floats
    left_code: Floats
    plans: Bools
    mirrors: Ints
    sides: Ints
    paces: Floats
    side_probe: Floats
    pace_probe: Floats

    def action_of(self, code: Floats) -> int:
        return int((unit(self.codes) @ code).argmax())

    def interpret(self, embedding: Floats, words: Floats, code: Floats, plan: Plan) -> TextCondition:
        """From the embeddings of the prompt (E,) and of its words (W, E), and the adapter's code for it."""
        action, likeness = self.action_of(code), unit(self.codes) @ unit(code) + unit(self.centres) @ embedding
        own = [each for each in np.argsort(-likeness) if self.plans[each, plan]]
        # The encoder barely tells left from right, and the network is right-handed: left is right in a mirror.
        side = round(_run_probe(self.side_probe, embedding, words)) or -abs(self.sides[action])
        if self.sides[action] > 0:
            code = code + self.codes[self.mirrors[action]] - self.codes[action]
        return TextCondition(
            code=code - abs(side) * self.left_code,
            tempo=self._tempo(_run_probe(self.pace_probe, embedding, words), action),
            is_known=bool(own and likeness[own[0]] > max(FAMILIAR, likeness.max() - AS_NEAR)),
            nearest=tuple(self.names[each] for each in own[:SUGGESTIONS]),
            is_mirrored=bool(side > 0),
        )

    def _tempo(self, pace: float, action: int) -> float:
        """A slow walk is not slowed twice. But a sprint is much like any run, so "fast" must add to it."""
        has_pace = np.sign(pace) * self.paces >= OWN_PACE
        if (unit(self.codes[~has_pace]) @ unit(self.codes[action])).max(initial=0) < SETTLED:
            return 1.0
        return float(TEMPO ** (np.sign(pace) * np.clip((abs(pace) - UNSURE) / UNSURE, 0, 1)))

    @classmethod
    def from_file(cls, path: Path, checksum: str | None = None) -> "Lexicon":
        file = read_tensors(path, checksum)
        file.check_zero_runs()
        names = tuple(json.loads(file.metadata["names"]))
        arrays = (file.tensors[field.name].numpy() for field in fields(cls)[1:])
        return cls(names, *(each.astype(float) if each.dtype.kind == "f" else each for each in arrays))


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", text.lower())))[:MOST_WORDS]


def _run_probe(probe: Floats, embedding: Floats, words: Floats) -> float:
    """From -1 to 1. One word hardly shows in a sentence's embedding, so words that leave no doubt go first."""
    rows = np.pad(np.vstack([embedding, words]), [(0, 0), (0, 1)], constant_values=1)
    opinions = softmax(rows @ probe.T, axis=1) @ [-1, 0, 1]
    sure = opinions[1:][np.abs(opinions[1:]) > SURE]
    return float(sure.mean() if len(sure) else opinions[0])

"""What a model knows of words, beyond its text adapter: its actions, their directions, and slow from fast."""

import json
import re
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax

from ...anatomy.body import Plan
from ...core.arrays import Bools, Floats, Ints, length, unit
from ..sampling.conditioning import TextCondition
from ..tensor_file import read_tensors, write_tensors

FAMILIAR = 1.16  # of 2: a prompt's likeness to an action, as a code plus as an embedding
AS_NEAR = 0.3  # two actions this close in likeness are both what a loose wording means
SAME_MEANING = 0.55  # an embedding this near an action's centre means that action
SETTLED = 0.9  # a code that is less near than this to every action's lies between them
SAME_GAIT = 0.55  # codes this near are of one gait, as a trot and a run are
ROUND_A_BEND = " and turn right"  # after the name of a gait
EVERYDAY = 0.04  # the head start of a common action over a rare one
SUGGESTIONS = 3
UNSURE = 0.3  # a probe that is less sure than this is not heeded
SURE = 0.8
MOST_WORDS = 32
OWN_PACE = 0.25
TEMPO = 1.4  # how much faster "quickly" is, and how much slower "slowly"
# At the end, as against "with the left hand":
GOES_ASIDE = re.compile(r"\b(to(wards?)? (\w+ )?)?(left|right)(wards?)?\W*$", re.IGNORECASE)
GOES_BACKWARD = re.compile(r"\b(backwards?|in reverse)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Lexicon:
    """For A actions, fitted to their wordings.

    codes       (A, C) and
    centres     (A, E) the mean of each one's codes and embeddings
    left_code   (C,) in training, added to the code of a prompt that says left, and taken from one that says right
    plans       (A, plans) the builds of body that it was trained on
    weights     (A,) how often it was drawn
    mirrors     (A,) the action with left and right swapped
    sides       (A,) 1 for left, -1 for right, 0 for neither
    paces       (A,) the share of its wordings that say fast, less the share that say slow
    ahead       (A,) whether it travels straight ahead
    side_probe  (3, E + 1) logistic regressions on an embedding: for right, neither and left,
    pace_probe  (3, E + 1) and for slow, neither and fast
    """

    names: tuple[str, ...]
    codes: Floats
    centres: Floats
    left_code: Floats
    plans: Bools
    weights: Floats
    mirrors: Ints
    sides: Ints
    paces: Floats
    ahead: Bools
    side_probe: Floats
    pace_probe: Floats

    def is_better_bare(self, code: Floats, bare: Floats) -> bool:
        """Given a prompt's codes with and without its "to the left", which can drown the verb."""
        is_gait = self._likeness_to_turning_gaits(bare).max() > SETTLED
        return self._is_settled(bare) and bool(is_gait or not self._is_settled(code))

    def _likeness_to_turning_gaits(self, code: Floats) -> Floats:
        """(A,): for each action that is a gait round a bend, how near the code is to that gait going straight."""
        near = dict(zip(self.names, unit(self.codes) @ unit(code), strict=True))
        return np.array([near.get(each.removesuffix(ROUND_A_BEND), 0) * each.endswith(ROUND_A_BEND) for each in near])

    def _is_settled(self, code: Floats) -> bool:
        return bool((unit(self.codes) @ unit(code)).max() > SETTLED)

    def interpret(self, prompt: str, embedding: Floats, words: Floats, code: Floats, plan: Plan) -> TextCondition:
        """From the embeddings of the prompt (E,) and of its words (W, E), and the adapter's code for it."""
        codes, by_words, is_own = unit(self.codes), unit(self.centres) @ embedding, self.plans[:, plan]
        action = int((codes @ code).argmax())
        best_own = int(np.where(is_own, by_words + EVERYDAY * np.log(self.weights), -1).argmax())
        if not is_own[action] and is_own[best_own] and by_words[best_own] > max(SAME_MEANING, by_words[action] - 0.05):
            action, code = best_own, codes[best_own] * length(code)  # "walks" is also what a snake does
        likeness = codes @ unit(code) + by_words
        own = [each for each in np.argsort(-likeness) if is_own[each]]
        is_known = bool(own and likeness[own[0]] > max(FAMILIAR, likeness.max() - AS_NEAR))
        if is_known and own[0] == action and not self._is_settled(code):
            code = codes[action] * length(code)  # between two kinds of walk, the network may well stand still

        side, goes_ahead = round(_run_probe(self.side_probe, embedding, words)), self.ahead[action]
        if side and goes_ahead and GOES_ASIDE.search(prompt):
            turning = is_own * self._likeness_to_turning_gaits(code)
            if turning.max() > SAME_GAIT:
                action, code = int(turning.argmax()), codes[turning.argmax()] * length(code)
            else:
                is_known = False
        # The encoder barely tells left from right, and the network is right-handed: left is right in a mirror.
        side = side or -abs(self.sides[action])
        if self.sides[action] > 0:
            code = code + self.codes[self.mirrors[action]] - self.codes[action]
        return TextCondition(
            code=code - abs(side) * self.left_code,
            tempo=self._tempo(_run_probe(self.pace_probe, embedding, words), action),
            is_known=is_known,
            nearest=tuple(self.names[each] for each in own[:SUGGESTIONS]),
            is_mirrored=bool(side > 0),
            is_reversed=bool(goes_ahead and GOES_BACKWARD.search(prompt) and "forward" not in prompt.lower()),
        )

    def _tempo(self, pace: float, action: int) -> float:
        """A slow walk is not slowed twice. But a sprint is much like any run, so "fast" must add to it."""
        has_pace = np.sign(pace) * self.paces >= OWN_PACE
        if (unit(self.codes[~has_pace]) @ unit(self.codes[action])).max(initial=0) < SETTLED:
            return 1.0
        return float(TEMPO ** (np.sign(pace) * np.clip((abs(pace) - UNSURE) / UNSURE, 0, 1)))

    def write(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        halved = {name: each.astype(np.float16) if each.dtype.kind == "f" else each for name, each in arrays.items()}
        write_tensors(
            path, {name: torch.tensor(each) for name, each in halved.items()}, {"names": json.dumps(self.names)}
        )

    @classmethod
    def from_file(cls, path: Path, checksum: str | None = None) -> "Lexicon":
        file = read_tensors(path, checksum)
        file.check_zero_runs()
        names = tuple(json.loads(file.metadata["names"]))
        arrays = {"ahead": np.zeros(len(names), bool)} | {
            name: each.numpy().copy() for name, each in file.tensors.items()
        }
        return cls(
            names, **{name: each.astype(float) if each.dtype.kind == "f" else each for name, each in arrays.items()}
        )


def strip_direction(prompt: str) -> str:
    return GOES_ASIDE.sub("", prompt).strip() or prompt


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", text.lower())))[:MOST_WORDS]


def _run_probe(probe: Floats, embedding: Floats, words: Floats) -> float:
    """From -1 to 1. One word hardly shows in a sentence's embedding, so words that leave no doubt go first."""
    rows = np.pad(np.vstack([embedding, words]), [(0, 0), (0, 1)], constant_values=1)
    opinions = softmax(rows @ probe.T, axis=1) @ [-1, 0, 1]
    sure = opinions[1:][np.abs(opinions[1:]) > SURE]
    return float(sure.mean() if len(sure) else opinions[0])

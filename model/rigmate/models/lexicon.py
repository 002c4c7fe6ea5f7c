"""What a model knows of words, beyond its text adapter: its actions, left from right, and slow from fast."""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ..anatomy.body import Plan
from ..core.arrays import Bools, Floats, Ints, unit
from ..formats.disk import write_atomically

FAMILIAR = 1.16  # of 2: a prompt's likeness to an action, as a code plus as an embedding
AS_NEAR = 0.15  # two actions this close in likeness are both what a loose wording means
SUGGESTIONS = 3
PLAIN_PACE = 0.35  # wordings with no word of pace stray up to here
OWN_PACE = 0.25
TEMPO = 1.4  # how much faster "quickly" is, and how much slower "slowly"


@dataclass(frozen=True)
class Reading:
    code: Floats  # for the network
    tempo: float = 1.0
    is_known: bool = True
    nearest: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Lexicon:
    """For A actions, fitted to their wordings.

    codes       (A, C) and
    centres     (A, E) the mean of each one's codes and embeddings
    plans       (A, plans) the builds of body that it was trained on
    mirrors     (A,) the action with left and right swapped
    sides       (A,) 1 for left, -1 for right, 0 for neither
    paces       (A,) the share of its wordings that say fast, less the share that say slow
    side_probe  (E,) and
    pace_probe  (E,) read 1 for left and for fast, and -1 for the opposite, from an embedding
    """

    names: tuple[str, ...]
    codes: Floats
    centres: Floats
    plans: Bools
    mirrors: Ints
    sides: Ints
    paces: Floats
    side_probe: Floats
    pace_probe: Floats

    def read(self, embedding: Floats, code: Floats, plan: Plan) -> Reading:
        likeness = unit(self.codes) @ unit(code) + unit(self.centres) @ embedding
        action = int((unit(self.codes) @ unit(code)).argmax())
        # The encoder barely tells left from right, so the adapter alone sometimes picks the mirror image.
        middle = (self.centres[action] + self.centres[self.mirrors[action]]) / 2
        if self.sides[action] * (self.side_probe @ (embedding - middle)) < -0.15:
            code = code + self.codes[self.mirrors[action]] - self.codes[action]
        pace = float(self.pace_probe @ (embedding - self.centres[action]) + self.paces[action])
        pace *= np.sign(pace) * self.paces[action] < OWN_PACE  # a slow walk is not slowed twice
        tempo = TEMPO ** (np.sign(pace) * np.clip((abs(pace) - PLAIN_PACE) / PLAIN_PACE, 0, 1))

        own = [each for each in np.argsort(-likeness) if self.plans[each, plan]]
        is_known = bool(own and likeness[own[0]] > max(FAMILIAR, likeness.max() - AS_NEAR))
        return Reading(code, float(tempo), is_known, tuple(self.names[each] for each in own[:SUGGESTIONS]))

    def write(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        halved = {name: each.astype(np.float16) if each.dtype.kind == "f" else each for name, each in arrays.items()}
        write_atomically(path, safetensors.numpy.save(halved, {"names": json.dumps(self.names)}))

    @classmethod
    def from_file(cls, path: Path) -> "Lexicon":
        with safetensors.safe_open(path, "numpy") as file:
            arrays = {field.name: file.get_tensor(field.name) for field in fields(cls)[1:]}
            names = tuple(json.loads(file.metadata()["names"]))
        return cls(
            names, **{name: each.astype(float) if each.dtype.kind == "f" else each for name, each in arrays.items()}
        )

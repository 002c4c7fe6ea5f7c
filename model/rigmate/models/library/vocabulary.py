"""Finds the actions that a phrase may mean, by the nearest of their wordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg

from ...core.arrays import Floats, Ints, unit

SIZE = 192
SHRINKAGE = 0.5  # towards equal variance in all directions, so that unseen wordings are not blown up
NEAREST_SHARE = 0.75  # of a likeness; the rest is that to the mean of the action's wordings


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Embeddings are compared along the directions that best tell actions apart (Fisher's), not by subject or setting.

    projection  (E + 1, SIZE), whose last row is an offset
    wordings    (N, SIZE) in bytes, one action after the other
    counts      (A,) of each action's wordings
    """

    projection: Floats
    wordings: Ints
    counts: Ints

    @classmethod
    def fit(cls, groups: Sequence[Floats], weights: Sequence[float]) -> "Vocabulary":
        """From the embeddings of each action's wordings."""
        means, embeddings = np.stack([each.mean(axis=0) for each in groups]), np.concatenate(groups).astype(float)
        counts, centre = np.array(list(map(len, groups))), embeddings.mean(axis=0)
        spread, between = embeddings - means.repeat(counts, axis=0), (means - centre) * np.power(weights, 0.25)[:, None]
        within = spread.T @ spread / len(spread)
        within = (1 - SHRINKAGE) * within + (SHRINKAGE * np.trace(within) / len(within) + 1e-6) * np.eye(len(within))
        axes = scipy.linalg.eigh(between.T @ between, within)[1][:, ::-1][:, :SIZE]
        projected = (embeddings - centre) @ axes
        rounded = (127 * projected / (np.abs(projected).max(axis=1, keepdims=True) + 1e-12)).round().astype(np.int8)
        return cls(np.vstack([axes, -centre @ axes]), rounded, counts)

    def likeness(self, embedding: Floats) -> Floats:
        """(A,), at most 1."""
        point = unit(embedding @ self.projection[:-1] + self.projection[-1]).astype(np.float32)
        nearest = np.maximum.reduceat(self._points @ point, self._starts)
        return NEAREST_SHARE * nearest + (1 - NEAREST_SHARE) * self._centres @ point

    @cached_property
    def _points(self) -> Floats:
        return unit(self.wordings.astype(np.float32)).astype(np.float32)

    @cached_property
    def _starts(self) -> Ints:
        return self.counts.cumsum() - self.counts

    @cached_property
    def _centres(self) -> Floats:
        return unit(np.add.reduceat(self._points, self._starts))

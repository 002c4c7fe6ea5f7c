"""A feature space in which motions of any body can be compared with one another, and with text."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from ..anatomy.body import Body, Part
from ..core.arrays import Floats, length, unit
from ..models.features import PATH, POSITION, ROTATION

COMPONENTS = 16
KERNEL_RIDGE = 0.1
CANDIDATES = 32  # texts among which a motion's own must be found, as in the paper


def summarise_motion(body: Body, window: Floats) -> Floats:
    """The mean, spread, extremes and speed of the hips, the head, the hind feet, and the hands or fore feet."""

    def end_of(*choices: tuple[Part, int, int]) -> Floats:
        bones = next((found for choice in choices if (found := body.bones_of(*choice))), ())
        return window[:, bones[-1], POSITION] if bones else np.zeros((len(window), 3))

    front = len(body.legs) // 2 - 1
    tracks = [window[:, 0, [*PATH, 1]], window[:, 0, ROTATION][:, 3:], end_of((Part.HEAD, 0, 0))]
    for side in (1, -1):
        tracks += [end_of((Part.LEG, side, 0), (Part.TAIL, 0, 0)), end_of((Part.ARM, side, 0), (Part.LEG, side, front))]
    track = np.concatenate(tracks, axis=1)
    speeds = 5 * np.abs(np.diff(track, axis=0))
    return np.arcsinh(np.concatenate([track.mean(0), track.std(0), track.min(0), track.max(0), speeds.mean(0)]))


@dataclass(frozen=True)
class FeatureSpace:
    """Fitted to training clips and their captions alone: no model has a hand in it."""

    examples: Floats  # (N, D) descriptions
    axes: Floats  # (D, COMPONENTS) their principal components
    text_weights: Floats  # (N, E) of a kernel ridge regression onto caption embeddings
    mean_text: Floats

    @classmethod
    def fit(cls, descriptions: Floats, texts: Floats) -> "FeatureSpace":
        axes = np.linalg.svd(descriptions - descriptions.mean(axis=0), full_matrices=False)[2][:COMPONENTS].T
        kernel = _kernel(descriptions, descriptions) + KERNEL_RIDGE * np.eye(len(texts))
        return cls(descriptions, axes, np.linalg.solve(kernel, texts - texts.mean(axis=0)), texts.mean(axis=0))

    def frechet_distance(self, some: Floats, others: Floats) -> float:
        (mean, spread), (other_mean, other_spread) = (
            ((each @ self.axes).mean(axis=0), np.atleast_2d(np.cov((each @ self.axes).T, bias=True)))
            for each in (some, others)
        )
        shared = np.sqrt(np.maximum(scipy.linalg.eigvals(spread @ other_spread).real, 0)).sum()
        return float(((mean - other_mean) ** 2).sum() + np.trace(spread + other_spread) - 2 * shared)

    def diversity(self, descriptions: Floats) -> float:
        """The mean distance between two of them."""
        points = descriptions @ self.axes
        return float(length(points[:, None] - points).sum() / max(len(points) * (len(points) - 1), 1))

    def retrieval(self, descriptions: Floats, actions: list[str], texts: dict[str, Floats], top: int) -> float:
        """How often a motion's own action is among the `top` nearest, of itself and others drawn at random."""
        names, rng = list(texts), np.random.default_rng(0)
        candidates = unit(np.stack(list(texts.values())) - self.mean_text)
        scores = _kernel(descriptions, self.examples) @ self.text_weights @ candidates.T
        hits = []
        for row, action in zip(scores, actions, strict=True):
            rivals = np.delete(row, names.index(action))
            draws = [rng.permutation(rivals)[: CANDIDATES - 1] for _ in range(20)]
            hits += [(drawn > row[names.index(action)]).sum() < top for drawn in draws]
        return float(np.mean(hits))


def _kernel(some: Floats, examples: Floats) -> Floats:
    squares = (some**2).sum(1)[:, None] + (examples**2).sum(1) - 2 * some @ examples.T
    return np.exp(-np.sqrt(np.maximum(squares, 0) / (examples.var(axis=0).sum() + 1e-12)))

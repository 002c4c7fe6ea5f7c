"""Caption embeddings: their cache, and the projection that brings out the action in them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.linalg
import torch

from ..core.arrays import Floats
from ..core.progress import Progress
from ..network.text import TextEncoder

SHRINKAGE = 0.6  # towards equal variance in all directions, so that unseen wordings are not blown up


def embeddings_of(texts: Sequence[str], encoder: str, cache: Path, progress: Progress) -> dict[str, Floats]:
    known: dict[str, Floats] = {}
    if cache.exists():
        with np.load(cache) as stored:
            if stored["encoder"] == encoder:
                known = dict(zip(stored["texts"].tolist(), stored["embeddings"], strict=True))
    if missing := sorted(set(texts) - set(known)):
        fresh = TextEncoder(encoder, torch.device("cpu"), progress).embed(missing, progress)
        known |= dict(zip(missing, fresh.numpy(), strict=True))
        np.savez(cache, encoder=encoder, texts=list(known), embeddings=np.stack(list(known.values())))
    return known


def discriminants(groups: Sequence[Floats], weights: Sequence[float], size: int) -> tuple[Floats, Floats]:
    """The centre, and the directions that best tell the groups of embeddings apart (Fisher's).

    Subject, tense and style vary within an action, so the projection drops them.
    """
    means = np.stack([group.mean(axis=0) for group in groups]).astype(np.float64)
    centre = np.average(means, axis=0, weights=weights)
    spread = np.concatenate([group - mean for group, mean in zip(groups, means, strict=True)])
    within = spread.T @ spread / len(spread)
    within = (1 - SHRINKAGE) * within + (SHRINKAGE * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    between = (means - centre).T * np.asarray(weights) @ (means - centre)
    return centre, scipy.linalg.eigh(between, within)[1][:, ::-1][:, :size].copy()

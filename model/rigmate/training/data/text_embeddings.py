"""Caption embeddings: their cache, and the fitting of the adapter that brings out the action in them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from ...core.arrays import Floats, unit
from ...core.errors import FileError
from ...core.progress import Progress
from ...models.builtin.text_adapter import TextAdapter
from ...models.text_encoder import load_encoder
from .archives import read_arrays, write_arrays

SHRINKAGE = 0.6  # towards equal variance in all directions, so that unseen wordings are not blown up
BLUR = 1.2  # length of the noise added to an embedding, which has length 1
OWN_SHARE = 0.4  # a random part of each code, so that kindred actions can still be told apart
FEWEST_STEPS, MOST_STEPS, FIT_BATCH = 100, 3000, 256


def embed_texts(texts: Sequence[str], encoder: str, cache: Path, progress: Progress) -> dict[str, Floats]:
    known: dict[str, Floats] = {}
    with suppress(FileError):  # a missing or damaged cache is made again
        stored = read_arrays(cache)
        if stored["encoder"] == encoder:
            known = dict(zip(stored["texts"].tolist(), stored["embeddings"], strict=True))
    if missing := sorted(set(texts) - set(known)):
        fresh = load_encoder(encoder, progress).embed(missing, progress)
        known |= dict(zip(missing, fresh.half().numpy(), strict=True))  # so that a corpus stays small
        write_arrays(cache, {"encoder": encoder, "texts": list(known), "embeddings": np.stack(list(known.values()))})
    return {text: embedding.astype(np.float32) for text, embedding in known.items()}


@torch.no_grad()
def encode_wordings(adapter: TextAdapter, wordings: Mapping[str, Floats]) -> dict[str, Floats]:
    device = next(adapter.parameters()).device
    return {name: adapter(torch.tensor(each, device=device)).cpu().numpy() for name, each in wordings.items()}


def blur_embeddings(embeddings: Tensor, noise: Tensor) -> Tensor:
    """Stand-ins for wordings that no caption has. Zeros stay zeros."""
    return embeddings + BLUR * noise / noise.shape[-1] ** 0.5 * embeddings.any(-1, keepdim=True)


def fit_adapter(adapter: TextAdapter, groups: Sequence[Floats], weights: Sequence[float], size: int) -> None:
    """Teaches the adapter to take every wording of an action, each a row of its group, to that action's code.

    Left as they are, two wordings of one action have little in common, and the network is slow to follow either.
    """
    embeddings = torch.from_numpy(np.concatenate(groups))
    counts = torch.tensor([len(group) for group in groups])
    shared = torch.tensor(unit(_action_codes(groups, weights, size)), dtype=torch.float32)
    codes = (shared + OWN_SHARE * torch.randn_like(shared) / size**0.5).repeat_interleave(counts, dim=0)
    chances = (torch.tensor(weights) / counts).repeat_interleave(counts)
    optimizer = torch.optim.AdamW(adapter.parameters(), weight_decay=0.1)
    steps = int(np.clip(len(embeddings), FEWEST_STEPS, MOST_STEPS))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        drawn = torch.multinomial(chances, min(FIT_BATCH, len(chances)), replacement=True)
        outputs = adapter(blur_embeddings(embeddings[drawn], torch.randn_like(embeddings[drawn])))
        torch.cosine_similarity(outputs, codes[drawn]).mean().neg().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


def _action_codes(groups: Sequence[Floats], weights: Sequence[float], size: int) -> Floats:
    """Each group's mean along the directions that best tell groups apart (Fisher's). Kindred actions stay near."""
    means = np.stack([group.mean(axis=0) for group in groups]).astype(np.float64)
    centre = np.average(means, axis=0, weights=weights)
    spread = np.concatenate([group - mean for group, mean in zip(groups, means, strict=True)])
    within = spread.T @ spread / len(spread)
    within = (1 - SHRINKAGE) * within + (SHRINKAGE * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    between = (means - centre).T * np.asarray(weights) @ (means - centre)
    return (means - centre) @ scipy.linalg.eigh(between, within)[1][:, ::-1][:, :size]

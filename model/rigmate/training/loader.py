"""Training examples as batches of tensors, drawn ahead by worker processes."""

import random
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ..core.arrays import Floats, find_short_gaps
from ..models.builtin.denoiser import CODE_SIZE, KeyTokens
from ..models.features import CHANNELS, CONTACT, HEIGHT, PATH, POSITION, topology_of
from ..models.sampling.conditioning import KeyCondition
from ..network.config import TaditConfig
from ..network.tensors import pad_to, tensors_in, to_device
from ..network.topology import Topology
from .data.text_embeddings import left_code
from .dataset import Examples, ExampleSource, padded_size
from .recipe import Recipe

FURTHEST = 12.0  # a cartoon can snap from pose to pose right beside a key
HIPS_WEIGHT, SOLE_WEIGHT = 4.0, 2.0
BUSY_SHARE, MOST_BUSY = 0.35, 10.0
LONGEST_BRIDGE = 45  # frames
FIRST_STEP_CHANCE = 0.7  # short gaps are filled mostly from the first step's estimate
KEPT_SHARE = 0.3  # of a GPU's memory, for batches that are shown again
MOST_SHOWINGS = 12  # of a batch, on average


@dataclass(frozen=True)
class Batch:
    """N windows on S bodies. What is large is kept in half precision."""

    bodies: Topology
    weights: Tensor  # (N, 1, B, channels) for a mean over the bones, of which some may be padding
    residuals: Tensor  # (N, F, B, channels)
    keys: KeyTokens
    bridges: Tensor  # (N, F, F) from errors of the path's residual to the drift of the root
    lifts: Tensor  # (N, F) likewise, from errors of the hips' height
    texts: Tensor  # (N, embedding size); zeros for no prompt
    sides: Tensor  # (N, code size) what "left" or "right" adds to the code

    def __len__(self) -> int:
        return len(self.residuals)

    @classmethod
    def of(cls, examples: Sequence[Examples]) -> "Batch":
        size = padded_size([each.body for each in examples])
        trees = [topology_of(each.body, TaditConfig.eigenvectors) for each in examples]
        residuals, *keys = (
            torch.cat([pad_to(part.half(), size, 2) for part in parts])
            for parts in zip(*map(_by_bone, examples), strict=True)
        )
        bridges, lifts = zip(*(_bridges(keys) for each in examples for keys in each.keys), strict=True)
        sides = np.outer(np.concatenate([each.sides for each in examples]), left_code(CODE_SIZE))
        return cls(
            bodies=trees[0] if len(trees) == 1 else Topology.stack(trees, size),
            weights=torch.cat([pad_to(_weights(each) * size / len(each.body), size, 2) for each in examples]),
            residuals=residuals,
            keys=KeyTokens(*keys),
            bridges=torch.tensor(np.stack(bridges)).half(),
            lifts=torch.tensor(np.stack(lifts)).half(),
            texts=torch.tensor(np.concatenate([each.texts for each in examples])).float(),
            sides=torch.tensor(sides).float(),
        )


@dataclass(frozen=True)
class Noise:
    """All the random inputs of a batch's loss."""

    t: Tensor
    tokens: Tensor
    texts: Tensor
    codes: Tensor

    @classmethod
    def like(cls, batch: Batch, seed: int) -> "Noise":
        device = batch.texts.device
        generator = torch.Generator(device).manual_seed(seed)
        # Motion is so redundant that only the highest noise levels are hard to denoise, so favour those.
        t = 0.9 * torch.rand(len(batch), generator=generator, device=device) ** 2
        is_first_step = torch.rand(len(batch), generator=generator, device=device) < FIRST_STEP_CHANCE
        t = t.masked_fill(is_first_step & batch.bridges.flatten(1).any(1), 0)
        parts = batch.keys.guide, batch.texts, batch.sides
        return cls(t, *(torch.randn(part.shape, generator=generator, device=device) for part in parts))


class _Steps(Dataset[list[Batch]]):
    """The seed depends only on the step and the batch's number, so resuming or more processes change nothing."""

    def __init__(self, source: ExampleSource, recipe: Recipe, numbers: range) -> None:
        self.source, self.recipe, self.numbers = source, recipe, numbers

    def __getitem__(self, step: int) -> list[Batch]:
        source, recipe, size = self.source, self.recipe, self.recipe.bodies_per_batch
        rng, *streams = np.random.default_rng([recipe.seed, step]).spawn(1 + recipe.batches_per_step)
        subjects = [source.subject(rng) for _ in range(recipe.batches_per_step * size)]
        if size > 1:
            subjects.sort(key=lambda subject: len(subject.body))  # so that little is padded
        return [
            Batch.of(source.draw(subjects[number * size :][:size], recipe.tokens_per_batch, streams[number]))
            for number in self.numbers
        ]


def load_batches(
    source: ExampleSource, recipe: Recipe, first_step: int, numbers: range, workers: int
) -> Iterator[list[Batch]]:
    """For each step, the batches with those numbers."""
    steps = _Steps(source, recipe, numbers)
    return iter(DataLoader(steps, None, sampler=count(first_step), num_workers=workers, worker_init_fn=_limit_threads))


def repeat_while_waiting(fresh: Iterator[list[Batch]], device: torch.device, memory: float) -> Iterator[list[Batch]]:
    """A GPU learns faster than batches are drawn. Rather than wait, it sees recent ones again, under new noise."""
    kept: deque[list[Batch]] = deque()
    used, spare_showings = 0, 0
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, fresh)
        while True:
            if spare_showings and not coming.done():
                spare_showings -= 1
                yield random.choice(kept)
                continue
            kept.append(to_device(coming.result(), device))
            coming = pool.submit(next, fresh)
            used += _bytes_of(kept[-1])
            while used > KEPT_SHARE * memory and len(kept) > 1:
                used -= _bytes_of(kept.popleft())
            spare_showings += MOST_SHOWINGS - 1
            yield kept[-1]


def _bytes_of(batches: list[Batch]) -> int:
    return sum(tensor.nbytes for tensor in tensors_in(batches))


def _limit_threads(worker: int) -> None:
    threadpool_limits(1)


def _by_bone(examples: Examples) -> list[Tensor]:
    residuals = np.stack(list(map(KeyCondition.residual_of, examples.keys, examples.windows))).clip(-FURTHEST, FURTHEST)
    return [torch.from_numpy(residuals), *tensors_in(KeyTokens.of(examples.keys, torch.device("cpu")))]


def _bridges(keys: KeyCondition) -> tuple[Floats, Floats]:
    """In a short gap between whole poses, the errors of the steps add up, less what the next key corrects."""
    frames = len(keys.path)
    bridges = np.zeros((frames, frames))
    for start, stop in find_short_gaps(keys.poses.all(axis=1) & keys.path, LONGEST_BRIDGE):
        steps = stop - start + 1
        bridges[start : stop + 1, start - 1 : stop] = np.tri(steps) - np.arange(1, steps + 1)[:, None] / steps
    return bridges * keys.leeway[:, 0, PATH[0]], bridges.any(axis=1) * keys.leeway[:, 0, HEIGHT]


def _weights(examples: Examples) -> Tensor:
    """Errors show most in the hips and the feet; and in whatever moves while the rest is still, as in a nod."""
    weights = np.ones((len(examples.body), CHANNELS))
    weights[0] = HIPS_WEIGHT
    weights[examples.body.soles, POSITION] = SOLE_WEIGHT * np.array([1, 3, 1])
    swings = examples.windows[..., :CONTACT].var(axis=1, keepdims=True).mean(axis=-1, keepdims=True)
    busy = np.minimum((swings + 1e-3) / (swings.mean(axis=2, keepdims=True) + 1e-3), MOST_BUSY)
    return torch.from_numpy(weights * (1 + BUSY_SHARE * (busy - 1))).float()

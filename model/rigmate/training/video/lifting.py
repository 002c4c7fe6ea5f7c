"""Trains a copy of the built-in TADiT to make motion from sightings."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from ...anatomy.body import Body
from ...core.arrays import Floats
from ...models.builtin import spline
from ...models.builtin.denoiser import Bodies, Denoiser
from ...models.builtin.text_adapter import CODE_SIZE, combine_codes
from ...models.features import CONTACT, HEIGHT, PATH, POSITION, ROTATION, position_units
from ...models.library.editing import resample
from ...models.video.sightings import Guide
from ...network import flow
from ...network.device import prefers_bfloat16
from ...network.tensors import to_device
from ..shards import ShardSource
from ..variations import vary_piece
from .misreading import Misreader

SHARD_SIZE, KEPT_SHARDS, ROWS_PER_SHARD, FEWEST_SHARDS = 20, 500, 3600, 12
ROWS, SHORTEST_PIECE = (6, 8, 12, 16, 20), 120
SLOW_MOTION_CHANCES, SLOWEST = (0.1, 0.35), 4.5  # of captures, and of keyframed clips
PROMPT_CHANCE, MEAN_CHANCE = 0.3, 0.8
CHANGE_WEIGHT, ROTATION_WEIGHT, PATH_WEIGHT, CONTACT_WEIGHT = 3.0, 0.2, 0.25, 0.5


@dataclass(frozen=True)
class Takes:
    """A shard's pieces, varied, each with the names of its actions and whether it is keyframed."""

    body: Body
    bodies: Bodies
    pieces: list[tuple[Floats, list[str], bool]]

    @classmethod
    def draw(cls, source: ShardSource, rng: Generator) -> "Takes":
        shard = source.draw(SHARD_SIZE, rng)
        pieces = [
            (
                vary_piece(each, shard, rng, SHORTEST_PIECE).astype(np.float16),
                [a.name for a in each.actions],
                each.is_cartoon,
            )
            for each in shard.pieces
        ]
        return cls(shard.body, Bodies.of([shard.body], len(shard.body)), pieces)


@dataclass(frozen=True)
class LiftingBatch:
    bodies: Bodies
    guide: Guide
    windows: Tensor  # (N, F, B, CHANNELS)
    units: Tensor  # (B,) of the positions
    is_sole: Tensor  # (B,)

    @classmethod
    def draw(cls, takes: Takes, codes: Mapping[str, Floats], rows_in_all: int, rng: Generator) -> "LiftingBatch":
        body, rows = takes.body, int(rng.choice(ROWS))
        frames, windows, prompts = rows * spline.FRAMES_PER_TOKEN, [], []
        chances = np.array([min(1.0, len(piece) / frames) ** 4 for piece, *_ in takes.pieces])
        for number in rng.choice(len(chances), rows_in_all // rows, p=chances / chances.sum()):
            piece, actions, is_keyframed = takes.pieces[number]
            is_slow = rng.random() < SLOW_MOTION_CHANCES[is_keyframed]
            tempo = min(SLOWEST ** -rng.random() if is_slow else rng.uniform(0.9, 1.15), (len(piece) - 1) / frames)
            windows.append(
                resample(piece, rng.random() * (len(piece) - 1 - tempo * frames) + tempo * np.arange(frames))
            )
            is_prompted = rng.random() < PROMPT_CHANCE
            prompts.append(
                combine_codes([rng.choice(codes[a]) for a in actions]) if is_prompted else np.zeros(CODE_SIZE)
            )
        true = torch.from_numpy(np.stack(windows))
        guide = Guide.of(body, Misreader(body, rng).sight(true), true.new_tensor(np.array(prompts)))
        is_sole = true.new_tensor(np.isin(range(len(body)), body.soles))
        return cls(takes.bodies, guide, true, true.new_tensor(position_units(body)[:, 0]), is_sole)


class LiftingBatches(IterableDataset[LiftingBatch]):
    """Each worker of a loader draws its own."""

    def __init__(self, source: ShardSource, codes: Mapping[str, Floats], rows_in_all: int, seed: int) -> None:
        self.source, self.codes, self.rows_in_all, self.seed = source, codes, rows_in_all, seed

    def __iter__(self) -> Iterator[LiftingBatch]:
        worker = get_worker_info()
        kept, rng = deque[Takes](maxlen=KEPT_SHARDS), np.random.default_rng([self.seed, worker.id if worker else 0])
        for number in count():
            if not number % (ROWS_PER_SHARD // self.rows_in_all) or len(kept) < FEWEST_SHARDS:
                kept.append(Takes.draw(self.source, rng))
            yield LiftingBatch.draw(kept[rng.integers(len(kept))], self.codes, self.rows_in_all, rng)


def measure_lifting_loss(denoiser: Denoiser, batch: LiftingBatch, mean_chance: float = MEAN_CHANCE) -> Tensor:
    """Distances, whose minimum is the median. Most windows are given no noise, as the likeliest motion is wanted."""
    batch = to_device(batch, device := denoiser.device)
    guide, count = batch.guide, len(batch.windows)
    clean = spline.to_tokens((batch.windows - guide.base) / guide.leeway)
    is_drawn = (torch.rand(count, device=device) >= mean_chance).float()
    t = 0.9 * torch.rand(count, device=device) ** 2 * is_drawn
    noisy = flow.add_noise(clean, torch.randn_like(clean) * is_drawn[:, None, None, None], t)
    with torch.autocast(device.type, torch.bfloat16, enabled=prefers_bfloat16(device)):
        estimate = denoiser(noisy, t, denoiser.encode_bodies(batch.bodies), guide.given)
    errors = guide.base + guide.leeway * spline.to_frames(estimate.float()) - batch.windows

    def measure(errors: Tensor) -> Tensor:
        places = _norm(errors[:, :, 1:, POSITION]) * (batch.units[1:] / batch.units.min()) ** 0.5
        return (places * (1 + batch.is_sole[1:])).mean() + ROTATION_WEIGHT * _norm(errors[..., ROTATION]).mean()

    hips = errors[:, :, 0]
    path = _norm(hips[..., PATH]).mean() + _norm(hips[..., [HEIGHT]]).mean()
    contacts = (errors[:, :, 1:, CONTACT].square() * (0.3 + 2 * batch.is_sole[1:])).mean()
    return (
        measure(errors) + CHANGE_WEIGHT * measure(errors.diff(dim=1)) + PATH_WEIGHT * path + CONTACT_WEIGHT * contacts
    )


def _norm(errors: Tensor) -> Tensor:
    return (errors.square().sum(-1) + 1e-4).sqrt()

"""Gaps for the gap networks to learn from, cut out of a shard's pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from ..core.arrays import Ints
from ..models import features
from ..models.builtin.gaps import EARLIER, LONGEST_GAP, GapBodies, Gaps, to_poses
from ..network.tensors import concatenate, map_tensors, pad_to
from .shards import Shard
from .variations import vary_piece

SHARD_SIZE, TIMES = 24, 6
CONTEXTS = {0: 0.2, 2: 0.05, 9: 0.35, max(EARLIER): 0.4}  # the frames that are known before a gap, and their chances


@dataclass(frozen=True)
class Takes:
    """A shard's pieces in the world, end to end."""

    bodies: GapBodies
    poses: Tensor  # (frames, B, 9)
    edges: Ints  # the first frame of each piece, and the end

    @classmethod
    def of(cls, shard: Shard, rng: Generator) -> "Takes":
        parts = [to_poses(features.decode(shard.body, vary_piece(piece, shard, rng))) for piece in shard.pieces]
        return cls(GapBodies.of(shard.body), torch.cat(parts), np.cumsum([0, *map(len, parts)]))


class TakesBySeed(Dataset[Takes]):
    def __init__(self, draw_shard: Callable[[int, Generator], Shard]) -> None:
        self.draw_shard = draw_shard

    def __getitem__(self, seed: int) -> Takes:
        rng = np.random.default_rng(seed)
        return Takes.of(self.draw_shard(SHARD_SIZE, rng), rng)


@dataclass(frozen=True)
class GapBatch:
    bodies: GapBodies
    gaps: Gaps
    times: Tensor  # (N, TIMES) frames after the first key
    poses: Tensor  # (N, TIMES, B, 9) the true ones at those times

    @classmethod
    def draw(cls, takes: Sequence[Takes], each: int, rng: Generator) -> "GapBatch":
        """So many gaps for each body."""
        first, room = np.concatenate([_draw_pieces(own.edges, each, rng) for own in takes], axis=1)
        count, device, size = len(first), takes[0].poses.device, max(own.poses.shape[1] for own in takes)
        steps = np.minimum(rng.triangular(2, 32, LONGEST_GAP + 3, count).astype(int).clip(max=LONGEST_GAP + 1), room)
        key = first + rng.integers(0, room - steps + 1)
        earlier = key[:, None] - EARLIER
        known = (earlier >= first[:, None]) & (
            rng.choice(list(CONTEXTS), (count, 1), p=[*CONTEXTS.values()]) >= EARLIER
        )
        lead = np.choose(rng.choice(3, count, p=[0.55, 0.25, 0.2]), [0, 1, rng.integers(3, LONGEST_GAP, count)])
        lead *= key + steps + lead <= first + room
        times = 1 + ((np.arange(TIMES) + rng.random((count, TIMES))) / TIMES * (steps - 1)[:, None]).astype(int)

        frames = np.column_stack([earlier.clip(0), key + steps, key + steps + lead, key[:, None] + times])
        poses = torch.zeros(*frames.shape, size, 9, device=device)
        for own, rows, at in zip(
            takes, poses.split(each), torch.tensor(frames, device=device).split(each), strict=True
        ):
            rows[:, :, : own.poses.shape[1]] = own.poses[at]
        before, ends, truth = poses.split([len(EARLIER), 2, TIMES], 1)
        flags, leads, spans, moments = (torch.tensor(v, device=device).float() for v in (known, lead, steps, times))
        bodies = concatenate([map_tensors(lambda tensor: pad_to(tensor, size, 1), own.bodies) for own in takes])
        return cls(bodies, Gaps(before, flags, ends[:, 0], ends[:, 1], leads, spans), moments, truth)


def _draw_pieces(edges: Ints, count: int, rng: Generator) -> Ints:
    """(2, count): each one's first frame, and the steps from there to its last."""
    lengths = np.diff(edges)
    piece = rng.choice(len(lengths), count, p=lengths**0.5 / (lengths**0.5).sum())
    return np.stack([edges[piece], lengths[piece] - 1])

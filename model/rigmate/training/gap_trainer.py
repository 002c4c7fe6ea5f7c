"""Trains the network that fills short gaps."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..core.arrays import Floats
from ..core.progress import Progress, silent
from ..formats.disk import make_folder
from ..models import features
from ..models.builtin import gaps
from ..models.builtin.checkpoint import WEIGHTS
from ..models.builtin.denoiser import Bodies
from ..models.builtin.gaps import EARLIER, LONGEST_GAP, Gaps
from ..models.library.editing import retime
from ..network.gap_mlp import GapMlp
from .augment.motion import restyle
from .data.corpus import Corpus
from .optim import make_muons
from .shards import Shard, ShardSource

BODIES_PER_STEP, GAPS_PER_BODY, TIMES = 6, 128, 6
SHARD_SIZE, STEPS_PER_SHARD, MOST_SHARDS = 24, 4, 600
MUON_RATE, ADAM_RATE, WARM_UP_STEPS = 3e-3, 6e-4, 30
SHORTEST_PIECE, RESTYLE_CHANCE = 75, 0.2
TEMPO_SPREADS, REVERSE_CHANCE = (0.05, 0.3), 0.15  # of captures and of keyframed clips, as logarithms
ROTATION_WEIGHT = 0.15
SAVE_SECONDS = 180


@dataclass(frozen=True)
class _Takes:
    """A shard's pieces in the world, end to end."""

    bodies: Bodies
    neutral: Tensor
    poses: Tensor  # (frames, B, 9)
    edges: np.ndarray  # the first frame of each piece, and the end

    @classmethod
    def of(cls, shard: Shard, rng: Generator) -> "_Takes":
        body, parts = shard.body, []
        for piece in shard.pieces:
            frames = len(piece.features) if piece.beyond_ends == "cut" else max(len(piece.features), SHORTEST_PIECE)
            window = piece.cut(frames, shard.idle, rng, is_aligned=False).astype(float)
            window = _vary(window, piece.is_cartoon, rng)
            window = restyle(window, body, rng) if rng.random() < RESTYLE_CHANCE else window
            parts.append(gaps.to_poses(features.Trajectory.of(window).to_world(features.decode_poses(body, window))))
        edges = np.cumsum([0, *map(len, parts)])
        return cls(Bodies.of([body], len(body)), gaps.neutral_pose(body), torch.cat(parts), edges)

    def loss(self, network: GapMlp, rng: Generator) -> Tensor:
        """The mean distance from the true poses, whose minimum is their median. Short gaps are scaled up."""
        lengths, count = np.diff(self.edges), GAPS_PER_BODY
        piece = rng.choice(len(lengths), count, p=lengths**0.5 / (lengths**0.5).sum())
        first, room = self.edges[piece], lengths[piece] - 1
        steps = np.minimum(rng.triangular(2, 32, LONGEST_GAP + 3, count).astype(int).clip(max=LONGEST_GAP + 1), room)
        key = first + rng.integers(0, room - steps + 1)
        earlier = key[:, None] - EARLIER
        context = rng.choice([0, 2, max(EARLIER)], (count, 1), p=[0.2, 0.05, 0.75])
        lead = np.choose(rng.choice(3, count, p=[0.55, 0.25, 0.2]), [0, 1, rng.integers(3, LONGEST_GAP, count)])
        lead *= key + steps + lead <= first + room
        times = 1 + ((np.arange(TIMES) + rng.random((count, TIMES))) / TIMES * (steps - 1)[:, None]).astype(int)
        known = (earlier >= first[:, None]) & (context >= EARLIER)
        known, leads, spans, moments = (torch.tensor(each, dtype=torch.float32) for each in (known, lead, steps, times))
        poses = self.poses
        given = Gaps(poses[earlier.clip(0)], known, poses[key + steps], poses[key + steps + lead], leads, spans)
        errors = gaps.predict(network, self.bodies, self.neutral, given, moments) - poses[key[:, None] + times]
        distances = (errors.unflatten(-1, (3, 3)).square().sum(-1) + 1e-6).sqrt().mean((1, 2))
        return (distances @ torch.tensor([1, ROTATION_WEIGHT, ROTATION_WEIGHT]) / (spans / 30) ** 0.7).mean()


def _vary(window: Floats, is_cartoon: bool, rng: Generator) -> Floats:
    """The corpus has few animals, and another animator's will move at another pace."""
    window = retime(window, float(np.exp(rng.normal(0, TEMPO_SPREADS[is_cartoon]))))
    return features.reverse(window) if is_cartoon and rng.random() < REVERSE_CHANCE else window


def train_gaps(corpus: Corpus, folder: Path, minutes: float, progress: Progress = silent) -> int:
    """From any weights in the folder. The rate falls to zero over the second half. Returns the steps in all."""
    make_folder(folder)
    torch.manual_seed(0)
    network, step = gaps.read_network(folder) if (folder / WEIGHTS).exists() else (GapMlp(gaps.CONFIG), 0)
    matrices = [each for name, each in network.named_parameters() if name.startswith("blocks") and each.ndim == 2]
    others = [each for each in network.parameters() if all(each is not matrix for matrix in matrices)]
    optimizers = [*make_muons(matrices, MUON_RATE, 0.03), torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.98), fused=True)]
    source, rng, first_step = ShardSource(corpus.clips, corpus.actions), np.random.default_rng(step), step
    pool: list[_Takes] = []
    began = saved = time.monotonic()
    while (share := (time.monotonic() - began) / max(60 * minutes, 1e-9)) < 1:
        progress("Training", share)
        if not step % STEPS_PER_SHARD or len(pool) < 4 * BODIES_PER_STEP:
            pool = [*pool[1 - MOST_SHARDS :], _Takes.of(source.draw(SHARD_SIZE, rng), rng)]
        for number in rng.integers(len(pool), size=BODIES_PER_STEP):
            loss = pool[number].loss(network, rng)
            (loss / (loss.detach() + 0.1)).backward()  # so that a cartoon's wild gaps do not drown the others
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        step += 1
        for optimizer in optimizers:
            rate = min(1.0, (step - first_step) / WARM_UP_STEPS, 2 * (1 - share))
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * rate
            optimizer.step()
            optimizer.zero_grad()
        if time.monotonic() - saved > SAVE_SECONDS:
            gaps.write_network(folder, network, step)
            saved = time.monotonic()
    gaps.write_network(folder, network, step)
    return step

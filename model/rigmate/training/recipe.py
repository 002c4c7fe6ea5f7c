"""The sizes and rates of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The network's sizes matter only to a run that starts from nothing."""

    width: int = 192
    blocks: int = 6
    heads: int = 6
    expansion: int = 3  # of the feed-forward layers
    without: str | None = None  # a part of the network, for an ablation
    batches_per_step: int = 8  # each has one body; they are shared out among processes and cores
    tokens_per_batch: int = 1200
    muon_rate: float = 2.5e-3
    adam_rate: float = 1.2e-3
    seed: int = 0


RECIPES = {
    "built-in": Recipe(),
    "small": Recipe(width=96, blocks=4, heads=3, batches_per_step=4),
    "gpu": Recipe(batches_per_step=8, tokens_per_batch=6000),  # the built-in network, fed for one GPU
    "paper": Recipe(512, 10, 8, 4, batches_per_step=16, tokens_per_batch=4000, muon_rate=1e-3, adam_rate=4e-4),
}

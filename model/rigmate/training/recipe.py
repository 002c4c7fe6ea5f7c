"""The sizes and rates of a training run."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    """The network's sizes matter only to a run that starts from nothing."""

    width: int = 192
    blocks: int = 7
    heads: int = 6
    expansion: int = 3  # of the feed-forward layers
    without: str | None = None  # a part of the network, for an ablation
    batches_per_step: int = 8  # they are shared out among processes and cores
    bodies_per_batch: int = 1  # several need padding, which only a GPU can afford
    tokens_per_batch: int = 1200
    muon_rate: float = 2.5e-3
    adam_rate: float = 1.2e-3
    weight_decay: float = 0.03  # Muon's
    compiled: bool = False  # by torch.compile
    seed: int = 0


ON_A_GPU = Recipe(
    batches_per_step=2,
    bodies_per_batch=32,
    tokens_per_batch=44_000,
    muon_rate=1.8e-3,
    adam_rate=9e-4,
    weight_decay=0.06,
    compiled=True,
)
RECIPES = {
    "built-in": Recipe(),
    "late": Recipe(muon_rate=1.1e-3, adam_rate=5e-4),  # once the loss no longer falls at the full rates
    "small": Recipe(width=96, blocks=4, heads=3, batches_per_step=4),
    "gpu": ON_A_GPU,
    "paper": replace(
        ON_A_GPU,
        width=512,
        blocks=10,
        heads=8,
        expansion=4,
        batches_per_step=8,
        bodies_per_batch=8,
        tokens_per_batch=12_000,
        muon_rate=1e-3,
        adam_rate=4e-4,
    ),
}

"""The sizes and rates of a training run."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    """The network's sizes matter only to a run that starts from nothing."""

    width: int = 256  # of the trunk
    blocks: int = 5
    heads: int = 4
    expansion: int = 2  # of its feed-forward layers
    joint_width: int = 32
    joint_blocks: int = 1
    without: str | None = None  # a part of the network, for an ablation
    batches_per_step: int = 6  # they are shared out among processes and cores
    bodies_per_batch: int = 1  # several need padding, which only a GPU can afford
    rows_per_batch: int = 200  # a row is a fifth of a second of one window
    shard_uses: int = 14  # batches for each body that clips are retargeted to
    muon_rate: float = 4e-3
    adam_rate: float = 1.5e-3
    weight_decay: float = 0.03  # Muon's
    compiled: bool = False  # by torch.compile
    seed: int = 0


ON_A_GPU = Recipe(
    batches_per_step=2,
    bodies_per_batch=16,
    rows_per_batch=4000,
    shard_uses=8,
    muon_rate=2e-3,
    adam_rate=8e-4,
    weight_decay=0.06,
    compiled=True,
)
RECIPES = {
    "built-in": Recipe(),
    "late": Recipe(batches_per_step=12, muon_rate=2e-3, adam_rate=7e-4),  # once the loss no longer falls
    "small": Recipe(width=96, blocks=3, heads=3, batches_per_step=4),
    "gpu": ON_A_GPU,
    "paper": replace(
        ON_A_GPU,
        width=512,
        blocks=10,
        heads=8,
        joint_width=128,
        joint_blocks=2,
        batches_per_step=8,
        bodies_per_batch=8,
        rows_per_batch=2000,
        muon_rate=1e-3,
        adam_rate=4e-4,
    ),
}

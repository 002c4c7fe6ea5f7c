"""Low-rank changes to a trained network's matrices (LoRA)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from .tadit import Tadit

ADAPTED = ("qkv", "proj", "w12", "w3", "adaLN_modulation.1", "_out.0", "_out.2")


class LowRank(nn.Module):
    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x) + x @ self.down.T @ self.up.T


def add_factors(network: Tadit, rank: int) -> dict[str, Tensor]:
    """Returns the new parameters, by name. They change nothing until they are trained."""
    factors: dict[str, Tensor] = {}
    for name, layer in list(network.named_modules()):
        is_in_path = name.startswith(("transformer_blocks", "final_layer")) and "graph_" not in name
        if type(layer) is nn.Linear and is_in_path and name.endswith(ADAPTED):
            network.set_submodule(name, wrapped := LowRank(layer, rank))
            factors |= {f"{name}.down": wrapped.down, f"{name}.up": wrapped.up}
    return factors


@torch.no_grad()
def merge(network: Tadit, factors: Mapping[str, Tensor]) -> None:
    for name in (name.removesuffix(".up") for name in factors if name.endswith(".up")):
        network.get_parameter(f"{name}.weight").add_(factors[f"{name}.up"].float() @ factors[f"{name}.down"].float())

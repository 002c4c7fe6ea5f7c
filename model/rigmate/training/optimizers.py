"""Which optimiser moves which parameters."""

import torch
from torch import Tensor

from ..network.tadit import Tadit
from .muon import muons_for
from .recipe import Recipe

MAIN_PATH = ("qkv.", ".proj.", ".mlp.w", "_x_embedder.", "_out.0.", "adaLN", "cond_")


def optimizers_for(network: Tadit, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon for the matrices that the tokens and the prompt pass through; AdamW for the rest."""
    matrices: list[Tensor] = []
    rest: list[Tensor] = []
    for name, parameter in network.named_parameters():
        is_for_muon = parameter.ndim == 2 and any(layer in name for layer in MAIN_PATH)
        (matrices if is_for_muon else rest).append(parameter)
    adam = torch.optim.AdamW(rest, recipe.adam_rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    return [*muons_for(matrices, recipe.muon_rate, recipe.weight_decay), adam]

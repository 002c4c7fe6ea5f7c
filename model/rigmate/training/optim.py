"""The optimisers: Muon for matrices, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from ..models.builtin.denoiser import Denoiser
from ..network.device import prefers_bfloat16
from .recipe import Recipe

MAIN_PATH = ("qkv.", ".proj.", ".mlp.w", "_x_embedder.", "_out.0.", "modulation", "condition")


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are evened out, scaled to the size of an Adam update.

    For matrices of one shape. PyTorch's own always works in bfloat16, which many CPUs multiply very slowly.
    """

    def __init__(
        self, matrices: Iterable[Tensor], lr: float, momentum: float = 0.9, weight_decay: float = 0.01
    ) -> None:
        super().__init__(matrices, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            if not (state := self.state[matrices[0]]):
                state["average"] = torch.zeros_like(gradients)
            average = state["average"].lerp_(gradients, 1 - group["momentum"])
            updates = _orthogonalise(gradients.lerp(average, group["momentum"])).to(gradients).contiguous()
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(matrices, updates.unbind(), alpha=group["lr"] * 0.2 * max(matrices[0].shape) ** 0.5)


def make_optimizers(network: Denoiser, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon for the matrices that the tokens and the prompt pass through; AdamW for the rest."""
    matrices: list[Tensor] = []
    rest: list[Tensor] = []
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        is_for_muon = parameter.ndim == 2 and any(layer in name for layer in MAIN_PATH)
        (matrices if is_for_muon else rest).append(parameter)
    adam = torch.optim.AdamW(rest, recipe.adam_rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    return [*make_muons(matrices, recipe.muon_rate, recipe.weight_decay), adam]


def make_block_optimizers(
    network: nn.Module, muon_rate: float, adam_rate: float, weight_decay: float
) -> list[torch.optim.Optimizer]:
    """Muon for the matrices in its blocks; AdamW for the rest."""
    matrices = [each for name, each in network.named_parameters() if "blocks" in name and each.ndim == 2]
    others = [each for each in network.parameters() if all(each is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, adam_rate, (0.9, 0.98), weight_decay=weight_decay, fused=True)
    return [*make_muons(matrices, muon_rate, weight_decay), adam]


def compute_gradient(loss: Tensor, parameters: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The loss, and its gradient as one vector. That is zero if the loss is not finite."""
    gradient = torch.cat([part.flatten() for part in torch.autograd.grad(loss, parameters, materialize_grads=True)])
    return loss.detach(), gradient.nan_to_num_(0, 0, 0).mul_(loss.isfinite())


def share_gradient(gradient: Tensor, parameters: Sequence[Tensor]) -> None:
    """Each parameter's gradient becomes its part of the vector."""
    for parameter, part in zip(parameters, gradient.split([each.numel() for each in parameters]), strict=True):
        parameter.grad = part.view_as(parameter)


def apply_gradients(network: nn.Module, optimizers: Iterable[torch.optim.Optimizer], rate_share: float) -> None:
    """Clips them, takes a step at that share of each optimiser's rate, and clears them."""
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    for optimizer in optimizers:
        optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * rate_share
        optimizer.step()
        optimizer.zero_grad()


def make_muons(matrices: Iterable[Tensor], rate: float, weight_decay: float) -> list[Muon]:
    """One for each shape."""
    by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
    for matrix in matrices:
        by_shape[matrix.shape].append(matrix)
    return [Muon(alike, rate, weight_decay=weight_decay) for alike in by_shape.values()]


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Four steps of Keller Jordan's quintic Newton-Schulz iteration.

    The Gram matrix bounds the largest singular value more tightly than the matrix's own norm, which saves the fifth.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    x = x.bfloat16() if prefers_bfloat16(x.device) else x
    for step in range(4):
        gram = x @ x.mT
        if not step:
            bound = gram.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
            x, gram = x * bound.rsqrt(), gram / bound
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x

"""Flow matching. t = 0 is noise and t = 1 is data: x_t = (1 - t) noise + t data, so the velocity is data - noise."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from ..core.arrays import Floats

Velocity = Callable[[Tensor, float], Tensor]
"""dx/dt at (x, t)."""


def add_noise(data: Tensor, noise: Tensor, t: Tensor) -> Tensor:
    return torch.lerp(noise, data, t.view(-1, *[1] * (data.ndim - 1)))


def velocity_towards(data: Tensor, x: Tensor, t: float) -> Tensor:
    """The velocity implied by an estimate of the clean data."""
    return (data - x) / (1 - t)


def apply_guidance(conditional: Tensor, unconditional: Tensor, guidance: Tensor | float) -> Tensor:
    """Classifier-free guidance; 1 is the conditional estimate as it stands."""
    return torch.lerp(unconditional, conditional, guidance)


def euler(velocity: Velocity, noise: Tensor, times: Sequence[float]) -> Tensor:
    """Euler steps from noise to data, through `times` from 0 to 1."""
    x = noise
    for t, next_t in pairwise(times):
        x = x + (next_t - t) * velocity(x, t)
    return x


def adams_bashforth(velocity: Velocity, noise: Tensor, times: Sequence[float]) -> Tensor:
    """Adams-Bashforth steps, which reuse the last velocity. At few steps, Euler's lose a fifth of the amplitude."""
    x, before, earlier_t = noise, None, 0.0
    for t, next_t in pairwise(times):
        now, step = velocity(x, t), next_t - t
        x = x + step * now
        if before is not None and next_t < times[-1]:  # the last step lands on the network's own estimate
            x = x + (now - before) * step**2 / (2 * (t - earlier_t))
        before, earlier_t = now, t
    return x


def dopri5(velocity: Velocity, noise: Tensor, start: float = 0.0) -> Tensor:
    """Dormand-Prince steps, with the tolerances of UniMate's code. Their sums are in double precision, on the CPU."""
    from scipy.integrate import solve_ivp  # slow to import

    def slope(t: float, x: Floats) -> Floats:
        return velocity(noise.new_tensor(x).view(noise.shape), float(t)).flatten().cpu().numpy()

    first = noise.flatten().cpu().double().numpy()
    solution = solve_ivp(slope, (start, 1.0), first, t_eval=[1.0], rtol=1e-3, atol=1e-6)
    return noise.new_tensor(solution.y[:, -1]).view(noise.shape) if solution.success else noise * torch.nan


def replace_known(velocity: Velocity, known: Tensor, is_known: Tensor, noise: Tensor) -> Velocity:
    """Replacement sampling for any solver: known values go straight from their noise to what they must be."""
    straight = known - noise
    return lambda x, t: torch.where(is_known, straight, velocity(x, t))

"""From sightings of any length to motion, by TADiT in overlapping windows."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from ...anatomy.body import Body
from ...core.arrays import Floats
from ...core.progress import Progress, silent
from ...network import flow
from ...network.tensors import to_device
from ..builtin import spline
from ..builtin.denoiser import BodyContext, Denoiser
from ..builtin.sampler import STEPS_WITH_EXAMPLE, list_times
from ..features import CHANNELS
from ..sampling.windows import WindowSizes
from .fidelity import release_moving_feet, remove_veer, restore_detail, steady_turns
from .sightings import UNSEEN, Guide, Sightings

WINDOW_SIZES = WindowSizes(36, 96, spline.FRAMES_PER_TOKEN)
UNSEEN_BLUR = 3.0  # frames


@torch.no_grad()
def lift(
    denoiser: Denoiser, body: Body, seen: Sightings, code: Floats, seed: int, progress: Progress = silent
) -> Floats:
    """Features: the likeliest where the subject is seen, and a sample where it is not."""
    count, context = seen.tips.shape[1], denoiser.encode_body(body)
    size, generator = WINDOW_SIZES.around(count), torch.Generator().manual_seed(seed)
    starts = np.unique(np.linspace(0, max(count - size, 0), max(1, -(-3 * (count - size) // size) + 1)).astype(int))
    sums, totals = np.zeros((starts[-1] + size, len(body), CHANNELS)), np.zeros((starts[-1] + size, 1, 1))
    taper = np.hanning(size + 2)[1:-1, None, None]
    is_hidden = (seen.errors[0] >= UNSEEN).all(-1).double().numpy()
    diversity = gaussian_filter1d(is_hidden, UNSEEN_BLUR, mode="nearest")
    for number, start in enumerate(starts):
        progress("Generating", number / len(starts))
        frames = np.arange(start, start + size)
        window = seen.at(frames.clip(max=count - 1))
        window.errors[:, count - start :] = UNSEEN
        guide = to_device(Guide.of(body, window, torch.tensor(code[None]).float()), denoiser.device)
        made = _sample(denoiser, context, guide, diversity.take(frames, mode="clip"), generator)
        sums[frames] += taper * restore_detail(body, made, guide.base[0].cpu().numpy(), window)
        totals[frames] += taper
    return release_moving_feet(body, remove_veer(steady_turns((sums / totals)[:count], seen.turns[0].numpy())))


def _sample(
    denoiser: Denoiser, context: BodyContext, guide: Guide, diversity: Floats, generator: torch.Generator
) -> Floats:
    def estimate(x: Tensor, t: float) -> Tensor:
        return denoiser(x, x.new_full((1,), t), context, guide.given)

    noise = torch.randn(guide.given.guide.shape, generator=generator).to(denoiser.device)
    residual = spline.to_frames(estimate(0 * noise, 0.0))
    if diversity.any():
        times = list_times(STEPS_WITH_EXAMPLE)
        drawn = flow.adams_bashforth(lambda x, t: flow.velocity_towards(estimate(x, t), x, t), noise, times)
        residual = residual.lerp(spline.to_frames(drawn), noise.new_tensor(diversity)[:, None, None])
    return (guide.base + guide.leeway * residual)[0].cpu().double().numpy()

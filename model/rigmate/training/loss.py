"""The flow-matching loss of one batch."""

import numpy as np
import torch
from torch import Tensor

from ..anatomy.body import Body
from ..models import spline
from ..models.denoiser import Denoiser, KeyTokens
from ..models.features import CHANNELS, CONTACT, POSITION
from ..models.keys import Keys
from ..network import flow
from .batches import Batch
from .texts import blurred, left_code

TEXT_NOISE = 0.25  # so that a wording near a caption does what the caption does
CHANGE_WEIGHT = 6.0  # of frame-to-frame differences
QUIET = 0.1  # a loss below which a window gains no more weight
FURTHEST = 12.0  # a cartoon can snap from pose to pose right beside a key
HIPS_WEIGHT, SOLE_WEIGHT = 4.0, 2.0


def flow_loss(denoiser: Denoiser, batch: Batch) -> Tensor:
    generator = torch.Generator().manual_seed(batch.seed)

    def normal(like: Tensor) -> Tensor:
        return torch.randn(like.shape, generator=generator).to(like.device)

    device = denoiser.device
    residuals = np.stack(list(map(Keys.residual_of, batch.keys, batch.windows))).clip(-FURTHEST, FURTHEST)
    windows = torch.tensor(residuals, dtype=torch.float32, device=device)
    clean = spline.to_tokens(windows)
    # Motion is so redundant that a little signal gives it away: what there is to learn lies near the noise.
    t = torch.rand(len(windows), generator=generator).to(device) ** 2 * 0.9
    with torch.no_grad():
        embeddings = torch.tensor(batch.texts, dtype=torch.float32, device=device)
        text = denoiser.text_adapter(blurred(embeddings, normal(embeddings)))
        text = text + TEXT_NOISE * normal(text) * text.any(-1, keepdim=True)
        text += text.new_tensor(np.outer(batch.sides, left_code(text.shape[1])))

    noisy = flow.noised(clean, normal(clean), t)
    estimate = denoiser(noisy, t, text, denoiser.read_body(batch.body), KeyTokens.of(batch.keys, device))
    error = spline.to_frames(estimate.float()) - windows
    weights = _channel_weights(batch.body).to(device)
    values = (weights * error.square()).mean((1, 2, 3))
    changes = (weights * error.diff(dim=1).square())[..., :CONTACT].mean((1, 2, 3))
    # Between the plain error of the clean motion, and that of the velocity, which is 1 / (1 - t)^2 times it.
    losses = (values + CHANGE_WEIGHT * changes) / (1 - t).clamp(min=0.3) ** 1.5
    # The value is the plain mean. The gradient is that of the root, or a fall's errors would drown a wave's.
    rooted = 2 * (losses + QUIET).sqrt().mean()
    return losses.mean().detach() + rooted - rooted.detach()


def _channel_weights(body: Body) -> Tensor:
    """The eye checks the hips and the feet first."""
    weights = np.ones((len(body), CHANNELS), np.float32)
    weights[0] = HIPS_WEIGHT
    weights[body.soles, POSITION] = SOLE_WEIGHT * np.array([1, 3, 1])
    return torch.from_numpy(weights)

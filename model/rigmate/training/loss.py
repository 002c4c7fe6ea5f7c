"""The flow-matching loss of one batch."""

import torch
from torch import Tensor

from ..models.builtin import spline
from ..models.builtin.denoiser import Denoiser
from ..models.features import CONTACT, HEIGHT, LEG_UNIT, PATH, PATH_UNITS, ROTATION_UNIT
from ..network import flow
from ..network.device import prefers_bfloat16
from ..network.tensors import map_tensors
from .data.text_embeddings import blur_embeddings
from .loader import Batch, Noise

TEXT_NOISE = 0.25  # so that a wording near a caption does what the caption does
CHANGE_WEIGHT = 6.0  # of frame-to-frame differences
ROOT_DRIFT_WEIGHT = 2.0  # a root that drifts in a gap puts every bone wrong
STEP_SIZES = (PATH_UNITS / [LEG_UNIT, LEG_UNIT, ROTATION_UNIT]).tolist()
QUIET = 0.1  # a loss below which a window gains no more weight


def flow_loss(denoiser: Denoiser, batch: Batch, noise: Noise) -> Tensor:
    windows, keys = map_tensors(Tensor.float, (batch.residuals, batch.keys))
    with torch.no_grad():
        codes = denoiser.text_adapter(blur_embeddings(batch.texts, noise.texts))
        codes = codes + TEXT_NOISE * noise.codes * codes.any(-1, keepdim=True) + batch.sides

    noisy = flow.add_noise(spline.to_tokens(windows), noise.tokens, noise.t)
    with torch.autocast(noisy.device.type, torch.bfloat16, enabled=prefers_bfloat16(noisy.device)):
        estimate = denoiser(noisy, noise.t, codes, denoiser.tadit.encode_skeleton(batch.bodies), keys)
    error = spline.to_frames(estimate.float()) - windows
    values = (batch.weights * error.square()).mean((1, 2, 3))
    changes = (batch.weights * error.diff(dim=1).square())[..., :CONTACT].mean((1, 2, 3))
    values = values + ROOT_DRIFT_WEIGHT * _root_drift_loss(batch, error[:, :, 0])
    # Between the plain error of the clean motion, and that of the velocity, which is 1 / (1 - t)^2 times it.
    losses = (values + CHANGE_WEIGHT * changes) / (1 - noise.t).clamp(min=0.3) ** 1.5
    # The value is the plain mean. The gradient is that of the root, or a fall's errors would drown a wave's.
    rooted = 2 * (losses + QUIET).sqrt().mean()
    return losses.mean().detach() + rooted - rooted.detach()


def _root_drift_loss(batch: Batch, error: Tensor) -> Tensor:
    """(N,): the square of how far the hips are from their true place and heading, given the error of their residual."""
    steps = torch.stack([size * error[..., channel] for channel, size in zip(PATH, STEP_SIZES, strict=True)], -1)
    return ((batch.bridges.float() @ steps).square().sum(-1) + (batch.lifts * error[..., HEIGHT]).square()).mean(1)

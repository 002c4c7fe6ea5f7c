"""The flow-matching loss of one batch."""

import torch
from torch import Tensor

from ..models.builtin import spline
from ..models.builtin.denoiser import PINNED, Denoiser
from ..models.features import CONTACT, HEIGHT, LEG_UNIT, PATH, PATH_UNITS, POSITION, ROTATION_UNIT
from ..network import flow
from ..network.device import prefers_bfloat16
from .batch import Batch, Noise

CHANGE_WEIGHT = 6.0  # of frame-to-frame differences
DISTANCE_WEIGHT, PIN_WEIGHT = 2.0, 0.5
STEP_SIZES = (PATH_UNITS / [LEG_UNIT, LEG_UNIT, ROTATION_UNIT]).tolist()
QUIET = 0.1  # a loss below which a window gains no more weight


def flow_loss(denoiser: Denoiser, batch: Batch, noise: Noise) -> Tensor:
    return window_losses(denoiser, batch, noise).mean()


def window_losses(denoiser: Denoiser, batch: Batch, noise: Noise) -> Tensor:
    """(N,)"""
    noisy = flow.add_noise(spline.to_tokens(batch.residuals), noise.tokens, noise.t)
    with torch.autocast(noisy.device.type, torch.bfloat16, enabled=prefers_bfloat16(noisy.device)):
        estimate = denoiser(noisy, noise.t, denoiser.encode_bodies(batch.bodies), batch.given)
    error = spline.to_frames(estimate.float()) - batch.residuals
    weights = batch.weights[:, 0]
    values = (weights * error.square().mean(1)).mean((1, 2))
    changes = (weights * error.diff(dim=1).square().mean(1))[..., :CONTACT].mean((1, 2))
    # Between the plain error of the clean motion, and that of the velocity, which is 1 / (1 - t)^2 times it.
    squares = (values + CHANGE_WEIGHT * changes) / (1 - noise.t).clamp(min=0.3) ** 1.5
    # By the root, or a fall's errors would drown a wave's.
    losses = 2 * (squares + QUIET).sqrt() + DISTANCE_WEIGHT * _distance_in_gaps(batch, error) * (noise.t == 0)
    return losses + PIN_WEIGHT * _distance_from_pins(batch, error)


def _distance_from_pins(batch: Batch, error: Tensor) -> Tensor:
    """(N,). A pin is so small a part of a window that it would otherwise hardly count."""
    pinned = spline.unpack(batch.given.hints)[..., PINNED]
    misses = error[..., POSITION].unflatten(1, (-1, spline.FRAMES_PER_POINT)).mean(2)
    return ((misses.square().sum(-1) + 1e-4).sqrt() * pinned).sum((1, 2)) / pinned.sum((1, 2)).clamp(min=1)


def _distance_in_gaps(batch: Batch, error: Tensor) -> Tensor:
    """(N,): how far the bones are from their true places, the root's drift included. Its minimum is the median."""
    steps = torch.stack([size * error[:, :, 0, channel] for channel, size in zip(PATH, STEP_SIZES, strict=True)], -1)
    sideways, forward, turn = (batch.bridges.float() @ steps).unbind(-1)
    drift = torch.stack([sideways, torch.zeros_like(turn), forward], -1)[:, :, None]
    misses = batch.lifts.float()[..., None, None] * error[:, :, 1:, POSITION] + drift
    is_bone = (batch.weights[:, :, 1:, HEIGHT] > 0).float()
    distances = ((misses.square().sum(-1) + 1e-4).sqrt() * is_bone).sum(-1) / is_bone.sum(-1)
    height = batch.lifts.float() * error[:, :, 0, HEIGHT]
    in_gap = (batch.lifts > 0).float()
    return ((distances + 0.3 * (turn.abs() + height.abs())) * in_gap).sum(1) / in_gap.sum(1).clamp(min=1)

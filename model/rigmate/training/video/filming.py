"""What a camera and a segmenter do to a clean render: blur, noise, haze, a rough mask, shadows and occluders."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...network.device import choose_precision
from .batch_rasteriser import Fragments
from .random_settings import Dice

GREY_CHANCE, DARK_CHANCE, HAZE_CHANCE, SMALL_CHANCE, SMEAR_CHANCE = 0.15, 0.1, 0.2, 0.4, 0.2
SHADOW_CHANCE, OCCLUDER_CHANCE, LEAK_CHANCE = 0.1, 0.15, 0.15


def film(fragments: Fragments, colours: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes (N, H, W, 3) and their masks, from the colours (P, 3) of the true masks' pixels.

    `marks` (N, 3, 2) are the places of the figure's lowest point and of any two others.
    """
    dice, dtype = Dice(len(marks), marks.device), choose_precision(marks.device)
    size, each = fragments.masks.shape[1], dice.for_pixels(fragments.pictures)
    darkened = colours * each.uniform(0.1, 0.4, 1) + each.uniform(0, 0.15, 1)
    colours = torch.where(each.chance(DARK_CHANCE, 1), darkened, colours).clamp(0, 1).to(dtype)
    scenery = _draw_blobs(0.6 * dice.uniform(0, 1, 1, 7, 7) + dice.uniform(0, 0.4, 3, 7, 7), size, dtype)

    shadow = _draw_ellipses(
        marks[:, 0], torch.stack([dice.uniform(8, 40), dice.uniform(1, 5)], 1), size, dice.chance(SHADOW_CHANCE)
    )
    occluder = _draw_ellipses(marks[:, 1], dice.uniform(4, 26, 2), size, dice.chance(OCCLUDER_CHANCE))
    leak = _draw_ellipses(marks[:, 2], dice.uniform(1.4, 3.9, 2).exp(), size, dice.chance(LEAK_CHANCE))
    is_shown = fragments.masks & ~occluder
    scenery = torch.where(shadow[:, None], 0.3 * scenery, scenery)
    pictures = torch.where(is_shown[:, None], fragments.to_pictures(colours, 0).permute(0, 3, 1, 2), scenery)
    return _spoil_pictures(pictures, dice), _spoil_masks((is_shown | shadow | leak).to(dtype), dice)


def _spoil_pictures(pictures: Tensor, dice: Dice) -> Tensor:
    softness = torch.where(dice.chance(SMALL_CHANCE), dice.uniform(0.7, 1.7), dice.uniform(0.35, 0.7))
    smear = dice.chance(SMEAR_CHANCE, 1) * dice.uniform(0, 1, 2)
    pictures = _blur(pictures, softness + 1.8 * smear[:, 0], softness + 0.6 * smear[:, 1])
    contrast = torch.where(dice.chance(HAZE_CHANCE, 1, 1), dice.uniform(0.3, 0.8, 1, 1), dice.uniform(0.9, 1.2, 1, 1))
    greyness = torch.where(dice.chance(GREY_CHANCE, 1, 1), 1, dice.uniform(-0.2, 0.3, 1, 1))
    tint = (torch.eye(3, device=dice.device) * (1 - greyness) + greyness / 3) * contrast * dice.normal(1, 0.05, 3, 1)
    noise = _draw_blobs(dice.normal(0, 1, 1, 128, 128) * dice.uniform(0, 0.03, 1, 1, 1), pictures.shape[-1], tint.dtype)
    veil = (noise.flatten(2) + (1 - contrast).clamp(min=-0.05) * dice.uniform(0.25, 0.65, 1, 1)).to(pictures)
    tinted = (tint.to(pictures) @ pictures.flatten(2) + veil).view_as(pictures)
    return (255 * tinted).clamp(0, 255).byte().permute(0, 2, 3, 1)


def _spoil_masks(masks: Tensor, dice: Dice) -> Tensor:
    """Rounder, with narrow gaps filled or thin ends lost, and a little too large or too small."""
    soft = _blur(masks[:, None], *[dice.uniform(0.6, 2.5)] * 2)
    bars = dice.uniform(0.25, 0.53, 1, 1, 1) + dice.uniform(0, 0.6, 1, 1, 1) * dice.uniform(-0.5, 0.5, 1, 16, 16)
    return (soft > _draw_blobs(bars.clamp(0.08, 0.9), masks.shape[-1], masks.dtype))[:, 0]


def _blur(pictures: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Gaussian, with each picture's own deviations. As products of matrices, it costs a GPU next to nothing."""
    places = torch.arange(pictures.shape[-1], device=pictures.device)
    squares = (places[:, None] - places) ** 2 / -2
    left, right = ((squares / each[:, None, None, None] ** 2).softmax(-1).to(pictures) for each in (down, across))
    return left @ pictures @ right.mT


def _draw_ellipses(middles: Tensor, radii: Tensor, size: int, is_drawn: Tensor) -> Tensor:
    places = torch.arange(size, device=middles.device)
    across, down = (((places - middles[..., None]) / radii[..., None]) ** 2).unbind(1)
    return across[:, None] < (is_drawn[:, None] * 1.0 - down)[:, :, None]


def _draw_blobs(coarse: Tensor, size: int, dtype: torch.dtype) -> Tensor:
    """Enlarged along straight lines. PyTorch's own way takes a GPU through the batch one picture at a time."""
    lines = F.interpolate(torch.eye(coarse.shape[-1], device=coarse.device)[None], size, mode="linear")[0].to(dtype)
    return lines.T @ (coarse.to(dtype) @ lines)

"""Random clothes, coats and light for a figure, so that the network does not go by the corpus's colours."""

from functools import cache

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch import Tensor
from torch.nn import functional as F

from .batch_rasteriser import Fragments
from .random_settings import Dice

NOISE_SIZE = 64
LIGHT, TAN, BROWN, DARK = (0.96, 0.8, 0.69), (0.8, 0.58, 0.45), (0.55, 0.36, 0.25), (0.3, 0.2, 0.15)
SKIN_TONES = (LIGHT, LIGHT, LIGHT, TAN, TAN, TAN, BROWN, DARK)
COATS = ((0.55, 0.35, 0.2), (0.15, 0.12, 0.1), (0.9, 0.87, 0.8), (0.5, 0.5, 0.5), (0.8, 0.6, 0.35))
HAIR = (*COATS, *COATS[:2] * 3)
OWN_COLOURS_CHANCE, FACETS_CHANCE, SHADOWS_CHANCE, GLOSS_CHANCE = 0.3, 0.3, 0.6, 0.3
SHADOW_REACHES = (2, 5, 10)  # pixels


def paint(fragments: Fragments, surfaces: Tensor, points: Tensor, normals: Tensor, is_person: Tensor) -> Tensor:
    """(P, 3) from 0 to 1. The vertices' points are in pixels, and their normals in the camera's axes."""
    dice = Dice(len(points), points.device).for_pixels(fragments.pictures)
    places, own, in_head, regions = fragments.interpolate(surfaces).split([3, 3, 3, 4], 1)
    worn = torch.where(
        dice.spread(is_person)[:, None], _dress(places, in_head, regions, dice), _draw_coat(places, own, regions, dice)
    )
    is_own = dice.chance(OWN_COLOURS_CHANCE, 1)
    grain, folds = (
        _sample_noise(places * dice.uniform(*scales, 3), dice) * dice.uniform(-0.04, most).clamp(min=0)
        for scales, most in (((20, 200), 0.15), ((4, 60), 0.18))
    )
    texture = (grain + folds)[:, None] * (~is_own | dice.chance(0.3, 1))
    light, gloss = _light(fragments, points, normals, dice)
    return torch.where(is_own, own, worn) * light * (1 + texture) + 0.12 * texture + gloss


def _light(fragments: Fragments, points: Tensor, normals: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """What colours are multiplied by, and what is added to them."""
    a, b, c = points.flatten(0, 1)[fragments.corners.T]
    smooth, depths = fragments.interpolate(torch.cat([normals, points[..., 2:]], -1)).split([3, 1], 1)
    facets, smooth = F.normalize(torch.linalg.cross(b - a, c - a), dim=1), F.normalize(smooth, dim=1)
    facets = torch.where(facets[:, 2:] > 0, -facets, facets)
    smooth = torch.where((smooth * facets).sum(1, keepdim=True) < 0, -smooth, smooth)  # some meshes are inside out
    facing = torch.where(dice.chance(FACETS_CHANCE, 1), facets, smooth)
    suns = torch.randn(dice.count, 3, device=dice.device) * 0.7
    suns[:, 1:] -= 0.8
    sun, ambient = dice.spread(F.normalize(suns, dim=1)), dice.uniform(0.2, 0.85, 1)
    lit = (facing * sun).sum(1, keepdim=True).clamp(min=0)
    shade = 1 - _find_shadows(fragments, depths[:, 0], sun)[:, None] * dice.chance(SHADOWS_CHANCE, 1)
    gloss = lit**8 * shade * dice.uniform(0, 0.4, 1) * dice.chance(GLOSS_CHANCE, 1)
    return ambient * (0.75 + 0.25 * shade) + (1.25 - ambient) * lit * shade, gloss


def _find_shadows(fragments: Fragments, depths: Tensor, sun: Tensor) -> Tensor:
    """(P,) from 0 to 1: something nearer lies towards the sun, as an arm does that shades the trunk."""
    size, shadows = fragments.masks.shape[1], torch.zeros_like(depths)
    nearest, way = fragments.to_pictures(depths, torch.inf).flatten(), sun / sun[:, :2].norm(dim=1, keepdim=True)
    for reach in SHADOW_REACHES:
        across, down = (reach * way[:, :2]).round().long().T
        others = nearest[(fragments.pixels + down * size + across).clamp(0, len(nearest) - 1)]
        shadows += ((depths + reach * way[:, 2].clamp(-2, 0) - others - 2) / 4).clamp(0, 1)
    return (shadows / 2).clamp(max=1)


def _dress(places: Tensor, in_head: Tensor, regions: Tensor, dice: Dice) -> Tensor:
    each = Dice(dice.count, dice.device)
    tone, hair = each.choice(SKIN_TONES) * each.uniform(0.9, 1.05, 1), each.choice(HAIR) * each.uniform(0.4, 1, 1)
    top, bottom, shoes, print_ = (_draw_colour(each) for _ in range(4))
    top, bottom = torch.where(each.chance(0.1, 1), tone, top), torch.where(each.chance(0.2, 1), top, 0.75 * bottom)
    palettes = torch.stack([top, print_, bottom, tone, shoes, hair, 0.45 * tone], 1)

    (arm, leg, head, height), (x, y, z) = regions.T, in_head.T
    is_head = head > 0.55
    # A face and hair are most of what tells the front from the back.
    is_eye = ((x.abs() - 0.38).abs() < 0.2) & ((y - 0.08).abs() < 0.1)
    is_mouth = (x.abs() < 0.3) & ((y + 0.52).abs() < 0.06)
    is_hair = (y - dice.uniform(0.5, 1.3) * z > dice.uniform(-0.35, 0.15)) & (y > dice.uniform(-1.5, -0.4))
    chosen = (_sample_noise(places * dice.uniform(0.5, 3.7, 3).exp(), dice) > dice.uniform(0, 5)).long()
    for number, is_covered in (
        (2, (height < dice.uniform(0.95, 1.2)) & (arm < 0.1) | (leg > 0.15)),
        (3, (arm > dice.choice([0.05, 0.25, 0.35, 0.7, 0.97, 0.97, 2])) | is_head),
        (3, leg > dice.choice([0.2, 0.35, 0.45, 0.95, 0.95, 0.95])),
        (4, leg > dice.choice([0.7, 0.85, 0.95, 0.97, 0.97, 2])),
        (6, is_head & (z > 0.3) & (is_eye | is_mouth)),
        (5, is_head & is_hair & dice.chance(0.92)),
    ):
        chosen.masked_fill_(is_covered, number)
    return palettes[dice.pictures, chosen]


def _draw_coat(places: Tensor, own: Tensor, regions: Tensor, dice: Dice) -> Tensor:
    each = Dice(dice.count, dice.device)
    one, other = (
        dice.spread(
            torch.where(each.chance(0.8, 1), each.choice(COATS) * each.uniform(0.6, 1.1, 1), _draw_colour(each))
        )
        for _ in range(2)
    )
    pattern = _sample_noise(places * dice.spread((each.uniform(1.2, 4.5, 1) + each.uniform(-1.8, 0, 3)).exp()), dice)
    patches = (pattern - dice.uniform(0, 3)) * dice.uniform(0.3, 3) + dice.uniform(-0.8, 1) * regions[:, 1] ** 2
    colours = one.lerp(other, patches.clamp(0, 1)[:, None])
    return torch.where(dice.chance(0.4, 1), colours * (0.5 + 1.2 * own.mean(1, keepdim=True)), colours)


def _draw_colour(dice: Dice) -> Tensor:
    return dice.choice([0.08, 0.2, 0.5, 0.9])[:, None].lerp(dice.uniform(0, 1, 3), dice.choice([0.1, 0.5, 1])[:, None])


def _sample_noise(places: Tensor, dice: Dice) -> Tensor:
    """Smooth noise of unit spread, whose blobs are about 5 wide."""
    x, y, z = ((places + dice.uniform(0, NOISE_SIZE, 3)).floor().int() % NOISE_SIZE).T
    return _make_noise(places.device)[(x * NOISE_SIZE + y) * NOISE_SIZE + z]


@cache
def _make_noise(device: torch.device) -> Tensor:
    noise = gaussian_filter(np.random.default_rng(0).normal(size=[NOISE_SIZE] * 3), 2, mode="wrap")
    return torch.tensor(noise / noise.std(), dtype=torch.float32, device=device).flatten()

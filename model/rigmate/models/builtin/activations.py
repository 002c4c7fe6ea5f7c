"""The built-in denoiser's activations, as features for matching bones and for cutting clips, after AnyTop."""

from functools import cache

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from ...anatomy.body import Body
from ...anatomy.groups import limbs_of
from ...core.arrays import Floats, length, unit
from ..features import CHANNELS
from ..sampling.conditioning import KeyCondition
from ..store import BUILT_IN, find_model
from . import spline
from .checkpoint import read_model
from .denoiser import CODE_SIZE, Denoiser, KeyTokens

BLOCKS_FOR_BONES, TIME_FOR_BONES = 1, 0.5
SIDE_WEIGHT, SOCKET_WEIGHT = 1.5, 0.4
PAIRED = 10.0  # more than any likeness
BLOCKS_FOR_FRAMES, TIME_FOR_FRAMES = 4, 0.5
STILL_FRAMES, WINDOW = 36, 72


def compare_bones(source: Body, target: Body) -> Floats:
    """(target's bones, source's bones). Whole limbs are paired off first, or four legs would all choose a person's two.

    To the network, a person's leg is as much a foreleg as a hind one. So where a limb starts counts too.
    """
    likeness = _bone_features(target) @ _bone_features(source).T
    theirs, ours = limbs_of(source), limbs_of(target)
    by_limb = np.array([[likeness[np.ix_(own, other)].mean() for other in theirs] for own in ours])
    by_limb -= SOCKET_WEIGHT * np.abs(_sockets(target, ours)[:, None] - _sockets(source, theirs))
    partners = by_limb.argmax(axis=1)
    paired, chosen = linear_sum_assignment(by_limb, maximize=True)
    partners[paired] = chosen
    for own, partner in zip(ours, partners, strict=True):
        likeness[np.ix_(own, theirs[partner])] += PAIRED
    return likeness


def frame_features(body: Body, clip: Floats, step: int) -> Floats:
    """(frames, width) for every so many frames of a clip (F, B, channels): the mean over each limb, side by side.

    Windows overlap, and what the network makes of a still clip is taken off: it also knows each row's time.
    """
    limbs, frames = limbs_of(body), np.arange(0, len(clip), step)

    def by_limb(window: Floats) -> Floats:
        activations = unit(compute_activations(body, window[None], TIME_FOR_FRAMES, BLOCKS_FOR_FRAMES)[0])
        return np.hstack([activations[:, bones].mean(axis=1) for bones in limbs]) / len(limbs) ** 0.5

    still = by_limb(np.zeros((WINDOW, *clip.shape[1:])))
    sums, weights = np.zeros((len(frames), still.shape[1])), np.zeros((len(frames), 1))
    for start in range(-WINDOW // 4, len(clip) - WINDOW // 4, WINDOW // 2):
        rows = by_limb(clip.take(np.arange(start, start + WINDOW), axis=0, mode="clip")) - still
        middles = start + spline.FRAMES_PER_TOKEN * (np.arange(len(rows)) + 0.5)
        shares = np.maximum(1 - np.abs(frames[:, None] - middles) / spline.FRAMES_PER_TOKEN, 0)
        sums += shares @ rows
        weights += shares.sum(axis=1, keepdims=True)
    return sums / np.maximum(weights, 1e-9)


@torch.no_grad()
def compute_activations(body: Body, windows: Floats, time: float, blocks: int) -> Floats:
    """(N, rows, B, width) after so many blocks, for windows (N, F, B, channels) that are faded to that time.

    The noise is left at its mean of zero, so the answer is always the same.
    """
    denoiser, (count, frames, bones, _) = _load_denoiser(), windows.shape
    no_keys = KeyCondition.from_features(windows[0], np.zeros((frames, bones), bool), np.zeros(frames, bool))
    x = time * spline.to_tokens(torch.tensor(windows, dtype=torch.float32))
    keys, times = KeyTokens.of([no_keys] * count, x.device), x.new_full((count,), time)
    grid: Tensor = denoiser.activations(
        x, times, x.new_zeros(count, CODE_SIZE), denoiser.encode_body(body), keys, blocks
    )
    return grid.double().numpy()


def _bone_features(body: Body) -> Floats:
    """What a bone has in common with its mirror image says what it is; the rest, on which side.

    What all of a body's bones share says only what creature it is, and is taken off.
    """
    still = np.zeros((1, STILL_FRAMES, len(body), CHANNELS))
    own, mirrored = (
        compute_activations(each, still, TIME_FOR_BONES, BLOCKS_FOR_BONES)[0].mean(axis=0)
        for each in (body, body.mirror())
    )
    common, sided = own + mirrored, own - mirrored
    common = unit((common - common.mean(axis=0)) / (common.std(axis=0) + 1e-6))
    return np.hstack([common, SIDE_WEIGHT * sided / (length(sided).max() + 1e-6)])


def _sockets(body: Body, limbs: list[list[int]]) -> Floats:
    """How far from the hips each starts, as a share of the furthest."""
    distances = length(body.heads[[bones[0] for bones in limbs]] - body.heads[0])
    return distances / (distances.max() + 1e-6)


@cache
def _load_denoiser() -> Denoiser:
    return read_model(find_model(BUILT_IN))[0].eval()

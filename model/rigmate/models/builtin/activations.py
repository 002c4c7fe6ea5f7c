"""The built-in denoiser's activations, as features for matching bones and for cutting clips, after AnyTop."""

from functools import cache

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from ...anatomy.body import Body
from ...anatomy.groups import limbs_of
from ...core.arrays import Floats, length, unit
from ..sampling.conditioning import KeyCondition
from ..store import BUILT_IN, find_model
from . import spline
from .checkpoint import read_model
from .denoiser import BodyContext, Conditions, Denoiser
from .targets import Targets
from .text_adapter import CODE_SIZE

SIDE_WEIGHT, SOCKET_WEIGHT = 1.5, 1.0
PAIRED = 10.0  # more than any likeness
BLOCKS_FOR_FRAMES, TIME_FOR_FRAMES = 1, 0.5
WINDOW = 72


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
    """(frames, width) for every so many frames of a clip (F, B, channels).

    Windows overlap, and what the network makes of a still clip is taken off: it also knows each row's time.
    """
    frames = np.arange(0, len(clip), step)

    @torch.no_grad()
    def by_row(window: Floats) -> Floats:
        rows = _load_denoiser().body_activations(*_inputs(body, window, TIME_FOR_FRAMES), BLOCKS_FOR_FRAMES)
        return unit(rows[0].double().numpy())

    still = by_row(np.zeros((WINDOW, *clip.shape[1:])))
    sums, weights = np.zeros((len(frames), still.shape[1])), np.zeros((len(frames), 1))
    for start in range(-WINDOW // 4, len(clip) - WINDOW // 4, WINDOW // 2):
        rows = by_row(clip.take(np.arange(start, start + WINDOW), axis=0, mode="clip")) - still
        middles = start + spline.FRAMES_PER_TOKEN * (np.arange(len(rows)) + 0.5)
        shares = np.maximum(1 - np.abs(frames[:, None] - middles) / spline.FRAMES_PER_TOKEN, 0)
        sums += shares @ rows
        weights += shares.sum(axis=1, keepdims=True)
    return sums / np.maximum(weights, 1e-9)


def _inputs(body: Body, window: Floats, time: float) -> tuple[Tensor, Tensor, BodyContext, Conditions]:
    """For a window (F, B, channels) that is faded to that time. The noise is left at zero, so nothing is random."""
    no_keys = KeyCondition.from_features(window, np.zeros(window.shape[:2], bool), np.zeros(len(window), bool))
    x = time * spline.to_tokens(torch.tensor(window[None], dtype=torch.float32))
    given = Conditions.of([no_keys], [np.zeros(CODE_SIZE)], [Targets()])
    return x, x.new_full((1,), time), _load_denoiser().encode_body(body), given


@torch.no_grad()
def _bone_features(body: Body) -> Floats:
    """What a bone has in common with its mirror image says what it is; the rest, on which side.

    What all of a body's bones share says only what creature it is, and is taken off.
    """
    skeletons = (_load_denoiser().encode_body(each).skeleton for each in (body, body.mirror()))
    own, mirrored = (each.identity[0].double().numpy() for each in skeletons)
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

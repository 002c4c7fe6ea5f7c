"""Chooses which parts of a training window are given as keys."""

import numpy as np
from numpy.random import Generator

from ...anatomy.body import Body, Part
from ...core.arrays import Bools

KINDS = {"none": 0.47, "opening": 0.16, "range": 0.08, "gaps": 0.07, "poses": 0.07, "bones": 0.08, "path": 0.07}
GAP_FRAMES = (3, 20, 50)  # the least, the likeliest and the most
LIMBS = {Part.FOOT: Part.LEG, Part.COLLAR: Part.ARM, Part.HAND: Part.ARM, Part.NECK: Part.HEAD}


def draw_key_masks(body: Body, frames: int, rng: Generator) -> tuple[Bools, Bools]:
    """(F, B) for the poses and (F,) for the path."""
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    whole, path = np.zeros((2, frames), bool)
    poses = np.zeros((frames, len(body)), bool)
    if kind == "gaps":
        whole = _draw_gaps(frames, rng)
    elif kind == "range":
        whole[-rng.choice([1, rng.integers(2, 13)]) :] = True
    elif kind == "poses":
        whole[rng.integers(frames, size=rng.integers(0, 5))] = True
        whole[[0, -1]] |= rng.random() < 0.6 or not whole.any()  # also how a loop's ends are given
    elif kind == "bones":
        keyed = rng.integers(frames, size=3) if rng.random() < 0.3 else np.arange(frames)
        poses[keyed] = _draw_bones(body, rng)
        path[keyed] = poses[keyed[0], 0]
    elif kind == "path":
        path[:: rng.choice([1, 10, 10, frames - 1])] = True
    is_continued = kind in ("bones", "path") and rng.random() < 0.4  # as is every window but a clip's first
    if kind in ("opening", "range") or is_continued:
        whole[: rng.choice([1, rng.integers(2, 16), 12], p=[0.15, 0.35, 0.5])] = True

    travel_is_free = kind in ("range", "gaps", "poses") and rng.random() < 0.2  # loops, and keys made on a treadmill
    return poses | whole[:, None], (path | whole) & (not travel_is_free)


def keyed_ends(poses: Bools, path: Bools) -> tuple[int, int]:
    """How many frames are keyed at the start and at the end, if nothing else is."""
    whole = poses.all(axis=1) & path
    opening, closing = int(whole.argmin()), int(whole[::-1].argmin())
    return (opening, closing) if opening + closing == (poses.any(axis=1) | path).sum() else (0, 0)


def _draw_bones(body: Body, rng: Generator) -> Bools:
    """Mostly as an animator selects them: whole limbs, and both of a pair."""
    by_limb, by_pair = rng.random() < 0.8, rng.random() < 0.6
    follows_hips = (Part.LEG, Part.FOOT) if rng.random() < 0.6 else ()
    chosen: dict[tuple[Part, int, int], bool] = {}
    bones = np.zeros(len(body), bool)
    for chain in body.chains:
        group = LIMBS.get(chain.part, chain.part) if by_limb else chain.part, chain.side * (not by_pair), chain.rank
        is_kept = chosen.setdefault(group, rng.random() < 0.5)
        bones[list(chain.bones)] = bones[0] if chain.part in follows_hips else is_kept
    return bones


def _draw_gaps(frames: int, rng: Generator) -> Bools:
    """Runs of context and lone poses, with gaps between them."""
    keyed, frame = np.zeros(frames, bool), 0
    while frame < frames:
        run = 1 if rng.random() < (0.55 if frame else 0.15) else int(rng.triangular(2, 11, 13))
        keyed[frame : frame + run] = True
        frame += run + int(rng.triangular(*GAP_FRAMES))
    keyed[-1] |= keyed[np.argmin(keyed) :].sum() == 0
    return keyed

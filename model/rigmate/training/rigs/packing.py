"""Pads samples to a few sizes and stacks them, in little memory."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .samples import MOST_JOINTS, NO_LABEL, Sample

SIZES = 16, 24, 32, 40, 48, 64, 80, 104, 136, MOST_JOINTS
PAIR_STEPS = 127  # the relations lie between -1 and 1, and are kept in a byte each
Array = TypeVar("Array")


class Stack(NamedTuple, Generic[Array]):
    """R samples of one size. `whole` (R, 3) has their up, their forward, and whether they are fixed."""

    by_joint: Array
    by_pair: Array
    kinds: Array
    holders: Array
    whole: Array


def pack(samples: Iterable[Sample]) -> dict[int, Stack[np.ndarray]]:
    by_size = defaultdict(list)
    for sample in samples:
        by_size[next(size for size in SIZES if size >= len(sample.kinds))].append(sample)
    return {size: _stack(alike, size) for size, alike in by_size.items()}


def _stack(samples: list[Sample], size: int) -> Stack[np.ndarray]:
    def pad(arrays: list[np.ndarray], axes: int, filler: int, dtype: type) -> np.ndarray:
        stacked: np.ndarray = np.full((len(arrays), *[size] * axes, *arrays[0].shape[axes:]), filler, dtype)
        for row, array in zip(stacked, arrays, strict=True):
            row[(slice(len(array)),) * axes] = array
        return stacked

    return Stack(
        pad([each.features.by_joint for each in samples], 1, 0, np.float32),
        pad([np.rint(PAIR_STEPS * each.features.by_pair) for each in samples], 2, 0, np.int8),
        pad([each.kinds for each in samples], 1, NO_LABEL, np.int64),
        pad([each.holders for each in samples], 1, NO_LABEL, np.int64),
        np.array([(each.up, each.forward, each.is_fixed) for each in samples], np.int64),
    )

"""Tensors that are kept in dataclasses, lists and tuples."""

from collections.abc import Callable, Sequence
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

import torch
from torch import Tensor

T = TypeVar("T")


def map_tensors(function: Callable[[Tensor], Tensor], nest: T) -> T:
    """The same nest, with the function applied to each tensor."""
    value: Any = nest
    if isinstance(value, Tensor):
        value = function(value)
    elif isinstance(value, list | tuple):
        value = type(value)(map_tensors(function, part) for part in value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = replace(value, **{name: map_tensors(function, part) for name, part in vars(value).items()})
    return value


def tensors_in(nest: object) -> list[Tensor]:
    found: list[Tensor] = []

    def note(tensor: Tensor) -> Tensor:
        found.append(tensor)
        return tensor

    map_tensors(note, nest)
    return found


def concatenate(nests: Sequence[T]) -> T:
    """Nests of one form as one, along the first axis of each tensor."""
    if len(nests) == 1:
        return nests[0]
    joined = map(torch.cat, zip(*map(tensors_in, nests), strict=True))
    return map_tensors(lambda _: next(joined), nests[0])


def to_device(nest: T, device: torch.device) -> T:
    return map_tensors(lambda tensor: tensor.to(device), nest)


def repeat_each(tensor: Tensor, count: int) -> Tensor:
    """To `count` entries, each entry several times in a row. Unlike `repeat_interleave`, its gradient is a sum."""
    return tensor[:, None].expand(-1, count // len(tensor), *tensor.shape[1:]).flatten(0, 1)


def pad_to(tensor: Tensor, size: int, *axes: int) -> Tensor:
    """Filled up with zeros along those axes."""
    result = tensor.new_zeros([size if axis in axes else length for axis, length in enumerate(tensor.shape)])
    result[tuple(map(slice, tensor.shape))] = tensor
    return result

"""CUDA graphs: a GPU runs this network's many small kernels faster than Python can launch them."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, TypeVarTuple

import torch
from torch import Tensor

from .tensors import map_tensors, tensors_in

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


class CudaGraphed(Generic[*Arguments, T]):
    """Records a function of CUDA tensors once for each set of shapes, and replays it from then on.

    The function must depend on nothing else that changes, but for parameters that are updated in place.
    On other devices it is simply called.
    """

    def __init__(self, function: Callable[[*Arguments], T]) -> None:
        self._function = function
        self._recordings: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, list[Tensor], T]] = {}
        self._memory: Any = None
        self._stream: torch.cuda.Stream | None = None

    def __call__(self, *arguments: *Arguments) -> T:
        given = tensors_in(arguments)
        if not given[0].is_cuda:
            return self._function(*arguments)
        shapes = tuple(tensor.shape for tensor in given)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record(map_tensors(Tensor.clone, arguments))
        graph, inputs, result = self._recordings[shapes]
        for recorded, tensor in zip(inputs, given, strict=True):
            recorded.copy_(tensor)
        graph.replay()
        return map_tensors(Tensor.clone, result)  # the recordings share their memory

    def _record(self, arguments: tuple[*Arguments]) -> tuple[torch.cuda.CUDAGraph, list[Tensor], T]:
        graph, self._stream = torch.cuda.CUDAGraph(), self._stream or torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            self._function(*arguments)  # what is set up on first use cannot be recorded
        with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
            result = self._function(*arguments)
        self._memory = graph.pool()
        return graph, tensors_in(arguments), result

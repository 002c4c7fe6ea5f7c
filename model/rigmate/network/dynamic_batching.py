"""Batches the network passes of several tasks, each of which is written as if it ran alone.

Each task has a thread, but only one runs at a time. When all have come to a pass, those of one shape are made as one.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, TypeVar, TypeVarTuple

import torch
from torch import Tensor

from .tensors import concatenate, tensors_in

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

MOST_TOKENS = {"cpu": 1_500, "other": 60_000}  # in a shared pass; larger ones are slower on a CPU


@dataclass(frozen=True)
class _Pass:
    network: Callable[..., Tensor]
    arguments: tuple[Any, ...]
    output: Future[Tensor] = field(default_factory=Future)

    @property
    def kind(self) -> Hashable:
        return self.network, *(tensor.shape for tensor in tensors_in(self.arguments))

    @property
    def room(self) -> int:
        """How many of its kind may be made at once."""
        tokens = self.arguments[0]
        return max(1, MOST_TOKENS["cpu" if tokens.is_cpu else "other"] // tokens.shape[:-1].numel())


class _Task:
    def __init__(self, task: Callable[[], Any]) -> None:
        self.result: Future[Any] = Future()
        self._is_abandoned = False
        self._turn = threading.Semaphore(0)
        self._pauses: SimpleQueue[_Pass | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=[task], daemon=True)
        self._thread.start()

    def resume(self) -> _Pass | None:
        """Runs the task to its next pass, or to its end."""
        self._turn.release()
        if (wanted := self._pauses.get()) is None:
            self._thread.join()
        return wanted

    def wait_for(self, wanted: _Pass) -> Tensor:
        self._pauses.put(wanted)
        self._await_turn()
        return wanted.output.result()

    def abandon(self) -> None:
        """Python aborts if it exits while a thread is inside torch."""
        self._is_abandoned = True
        self._turn.release()
        self._thread.join()

    def _await_turn(self) -> None:
        self._turn.acquire()
        if self._is_abandoned:
            raise CancelledError

    def _run(self, task: Callable[[], Any]) -> None:
        _current_task.set(self)
        try:
            self._await_turn()
            self.result.set_result(task())
        except BaseException as error:
            self.result.set_exception(error)
        self._pauses.put(None)


_current_task: ContextVar[_Task | None] = ContextVar("member", default=None)


def run_together(tasks: Sequence[Callable[[], T]]) -> list[Future[T]]:
    """How each task ended. One that fails leaves the others running."""
    running = workers = [_Task(task) for task in tasks]
    try:
        while running:
            wanted = {worker: each for worker in running if (each := worker.resume())}
            for passes in _group_passes(wanted.values()):
                _run_batched(passes)
            running = list(wanted)
    finally:
        for worker in running:
            worker.abandon()
    return [worker.result for worker in workers]


def run_shared_pass(network: Callable[[*Arguments], Tensor], *arguments: *Arguments) -> Tensor:
    """`network(*arguments)`, whose first is its tokens. Every tensor, in and out, has the batch as its first axis."""
    worker = _current_task.get()
    return worker.wait_for(_Pass(network, arguments)) if worker else network(*arguments)


def _group_passes(passes: Iterable[_Pass]) -> list[list[_Pass]]:
    kinds: dict[Hashable, list[_Pass]] = defaultdict(list)
    for each in passes:
        kinds[each.kind].append(each)
    return [alike[at : at + alike[0].room] for alike in kinds.values() for at in range(0, len(alike), alike[0].room)]


@torch.no_grad()
def _run_batched(passes: list[_Pass]) -> None:
    try:
        outputs = passes[0].network(*concatenate([each.arguments for each in passes])).chunk(len(passes))
    except Exception as error:
        if len(passes) == 1:
            return passes[0].output.set_exception(error)
        outputs = None
    for number, each in enumerate(passes):
        if outputs is None:
            _run_batched([each])  # alone it may fit in memory, or not be the one at fault
        else:
            each.output.set_result(outputs[number])

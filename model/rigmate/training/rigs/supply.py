"""Draws samples in other processes. They do not import torch."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import count
from multiprocessing import get_context

import numpy as np

from .labelled import Dice, LabelledRig
from .packing import Stack, pack
from .samples import draw_samples

RIGS_IN_A_DELIVERY, ORDERS_FOR_A_WORKER = 64, 3
Delivery = dict[int, Stack[np.ndarray]]

_corpus: list[Sequence[LabelledRig]] = []  # a worker's own copy


class Supply:
    def __init__(self, corpus: Sequence[Sequence[LabelledRig]], workers: int, seed: str) -> None:
        # A process that has used CUDA cannot be forked.
        self._workers = ProcessPoolExecutor(workers, get_context("spawn"), _keep, (corpus,))
        self._seeds = (f"{seed} {number}" for number in count())
        self._orders = {self._order() for _ in range(ORDERS_FOR_A_WORKER * workers)}

    def collect(self, must_wait: bool) -> list[Delivery]:
        """What is ready. As much is ordered again."""
        ready, self._orders = wait(self._orders, None if must_wait else 0, FIRST_COMPLETED)
        self._orders |= {self._order() for _ in ready}
        return [order.result() for order in ready]

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def _order(self) -> Future[Delivery]:
        return self._workers.submit(_draw, next(self._seeds))


def _keep(corpus: Sequence[Sequence[LabelledRig]]) -> None:
    _corpus[:] = corpus


def _draw(seed: str) -> Delivery:
    dice = Dice(seed)
    return pack(sample for _ in range(RIGS_IN_A_DELIVERY) for sample in draw_samples(_corpus, dice))

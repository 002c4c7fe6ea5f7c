"""The loop that the smaller networks' trainers share: warm up, hold the rate, let it fall, and save now and then."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.progress import Progress, silent

log = logging.getLogger(__name__)

WARM_UP_STEPS, SAVE_SECONDS = 40, 120
DECAY_SHARE = 0.5  # the rate falls to zero over this last part of a run


@dataclass(frozen=True)
class Schedule:
    """So many minutes or, for runs that are to be compared, so many steps."""

    minutes: float
    steps: int | None = None

    def run(
        self, learn: Callable[[float], float], save: Callable[[int], None], first: int, progress: Progress = silent
    ) -> int:
        """`learn` takes a step at a share of the full rate, and gives its loss. Returns the steps in all."""
        step, losses = first, []
        began = saved = time.monotonic()
        while (share := self._measure_share(time.monotonic() - began, step - first)) < 1:
            progress("Training", share)
            step += 1
            losses.append(learn(min(1.0, (step - first) / WARM_UP_STEPS, (1 - share) / DECAY_SHARE)))
            if time.monotonic() - saved > SAVE_SECONDS:
                log.info("Step %d: loss %.4f", step, np.mean(losses))
                save(step)
                saved, losses = time.monotonic(), []
        save(step)
        return step

    def _measure_share(self, seconds: float, steps: int) -> float:
        if self.steps is None:
            return seconds / (60 * self.minutes) if self.minutes else 1.0
        return steps / self.steps if self.steps else 1.0

"""How far a correction may go near the frames that an animator holds."""

import numpy as np

from ..core.arrays import Bools, Floats, smoothstep


def measure_freedom(is_held: Bools, ease: float, loop: bool, shortest_gap: float = 0.0) -> Floats:
    """(F,): 0 on held frames and in shorter gaps between them, and rising smoothly to 1 over `ease` frames."""
    frames, held = np.arange(len(is_held)), np.flatnonzero(is_held)
    if not len(held):
        return np.ones(len(frames))
    period = len(frames) - 1
    marks = np.concatenate([held - period, held, held + period] if loop else [[-np.inf], held, [np.inf]])
    after = np.minimum(np.searchsorted(marks, frames), len(marks) - 1)
    since, until = frames - marks[after - 1], marks[after] - frames
    return smoothstep(since / ease) * smoothstep(until / ease) * (since + until > shortest_gap)

"""Interpolates values, rotations or rigid transforms between known frames, along the first axis."""

import numpy as np

from .arrays import Floats, compose, dot, from_quaternions, rotation_of, to_quaternions, unit


class Blend:
    """Beyond the known frames, the nearest holds. An eased blend adds no speed of its own on them."""

    def __init__(self, known: Floats, wanted: Floats, is_eased: bool = True) -> None:
        places = np.interp(wanted, known, np.arange(len(known)))
        self._before = places.astype(int)
        self._after = np.minimum(self._before + 1, len(known) - 1)
        shares = places - self._before
        self._shares = shares * shares * (3 - 2 * shares) if is_eased else shares

    def values(self, known: Floats) -> Floats:
        return self._mix(known[self._before], known[self._after])

    def rotations(self, known: Floats) -> Floats:
        quaternions = to_quaternions(known)
        a, b = quaternions[self._before], quaternions[self._after]
        return from_quaternions(unit(self._mix(a, np.where(dot(a, b)[..., None] < 0, -b, b))))

    def transforms(self, known: Floats) -> Floats:
        return compose(self.rotations(rotation_of(known)), self.values(known[..., :3, 3]))

    def _mix(self, a: Floats, b: Floats) -> Floats:
        return a + (b - a) * self._shares.reshape(-1, *[1] * (a.ndim - 1))

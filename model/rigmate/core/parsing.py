"""Checks of the numbers that a caller gives."""

import numpy as np
from numpy.typing import ArrayLike

from . import limits
from .arrays import Floats, freeze
from .errors import InputError


def is_index(value: object, count: int) -> bool:
    return isinstance(value, int | np.integer) and 0 <= int(value) < count


def parse_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = freeze(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be rows of numbers, all equally long.") from error
    if not (np.abs(array) <= limits.MAX_COORDINATE).all():
        raise InputError(f"{name} must be finite numbers of a usable size.")
    return array

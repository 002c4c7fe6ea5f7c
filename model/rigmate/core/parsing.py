"""Checks of the numbers and texts that a caller gives."""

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


def check_seed(seed: int) -> None:
    if not is_index(seed, limits.MAX_SEED + 1):
        raise InputError(f"seed must be a whole number from 0 to {limits.MAX_SEED}, not {seed}.")


def check_text(text: str, name: str, most: int) -> None:
    if len(text) > most:
        raise InputError(f"The {name} has {len(text)} characters; the limit is {most}.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError(f"The {name} holds a character that is not valid Unicode. Type it again.")

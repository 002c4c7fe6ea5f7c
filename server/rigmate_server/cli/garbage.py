"""Keeps Python's garbage collector off the objects that imports make. PyTorch alone makes hundreds of thousands."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """No cycles are looked for meanwhile, nor ever again among what exists by then, so use it only for imports.

    Otherwise they are walked many times at the start, again at the exit, and now and then in the middle of a request.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

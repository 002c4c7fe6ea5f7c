"""Retries a change to a file that is in use.

Windows will not rename, replace or delete a file that is open. Virus scanners open every new one for a moment.
"""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

IN_USE = (5, 32, 145)  # Windows' codes: access denied, sharing violation, folder not empty
PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)  # seconds


def retry_while_in_use(change: Callable[[], T]) -> T:
    for pause in PAUSES:
        try:
            return change()
        except OSError as error:
            if getattr(error, "winerror", None) not in IN_USE:
                raise
        time.sleep(pause)
    return change()

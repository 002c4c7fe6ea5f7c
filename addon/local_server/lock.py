"""Keeps a Blender from changing an environment that another is changing, or running a server from."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import SetupError

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system lets go when the holder ends, so a crash leaves no stale lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        try:
            _take(file.fileno())
        except (BlockingIOError, PermissionError):
            raise SetupError("Another Blender is changing Rigmate's setup. Try again when it has finished.") from None
        yield


def mark_in_use(folder: Path) -> BinaryIO | None:
    """Until the file is closed. An environment that may only be read needs no mark: nobody can change it from here."""
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        file = (folder / f"{os.getpid()}.lock").open("ab")
        with suppress(OSError):  # some network disks have no locks
            _take(file.fileno())
        return file
    return None


def require_unused(folder: Path) -> None:
    for path in folder.glob("*.lock"):
        with path.open("ab") as file:
            try:
                _take(file.fileno())
            except (BlockingIOError, PermissionError):
                raise SetupError(
                    "Another Blender is running Rigmate's server. Press Stop Server in its preferences, or close it."
                ) from None

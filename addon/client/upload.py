"""A file that tells how much of it has been sent."""

import io
import os
from collections.abc import Callable
from pathlib import Path


class ReportingFile(io.FileIO):
    """Raising from `report` stops the upload."""

    def __init__(self, path: Path, report: Callable[[float], None]) -> None:
        super().__init__(path)
        self._report, self._size = report, os.fstat(self.fileno()).st_size

    def read(self, size: int | None = -1, /) -> bytes:
        self._report(self.tell() / max(self._size, 1))
        return super().read(size)

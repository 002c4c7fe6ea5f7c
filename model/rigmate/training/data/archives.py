"""Arrays in .npz files, written whole or not at all."""

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import FileError
from ...formats.disk import as_file_error, write_atomically


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    np.savez(content := io.BytesIO(), **arrays)
    write_atomically(path, content.getvalue())


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with as_file_error(path), path.open("rb") as file:
        try:
            return dict(np.load(file))
        except (zipfile.BadZipFile, EOFError) as error:
            raise FileError("it is damaged") from error

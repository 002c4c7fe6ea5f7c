"""Reading and writing whole files, with failures told as `FileError`."""

import lzma
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ..core.errors import FileError, InputError

MAX_UNPACKED_BYTES = 256 * 2**20


@contextmanager
def blaming(path: Path, action: str = "read") -> Iterator[None]:
    """Turns whatever a bad file causes into a `FileError` that names the file."""
    try:
        with np.errstate(all="ignore"):  # results are checked for finiteness instead
            yield
    except (InputError, lzma.LZMAError, EOFError) as error:
        raise FileError(f"Cannot {action} {path}: {str(error).rstrip('.')}.") from error
    except OSError as error:
        raise FileError(f"Cannot {action} {path}: {error.strerror or error}.") from error
    except KeyError as error:
        raise FileError(f"Cannot {action} {path}: a required entry, {error}, is missing.") from error
    except (ArithmeticError, AttributeError, IndexError, MemoryError, RecursionError, TypeError, ValueError) as error:
        raise FileError(f"Cannot {action} {path}: its content is malformed ({error}).") from error


def read_unpacked(path: Path) -> bytes:
    """The file's content, unpacked if it is an .xz."""
    if path.suffix.lower() != ".xz":
        return path.read_bytes()
    with lzma.open(path) as file:
        content = file.read(MAX_UNPACKED_BYTES + 1)
    if len(content) > MAX_UNPACKED_BYTES:
        raise FileError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB")
    return content


def check_destination(path: Path, suffixes: tuple[str, ...]) -> None:
    with blaming(path, "write"):
        if path.suffix.lower() not in suffixes:
            raise FileError(f"the name must end in {' or '.join(suffixes)}")
        if not path.parent.is_dir():
            raise FileError(f"the folder {path.parent} does not exist")
        if path.is_dir():
            raise FileError("it is a folder")
        TemporaryFile(dir=path.parent).close()  # permissions and read-only disks show for certain only when tried


def make_folder(path: Path) -> None:
    """Refuses, before any long work, a folder that cannot be made or written to."""
    with blaming(path, "write to"):
        path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()


def write_atomically(path: Path, content: bytes) -> None:
    """Leaves either the old file or the whole new one."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with blaming(path, "write"):
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

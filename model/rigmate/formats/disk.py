"""Reading and writing whole files, with failures told as `FileError`."""

import lzma
import os
import shutil
import uuid
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ..core.errors import ArmatureChoiceError, FileError, InputError
from ..core.file_locks import retry_while_in_use

MAX_UNPACKED_BYTES = 256 * 2**20


@contextmanager
def as_file_error(path: Path, action: str = "read") -> Iterator[None]:
    """Turns whatever a bad file causes into a `FileError` that names the file."""
    try:
        with np.errstate(all="ignore"):  # results are checked for finiteness instead
            yield
    except ArmatureChoiceError as error:
        raise ArmatureChoiceError(f"Cannot {action} {path}: {error.fault}", error.choices, error.advice) from error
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


def identify(path: Path) -> Hashable:
    """Equal for two names of one file: through a link of either kind, or in another letter case."""
    with suppress(OSError, ValueError):
        if (status := path.stat()).st_ino:  # some network disks number no files
            return status.st_dev, status.st_ino
    with suppress(OSError, ValueError):
        return os.path.normcase(os.path.realpath(path))
    return path


def is_same_file(first: Path, second: Path) -> bool:
    return identify(first) == identify(second)


def check_destination(path: Path, suffixes: tuple[str, ...]) -> None:
    with as_file_error(path, "write"):
        if path.suffix.lower() not in suffixes:
            raise FileError(f"the name must end in {' or '.join(suffixes)}")
        if not path.parent.is_dir():
            raise FileError(f"the folder {path.parent} does not exist")
        if path.is_dir():
            raise FileError("it is a folder")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise FileError("it is read-only, or no ordinary file")
        TemporaryFile(dir=path.parent).close()  # permissions and read-only disks show for certain only when tried


def make_folder(path: Path) -> None:
    """Refuses, before any long work, a folder that cannot be made or written to."""
    with as_file_error(path, "write to"):
        path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()


def write_atomically(path: Path, content: bytes, *, overwrite: bool = True) -> None:
    """Leaves either the old file or the whole new one."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with as_file_error(path, "write"):
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave an empty file in the old one's place
            if not overwrite and os.path.lexists(path):
                raise FileError("a file of that name is there now, and is left as it is")
            with suppress(OSError):
                shutil.copymode(path, temporary)  # a private file stays private
            retry_while_in_use(lambda: temporary.replace(path))
        finally:
            temporary.unlink(missing_ok=True)

"""What a buffer's or an image's URI stands for. Opening a rig never touches the network."""

import base64
import os
import re
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, unquote_to_bytes

from ...core.errors import FileError
from ..access import ReadableFolders, advice_for, is_on_network

MAX_BYTES = 2**31  # of a GLB's binary chunk, beyond which few programs read it
SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)  # one letter is a drive
LOCAL_FILE = re.compile(r"^file:(//(localhost)?(?=/))?(/(?=[a-z]:))?", re.IGNORECASE)


def fetch(uri: str, folders: ReadableFolders, most: int = MAX_BYTES) -> bytes:
    """The bytes of a data URI, or the first `most` of a file."""
    if uri.startswith("data:"):
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            return base64.b64decode(data + b"==") if header.endswith(";base64") else data  # padding is often left out
        except ValueError as error:
            raise FileError(f"a data URI is damaged ({error})") from error
    if not (names := _file_names(uri)):
        raise FileError(f"it refers to {uri!r}, but only relative files and data URIs are read")
    name = _choose_name(names, folders)
    file = folders.own / name
    if PureWindowsPath(name).anchor and not (Path(name).is_absolute() and folders.is_allowed(file)):
        advice = advice_for(file) if Path(name).is_absolute() else "Export it again with relative paths"
        raise FileError(f"it refers to {uri!r}, but only relative files and data URIs are read. {advice}")
    folders.require(file, uri)
    if not file.is_file():
        raise FileError(f"it needs the file {name!r}, which is not in {folders.own.absolute()}")
    with file.open("rb") as stream:
        return stream.read(min(most, file.stat().st_size))


def locate(uri: str, folders: ReadableFolders) -> Path | None:
    """The file that the URI names, whether or not it exists or may be read."""
    if not (names := _file_names(uri)):
        return None
    file = folders.own / _choose_name(names, folders)
    return None if is_on_network(file) and not folders.contains(file) else file


def _file_names(uri: str) -> list[str]:
    """Some exporters neither percent-encode a name nor turn its backslashes."""
    if SCHEME.match(name := LOCAL_FILE.sub("", uri)):
        return []
    return [each.replace("\\", "/") for each in (unquote(name), name) if "\0" not in each and _is_encodable(each)]


def _choose_name(names: list[str], folders: ReadableFolders) -> str:
    readable = (name for name in names if folders.contains(folders.own / name))
    return next((name for name in readable if os.path.isfile(folders.own / name)), names[0])  # noqa: PTH113 - never raises


def _is_encodable(name: str) -> bool:
    try:
        os.fsencode(name)
    except UnicodeError:
        return False
    return True

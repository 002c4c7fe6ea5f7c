"""Which files a rig may refer to. A rig from a stranger could otherwise copy any of the user's files into an output."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from ..core.errors import FileError, InputError


class ReadableFolders:
    """The rig's own folder and those that the user has allowed, each with all below it."""

    def __init__(self, rig: Path, allowed: Iterable[str | Path] = ()) -> None:
        self.own, self.allowed = rig.parent, check_folders(allowed)
        self._real_own = Path(os.path.realpath(rig)).parent  # a link to a rig comes with links to its files

    def contains(self, file: Path) -> bool:
        return _is_in_any(file, [self.own, self._real_own, *self.allowed])

    def is_allowed(self, file: Path) -> bool:
        """Whether it is in a folder that the user has named."""
        return _is_in_any(file, self.allowed)

    def require(self, file: Path, reference: str) -> None:
        """`reference` is the file as the rig names it."""
        if not self.contains(file):
            raise FileError(f"it refers to {reference!r}, which is outside its folder. {advice_for(file)}")


def check_folders(allowed: Iterable[str | Path]) -> list[Path]:
    folders = [Path(allowed)] if isinstance(allowed, str | Path) else list(map(Path, allowed))
    for folder in folders:
        if not os.path.isdir(folder):  # noqa: PTH112 - never raises
            raise InputError(f"Cannot allow {folder}: it is not a folder.")
    return folders


def advice_for(file: Path) -> str:
    folder = (file if is_on_network(file) else Path(os.path.realpath(file))).parent
    return f'If the rig may read files there, pass --allow-folder "{folder}"'


def is_on_network(file: Path) -> bool:
    """Windows logs in to the host as soon as such a path is looked at."""
    return PureWindowsPath(file).drive.startswith("\\\\")


def _is_in_any(file: Path, folders: list[Path]) -> bool:
    real = [Path(os.path.realpath(folder)) for folder in folders]
    if is_on_network(file) and file.drive.lower() not in {each.drive.lower() for each in (*folders, *real)}:
        return False
    return any(map(Path(os.path.realpath(file)).is_relative_to, real))

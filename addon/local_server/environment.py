"""The private Python environment on disk, and the record of what it holds."""

import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import Enum, auto
from functools import partial
from importlib.metadata import distributions
from pathlib import Path

from .windows import retry_while_in_use

FOLDER_VARIABLE = "RIGMATE_ENVIRONMENTS"
FORMAT_VERSION = 1
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


class Condition(Enum):
    ABSENT = auto()
    UNFINISHED = auto()  # no Set Up has reached its end
    OUTDATED = auto()  # it holds another Rigmate, or part of one
    UNLINKED = auto()  # the Blender whose Python it borrows has moved or gone
    READY = auto()


@dataclass(frozen=True)
class GpuReport:
    """What Set Up found out about the graphics card."""

    has_failed: bool = False  # so the server keeps to the CPU
    note: str | None = None  # why it is not used


def default_folder() -> Path:
    """Not in Blender's profile: there, PyTorch's longest path would pass the 260 characters that Windows allows.

    Blenders that have the same Python share it, which spares a download for each new Blender.
    """
    chosen = os.environ.get(FOLDER_VARIABLE)
    return (Path(chosen).expanduser().absolute() if chosen else _default_parent()) / f"py{PYTHON_VERSION}"


def _default_parent() -> Path:
    # Windows diverts what a Microsoft Store app writes to AppData, so that an environment is not where it says it is.
    if "windowsapps" in (part.lower() for part in Path(sys.executable).parts):
        return Path.home() / ".rigmate"
    return _user_data() / "rigmate"


def _user_data() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def venv(self) -> Path:
        return self.folder / "env"

    @property
    def python(self) -> Path:
        return self.venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def downloads(self) -> Path:
        """Kept for a retry, until a Set Up succeeds."""
        return self.folder / "downloads"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def lock(self) -> Path:
        return self.folder / "setup.lock"

    @property
    def server_locks(self) -> Path:
        """A folder with one for each server that is running."""
        return self.venv / "servers"

    @property
    def packages(self) -> Path:
        return self.venv / ("Lib" if sys.platform == "win32" else f"lib/python{PYTHON_VERSION}") / "site-packages"

    def condition(self, fingerprint: str) -> Condition:
        """Cheap enough for every redraw."""
        if not os.path.isdir(self.venv):  # noqa: PTH112 (pathlib raises if the folder may not be read)
            return Condition.ABSENT
        try:
            record = json.loads(self._record.read_bytes())
            if record["format_version"] != FORMAT_VERSION or record["fingerprint"] != fingerprint:
                return Condition.OUTDATED
            return Condition.READY if self.python.exists() and Path(record["python"]).exists() else Condition.UNLINKED
        except (OSError, ValueError, KeyError, TypeError):
            return Condition.UNFINISHED

    def read_gpu_report(self) -> GpuReport:
        try:
            return GpuReport(**json.loads(self._record.read_bytes())["gpu"])
        except (OSError, ValueError, KeyError, TypeError):
            return GpuReport()

    def record(self, fingerprint: str | None, gpu: GpuReport | None = None) -> None:
        """None while an update is under way, so that nobody starts a server from half of one."""
        record = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "python": sys.executable}
        temporary = self._record.with_suffix(".part")
        temporary.write_text(json.dumps({**record, "gpu": asdict(gpu or GpuReport())}), encoding="utf-8")
        retry_while_in_use(partial(temporary.replace, self._record))  # each redraw reads it

    def version_of(self, package: str) -> str | None:
        """None unless pip has finished installing it."""
        found = distributions(name=package, path=[str(self.packages)])
        return next((each.version for each in found if each.read_text("INSTALLER")), None)

    def unlink_python(self) -> None:
        """venv would keep links that lead nowhere."""
        for link in self.python.parent.glob("*"):
            if link.is_symlink():
                link.unlink()

    def forget_half_installed(self) -> None:
        """pip takes a package for installed once its metadata is there, but writes INSTALLER only after the rest.

        Folders that start with ~ are what it had set aside to replace.
        """
        unfinished = [each for each in self.packages.glob("*.dist-info") if not (each / "INSTALLER").exists()]
        for folder in {*unfinished, *self.packages.glob("~*/")}:
            retry_while_in_use(partial(shutil.rmtree, folder))

    def delete(self) -> None:
        """The record goes first, so that what a failure leaves is never taken for whole."""
        retry_while_in_use(partial(self._record.unlink, missing_ok=True))
        for folder in (self.downloads, self.venv):
            with suppress(FileNotFoundError):
                retry_while_in_use(partial(shutil.rmtree, folder))
        shutil.rmtree(self.logs, ignore_errors=True)  # another Blender may have one open

    @property
    def _record(self) -> Path:
        return self.venv / "rigmate.json"

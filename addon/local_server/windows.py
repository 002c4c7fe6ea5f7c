"""What Set Up needs of Windows. It is checked before anything is downloaded."""

import os
import re
import struct
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import SetupError

RUNTIME_LIBRARY, OLDEST_RUNTIME = "msvcp140.dll", (14, 40)
VERSION_RESOURCE = re.compile(rb"\xbd\x04\xef\xfe\x00\x00\x01\x00(.{4})", re.DOTALL)  # how VS_FIXEDFILEINFO starts
MAX_PATH = 259
LONGEST_PACKAGE_PATH = 172  # in site-packages: a licence of PyTorch's, in its CUDA build
IN_USE = (5, 32, 145)  # access denied, sharing violation, folder not empty
PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)  # seconds


def check_system(packages: Path) -> None:
    if sys.platform == "win32":
        # Where the server's Python looks. The copy beside blender.exe serves only Blender.
        check_runtime([Path(sys.executable).parent, Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")])
        if not _allows_long_paths():
            check_path_length(packages)


def check_runtime(folders: Iterable[Path]) -> None:
    """PyTorch does not bring the Visual C++ runtime, and fails to load with an old one."""
    library = next((folder / RUNTIME_LIBRARY for folder in folders if (folder / RUNTIME_LIBRARY).is_file()), None)
    version = _read_version(library) if library else None
    if library is None or (version and version < OLDEST_RUNTIME):
        found = f"version {version[0]}.{version[1]}" if version else "none"
        raise SetupError(
            f"PyTorch needs the Microsoft Visual C++ runtime 14.40 or later, and this computer has {found}. "
            f"{runtime_advice()}"
        )


def runtime_advice() -> str:
    return f"Install https://aka.ms/vs/17/release/vc_redist.{'arm64' if is_on_arm() else 'x64'}.exe and try again."


def is_on_arm() -> bool:
    """Of this Python: an x64 one also runs on ARM."""
    return sysconfig.get_platform() == "win-arm64"


def check_path_length(packages: Path) -> None:
    if (excess := len(str(packages)) + 1 + LONGEST_PACKAGE_PATH - MAX_PATH) > 0:
        raise SetupError(
            f"The path {packages} is {excess} characters too long for PyTorch's files. "
            r"Set RIGMATE_ENVIRONMENTS to a short one, such as C:\rigmate, or enable long paths in Windows."
        )


def retry_while_in_use(change: Callable[[], object]) -> None:
    """Windows will not replace or delete a file that is open: in a virus scanner, or a process that is still ending."""
    for pause in PAUSES:
        try:
            change()
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in IN_USE:
                raise
        time.sleep(pause)
    change()


def _read_version(library: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        if found := VERSION_RESOURCE.search(library.read_bytes()):
            minor, major = struct.unpack("<HH", found[1])
            return major, minor
    return None


def _allows_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        path = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return False

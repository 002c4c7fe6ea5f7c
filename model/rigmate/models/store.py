"""The models on this computer. Nothing here is slow to import, so that listing them is instant."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import filelock
import platformdirs

from ..core.errors import InputError, ModelError, UnknownModelError
from ..core.file_locks import retry_while_in_use
from ..formats.disk import as_file_error, make_folder
from .releases import RELEASES

BUILT_IN, PARTS = "built-in", "parts"
SHIPPED = {BUILT_IN: Path(__file__).with_name("weights"), PARTS: Path(__file__).with_name("parts") / "weights"}
INDEX, ADAPTER = "unimate.json", "adapter.json"  # an installed model has one of them
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")  # in one case, as some disks ignore it
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")


def home() -> Path:
    chosen = os.environ.get("RIGMATE_MODELS")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("rigmate", False) / "models"


def installed() -> list[str]:
    return list(dict.fromkeys([*SHIPPED, *list_own()]))


def list_own() -> list[str]:
    """The user's models. Their home may hold other folders, which must never be taken for models and removed."""
    folders = {each.parent.name for index in (INDEX, ADAPTER) for each in home().glob(f"*/{index}")}
    return sorted(name for name in folders if NAME.fullmatch(name) and name != BUILT_IN)


def is_adapter(name: str) -> bool:
    return name in list_own() and (home() / name / ADAPTER).exists()


def check_new_name(name: str) -> None:
    """For an adapter, before the long work."""
    _check_form(name)
    _check_unused(name)
    if name in RELEASES:
        raise InputError(f"{name} is the name of one of UniMate's models. Choose another.")


def is_removable(name: str) -> bool:
    return bool(_folders_of(name))


def find_model(name_or_folder: str | Path) -> Path:
    """A name goes before a folder that is called the same, and a user's own `parts` before the shipped one."""
    if name_or_folder in list_own():
        return home() / name_or_folder
    if name_or_folder in SHIPPED:
        return SHIPPED[str(name_or_folder)]
    with as_file_error(Path(name_or_folder)):
        if Path(name_or_folder).is_dir():
            return Path(name_or_folder)
    raise not_installed(str(name_or_folder), ", or a model folder")


def not_installed(name: str, other_choice: str = "") -> UnknownModelError:
    if name in RELEASES:
        return UnknownModelError(f"The model {name} is not installed. Download it with `rigmate models pull {name}`.")
    return UnknownModelError(f"There is no model called {name!r}. Give one of {', '.join(installed())}{other_choice}.")


def check_release(name: str) -> None:
    if name not in RELEASES:
        raise InputError(f"There is no model called {name!r} to download. There are {', '.join(RELEASES)}.")


def remove(name: str) -> None:
    """Also what a broken download has left."""
    if name in SHIPPED and name not in list_own():
        raise InputError(f"The {name} model is part of Rigmate, and cannot be removed.")
    if not is_removable(name):
        raise InputError(f"No model called {name!r} is installed.")
    with _locked(name) as temporary, as_file_error(home() / name, "remove"):
        for folder in _folders_of(name):
            if folder.is_symlink():
                folder.unlink()
            else:
                retry_while_in_use(partial(folder.rename, temporary))  # so that half a model is never seen
                retry_while_in_use(partial(shutil.rmtree, temporary))


def download_folder(name: str) -> Path:
    return home() / f".{name}.download"


def _folders_of(name: str) -> list[Path]:
    model = [home() / name] if name in list_own() else []
    has_fetched = name in RELEASES and any(each.is_file() for each in download_folder(name).rglob("*"))
    return [*model, download_folder(name)] if has_fetched else model


@contextmanager
def installing(name: str) -> Iterator[Path]:
    """An empty folder, which becomes the model if all goes well."""
    _check_form(name)
    with _locked(name) as temporary:
        _check_unused(name)
        make_folder(temporary)
        yield temporary
        with as_file_error(home() / name, "write"):
            retry_while_in_use(partial(temporary.rename, home() / name))


def _check_form(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f"A model's name is up to 64 small letters, digits, - and _; not {name!r}.")
    if sys.platform == "win32" and WINDOWS_DEVICE.fullmatch(name):
        raise InputError(f"Windows allows no folder called {name}. Choose another name.")


def _check_unused(name: str) -> None:
    if name == BUILT_IN or name in list_own():
        raise InputError(f"A model called {name} is installed already. Remove it, or choose another name.")
    if os.path.lexists(home() / name):
        raise InputError(f"{home() / name} is in the way, and is not an installed model. Move or delete it.")


@contextmanager
def _locked(name: str) -> Iterator[Path]:
    """A free path for the one process that may change this model."""
    make_folder(home())
    temporary = home() / f".{name}.draft"
    try:
        with filelock.FileLock(home() / f".{name}.lock", timeout=0):
            shutil.rmtree(temporary, ignore_errors=True)
            try:
                yield temporary
            finally:
                shutil.rmtree(temporary, ignore_errors=True)
    except filelock.Timeout:
        raise ModelError(f"The model {name} is being installed or removed already.") from None

"""The models on this computer. What is slow to import is imported late, so that listing them is instant."""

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

from ..core.errors import FileError, InputError, ModelError, UnknownModelError
from ..core.file_locks import retry_while_in_use
from ..core.progress import Progress, silent
from ..formats.disk import blaming, make_folder
from .releases import RELEASES, REPOSITORY

BUILT_IN = "built-in"
INDEX, ADAPTER = "unimate.json", "adapter.json"  # an installed model has one of them
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")  # in one case, as some disks ignore it
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")


def home() -> Path:
    chosen = os.environ.get("RIGMATE_MODELS")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("rigmate", False) / "models"


def installed() -> list[str]:
    """The home may hold folders of the user's, which must never be taken for models and removed."""
    folders = {each.parent.name for index in (INDEX, ADAPTER) for each in home().glob(f"*/{index}")}
    return [BUILT_IN, *sorted(name for name in folders if NAME.fullmatch(name) and name != BUILT_IN)]


def is_adapter(name: str) -> bool:
    return name in installed() and (home() / name / ADAPTER).exists()


def check_new_name(name: str) -> None:
    """For an adapter, before the long work."""
    _check_form(name)
    _check_unused(name)
    if name in RELEASES:
        raise InputError(f"{name} is the name of one of UniMate's models. Choose another.")


def is_removable(name: str) -> bool:
    return bool(_folders_of(name))


def find_model(name_or_folder: str | Path) -> Path:
    """A name goes before a folder that is called the same."""
    if name_or_folder in installed():
        return Path(__file__).with_name("weights") if name_or_folder == BUILT_IN else home() / name_or_folder
    with blaming(Path(name_or_folder)):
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


def pull(name: str, progress: Progress = silent) -> None:
    """The caller has shown the licence. What a broken download has fetched is kept for the next."""
    from huggingface_hub import hf_hub_url

    from .download import download
    from .unimate.checkpoint import read_checkpoint
    from .unimate.converted import write_converted

    check_release(name)
    release, fetched = RELEASES[name], _download_folder(name)
    with installing(name) as draft:
        for file, sha256 in release.files.items():
            url = hf_hub_url(REPOSITORY, f"{release.folder}/{file}", revision=release.revision)
            download(url, fetched / file, sha256, partial(progress, f"Downloading {Path(file).name}"))
        progress("Converting", 0)
        try:
            checkpoint = read_checkpoint(fetched)
        except FileError as error:
            retry_while_in_use(partial(shutil.rmtree, fetched))
            raise ModelError(f"What was downloaded is not a model, and has been deleted. {error}") from error
        write_converted(draft, checkpoint)
        progress("Converting", 1)  # the last chance to cancel
    shutil.rmtree(fetched, ignore_errors=True)


def install(source: Path, name: str) -> None:
    """From a folder in UniMate's released layout, or one that was installed on another computer."""
    from .unimate.converted import read_either_layout, write_converted

    with installing(name) as draft:
        checkpoint = read_either_layout(source)
        if name in RELEASES:
            _require_release(source, name)
        write_converted(draft, checkpoint)
    shutil.rmtree(_download_folder(name), ignore_errors=True)


def remove(name: str) -> None:
    """Also what a broken download has left."""
    if name == BUILT_IN:
        raise InputError("The built-in model is part of Rigmate, and cannot be removed.")
    if not is_removable(name):
        raise InputError(f"No model called {name!r} is installed.")
    with _locked(name) as draft, blaming(home() / name, "remove"):
        for folder in _folders_of(name):
            if folder.is_symlink():
                folder.unlink()
            else:
                retry_while_in_use(partial(folder.rename, draft))  # so that half a model is never seen
                retry_while_in_use(partial(shutil.rmtree, draft))


def _download_folder(name: str) -> Path:
    return home() / f".{name}.download"


def _folders_of(name: str) -> list[Path]:
    model = [home() / name] if name != BUILT_IN and name in installed() else []
    has_fetched = name in RELEASES and any(each.is_file() for each in _download_folder(name).rglob("*"))
    return [*model, _download_folder(name)] if has_fetched else model


def _require_release(source: Path, name: str) -> None:
    """Actions record a model by its name, so a release's name must mean that release."""
    from .download import has_hash
    from .unimate.checkpoint import STATISTICS, latest_checkpoint

    if (source / INDEX).exists():  # converting has changed the hashes, so its name is all that vouches for it
        if source.resolve().name != name:
            raise ModelError(f"{source} was not installed as {name}. Give this model another name with --name.")
        return
    _, statistics, weights = RELEASES[name].hashes  # an editor may have saved the config again, which does no harm
    for path, sha256 in ((source / STATISTICS, statistics), (latest_checkpoint(source), weights)):
        if not has_hash(path, sha256):
            raise ModelError(
                f"{path} is not the file that was released as {name}: its SHA-256 differs. "
                "Fetch it again, or give this model another name with --name."
            )


@contextmanager
def installing(name: str) -> Iterator[Path]:
    """An empty folder, which becomes the model if all goes well."""
    _check_form(name)
    with _locked(name) as draft:
        _check_unused(name)
        make_folder(draft)
        yield draft
        with blaming(home() / name, "write"):
            retry_while_in_use(partial(draft.rename, home() / name))


def _check_form(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f"A model's name is up to 64 small letters, digits, - and _; not {name!r}.")
    if sys.platform == "win32" and WINDOWS_DEVICE.fullmatch(name):
        raise InputError(f"Windows allows no folder called {name}. Choose another name.")


def _check_unused(name: str) -> None:
    if name in installed():
        raise InputError(f"A model called {name} is installed already. Remove it, or choose another name.")
    if os.path.lexists(home() / name):
        raise InputError(f"{home() / name} is in the way, and is not an installed model. Move or delete it.")


@contextmanager
def _locked(name: str) -> Iterator[Path]:
    """A free path for the one process that may change this model."""
    make_folder(home())
    draft = home() / f".{name}.draft"
    try:
        with filelock.FileLock(home() / f".{name}.lock", timeout=0):
            shutil.rmtree(draft, ignore_errors=True)
            try:
                yield draft
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except filelock.Timeout:
        raise ModelError(f"The model {name} is being installed or removed already.") from None

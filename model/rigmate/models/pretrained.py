"""Finds a pretrained model in Hugging Face's cache, and downloads it on first use.

The hub's own client can neither resume a download nor, through Xet, be cancelled. So the files come by plain HTTP,
into the cache's documented layout. The HTTP clients are slow to import, so that waits until one is needed.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import filelock
from huggingface_hub import constants

from ..core.errors import ModelError
from ..core.progress import Progress, silent
from ..formats.disk import as_file_error, make_folder, write_atomically

WEIGHTS = "model.safetensors"
DATA_FILE = re.compile(r"\w[\w.-]*\.(json|txt|model|jinja|tiktoken|safetensors)")  # no code, pickle or subfolder
RETRIES = 5
LOCK_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 3600  # a timeout that is meant as endless overflows Windows' sockets


@dataclass(frozen=True)
class Pretrained:
    """A model on the hub. Messages call it by its `title`, such as "segmenter", and state its size if that is known."""

    name: str
    title: str
    megabytes: int | None = None
    files: tuple[str, ...] = ("config.json", WEIGHTS)
    error: type[ModelError] = ModelError

    @property
    def weights(self) -> str:
        """Its first file of them."""
        return next((file for file in self.files if file.endswith(".safetensors")), WEIGHTS)

    @property
    def downloading(self) -> str:
        return f"Downloading the {self.title}" + (f" ({self.megabytes} MB)" if self.megabytes else "")


def fetch_pretrained(
    model: Pretrained, progress: Progress = silent, revision: str | None = None, partial_folder: Path | None = None
) -> Path:
    """Its folder. An unfinished file waits for the next try in `partial_folder`, or else in the cache."""
    if folder := _find_snapshot(model, revision or "main"):
        return folder
    if constants.HF_HUB_OFFLINE:
        raise _unreachable(model, "HF_HUB_OFFLINE is set")
    with _lock(model, progress):
        return _download(model, revision or "main", progress, partial_folder)


def fetch_whole_model(model: Pretrained, progress: Progress = silent) -> Path:
    """Likewise, for one whose files only the hub can list: its weights, settings and vocabulary."""
    from huggingface_hub import list_repo_files
    from huggingface_hub.utils import HFValidationError, validate_repo_id

    try:
        validate_repo_id(model.name)
    except HFValidationError:
        raise model.error(f"{model.name!r} is neither a folder, nor a model's name such as OWNER/MODEL.") from None
    folder = _find_snapshot(replace(model, files=("config.json",)), "main")
    if folder and any(folder.glob("*.safetensors")):  # "main" is pointed at a snapshot only once that is whole
        return folder
    if constants.HF_HUB_OFFLINE:
        raise _unreachable(model, "HF_HUB_OFFLINE is set")
    try:
        files = tuple(filter(DATA_FILE.fullmatch, list_repo_files(model.name)))
    except Exception as error:  # which errors there are depends on the hub client's version
        raise _unreachable(model, type(error).__name__) from error
    if "config.json" not in files or not any(file.endswith(".safetensors") for file in files):
        raise model.error(f"The {model.title} {model.name} has no config.json, or no weights in safetensors files.")
    return fetch_pretrained(replace(model, files=files), progress)


@contextmanager
def reading_pretrained(model: Pretrained, folder: Path) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise  # the installation's fault, not the download's
    except Exception as error:
        raise model.error(
            f"The {model.title} in {folder} is damaged ({error}). Delete {folder.parents[1]} to download it again."
        ) from error


def _find_snapshot(model: Pretrained, revision: str) -> Path | None:
    repository = _repository_folder(model.name)
    with suppress(OSError, UnicodeError):  # a commit has no such file
        revision = (repository / "refs" / revision).read_text(encoding="ascii").strip()
    folder = repository / "snapshots" / revision
    return folder if all((folder / file).is_file() for file in model.files) else None


def _download(model: Pretrained, revision: str, progress: Progress, partial_folder: Path | None) -> Path:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.utils import build_hf_headers

    from .download import download

    commit, sha256 = _look_up(model, revision)
    repository = _repository_folder(model.name)
    folder = repository / "snapshots" / commit
    for file in model.files:
        is_large = file.endswith(".safetensors")
        try:
            download(
                hf_hub_url(model.name, file, revision=commit),
                folder / file,
                sha256 if file == model.weights else None,
                partial(progress, model.downloading) if is_large else lambda _: progress(model.downloading, 0),
                part=partial_folder / f"{commit}-{file}.part" if partial_folder else None,
                headers=build_hf_headers(),
                retries=RETRIES,
            )
        except ModelError as error:
            raise model.error(f"The {model.title} {model.name} could not be downloaded. {error}") from error
    if revision != commit:
        make_folder(repository / "refs")
        write_atomically(repository / "refs" / revision, commit.encode())
    return folder


def _look_up(model: Pretrained, revision: str) -> tuple[str, str | None]:
    """The revision's commit, and the SHA-256 of its weights if the hub tells it."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    timeout = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    try:
        metadata = get_hf_file_metadata(hf_hub_url(model.name, model.weights, revision=revision), timeout=timeout)
    except Exception as error:  # which errors there are depends on the hub client's version
        raise _unreachable(model, type(error).__name__) from error
    commit, etag = metadata.commit_hash or "", metadata.etag or ""
    if not re.fullmatch("[0-9a-f]{40}", commit):
        raise _unreachable(model, f"{constants.ENDPOINT} did not answer as a model hub does")
    return commit, etag if re.fullmatch("[0-9a-f]{64}", etag) else None


@contextmanager
def _lock(model: Pretrained, progress: Progress) -> Iterator[None]:
    """Waits for another process that is downloading it. Raising from `progress` ends the wait."""
    repository = _repository_folder(model.name)
    path = repository.parent / ".locks" / repository.name / "rigmate.lock"
    make_folder(path.parent)
    lock = filelock.FileLock(path)
    while not lock.is_locked:
        progress(model.downloading, 0.0)
        with as_file_error(path, "write"), suppress(filelock.Timeout):
            lock.acquire(LOCK_SECONDS)
    try:
        yield
    finally:
        lock.release()


def _repository_folder(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


def _unreachable(model: Pretrained, cause: str) -> ModelError:
    return model.error(
        f"The {model.title} {model.name} is not on this computer and could not be downloaded ({cause}). "
        "Connect to the internet and try again: it is fetched once, and works offline afterwards. "
        f"Or copy the folder {_repository_folder(model.name).name} from another computer into {constants.HF_HUB_CACHE}."
    )

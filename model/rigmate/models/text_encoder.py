"""Finds a text encoder in Hugging Face's cache, and downloads it on first use.

The hub's own client can neither resume a download nor, through Xet, be cancelled. So the files come by plain HTTP,
into the cache's documented layout. The HTTP clients are slow to import, so that waits until one is needed.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
from huggingface_hub import constants

from ..core.errors import ModelError, TextEncoderError
from ..core.progress import Progress, silent
from ..formats.disk import as_file_error, make_folder, write_atomically
from ..network.text import TextEncoder

DOWNLOADING = "Downloading the text encoder"
WEIGHTS = "model.safetensors"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS)
RETRIES = 5
LOCK_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 3600  # a timeout that is meant as endless overflows Windows' sockets


def load_encoder(name: str, progress: Progress = silent, revision: str | None = None) -> TextEncoder:
    return TextEncoder(fetch_encoder(name, progress, revision), progress)


def fetch_encoder(
    name: str, progress: Progress = silent, revision: str | None = None, partial_folder: Path | None = None
) -> Path:
    """Its folder. An unfinished file waits for the next try in `partial_folder`, or else in the cache."""
    if folder := _find_snapshot(name, revision or "main"):
        return folder
    if constants.HF_HUB_OFFLINE:
        raise _unreachable(name, "HF_HUB_OFFLINE is set")
    with _lock(_repository_folder(name), progress):
        return _download(name, revision or "main", progress, partial_folder)


def _find_snapshot(name: str, revision: str) -> Path | None:
    repository = _repository_folder(name)
    with suppress(OSError, UnicodeError):  # a commit has no such file
        revision = (repository / "refs" / revision).read_text(encoding="ascii").strip()
    folder = repository / "snapshots" / revision
    return folder if all((folder / file).is_file() for file in FILES) else None


def _download(name: str, revision: str, progress: Progress, partial_folder: Path | None) -> Path:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.utils import build_hf_headers

    from .download import download

    commit, sha256 = _look_up(name, revision)
    repository = _repository_folder(name)
    folder = repository / "snapshots" / commit
    for file in FILES:
        try:
            download(
                hf_hub_url(name, file, revision=commit),
                folder / file,
                sha256 if file == WEIGHTS else None,
                (lambda share: progress(DOWNLOADING, share)) if file == WEIGHTS else lambda _: progress(DOWNLOADING, 0),
                part=partial_folder / f"{commit}-{file}.part" if partial_folder else None,
                headers=build_hf_headers(),
                retries=RETRIES,
            )
        except ModelError as error:
            raise TextEncoderError(f"The text encoder {name} could not be downloaded. {error}") from error
    if revision != commit:
        make_folder(repository / "refs")
        write_atomically(repository / "refs" / revision, commit.encode())
    return folder


def _look_up(name: str, revision: str) -> tuple[str, str | None]:
    """The revision's commit, and the SHA-256 of its weights if the hub tells it."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    timeout = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    try:
        metadata = get_hf_file_metadata(hf_hub_url(name, WEIGHTS, revision=revision), timeout=timeout)
    except Exception as error:  # which errors there are depends on the hub client's version
        raise _unreachable(name, type(error).__name__) from error
    commit, etag = metadata.commit_hash or "", metadata.etag or ""
    if not re.fullmatch("[0-9a-f]{40}", commit):
        raise _unreachable(name, f"{constants.ENDPOINT} did not answer as a model hub does")
    return commit, etag if re.fullmatch("[0-9a-f]{64}", etag) else None


@contextmanager
def _lock(repository: Path, progress: Progress) -> Iterator[None]:
    """Waits for another process that is downloading it. Raising from `progress` ends the wait."""
    path = repository.parent / ".locks" / repository.name / "rigmate.lock"
    make_folder(path.parent)
    lock = filelock.FileLock(path)
    while not lock.is_locked:
        progress(DOWNLOADING, 0.0)
        with as_file_error(path, "write"), suppress(filelock.Timeout):
            lock.acquire(LOCK_SECONDS)
    try:
        yield
    finally:
        lock.release()


def _repository_folder(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


def _unreachable(name: str, cause: str) -> TextEncoderError:
    return TextEncoderError(
        f"The text encoder {name} is not on this computer and could not be downloaded ({cause}). "
        "Connect to the internet and try again: it is fetched once, and works offline afterwards. "
        f"Or copy the folder {_repository_folder(name).name} from another computer into {constants.HF_HUB_CACHE}."
    )

"""Downloads or imports one of UniMate's models. What is slow to import is imported late, to keep commands quick."""

import shutil
from functools import partial
from pathlib import Path

from ...core.errors import FileError, ModelError
from ...core.file_locks import retry_while_in_use
from ...core.progress import Progress, silent
from ..releases import RELEASES, REPOSITORY
from ..store import INDEX, check_release, download_folder, installing


def pull(name: str, progress: Progress = silent) -> None:
    """The caller has shown the licence. What a broken download has fetched is kept for the next."""
    from huggingface_hub import hf_hub_url

    from ..download import download
    from .checkpoint import read_checkpoint
    from .converted import write_converted

    check_release(name)
    release, fetched = RELEASES[name], download_folder(name)
    with installing(name) as temporary:
        for file, sha256 in release.files.items():
            url = hf_hub_url(REPOSITORY, f"{release.folder}/{file}", revision=release.revision)
            download(url, fetched / file, sha256, partial(progress, f"Downloading {Path(file).name}"))
        progress("Converting", 0)
        try:
            checkpoint = read_checkpoint(fetched)
        except FileError as error:
            retry_while_in_use(partial(shutil.rmtree, fetched))
            raise ModelError(f"What was downloaded is not a model, and has been deleted. {error}") from error
        write_converted(temporary, checkpoint)
        progress("Converting", 1)  # the last chance to cancel
    shutil.rmtree(fetched, ignore_errors=True)


def install(source: Path, name: str) -> None:
    """From a folder in UniMate's released layout, or one that was installed on another computer."""
    from .converted import read_either_layout, write_converted

    with installing(name) as temporary:
        checkpoint = read_either_layout(source)
        if name in RELEASES:
            _require_release(source, name)
        write_converted(temporary, checkpoint)
    shutil.rmtree(download_folder(name), ignore_errors=True)


def _require_release(source: Path, name: str) -> None:
    """Actions record a model by its name, so a release's name must mean that release."""
    from ..download import has_hash
    from .checkpoint import STATISTICS, latest_checkpoint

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

"""/v1/models: listing, downloading, loading and removing models."""

import logging
import threading
from contextlib import suppress
from functools import partial

from fastapi import APIRouter
from pydantic import BaseModel, Field

from rigmate.core.errors import InputError, RigmateError
from rigmate.models import store
from rigmate.models.releases import LICENCE, RELEASES

from .bodies import CountingRoute
from .errors import Failure, JobCancelledError
from .jobs import JobQueue
from .replies import error_body
from .schemas import ErrorBody, Input
from .shelf import Shelf

log = logging.getLogger(__name__)


class DownloadBody(BaseModel):
    stage: str = "Starting"
    progress: float = 0.0
    error: ErrorBody | None = Field(default=None, description="Set once it has failed.")


class ModelBody(BaseModel):
    name: str
    title: str
    installed: bool
    removable: bool = Field(description="Also if only a part of it was downloaded.")
    non_commercial: bool
    licence: str | None = Field(description="Of a model that can be downloaded. Show it before the download.")
    megabytes: int | None
    download: DownloadBody | None


class ModelsReply(BaseModel):
    models: list[ModelBody] = Field(description="The server's own model comes first.")


class PullRequest(Input):
    accept_licence: bool = False


class Download(threading.Thread):
    """Beside the queue, so that animators can work meanwhile. If the server stops, its files are kept."""

    def __init__(self, model: str, earlier: "Download | None") -> None:
        super().__init__(name=f"download of {model}", daemon=True)
        self.model, self.state, self.is_cancelled = model, DownloadBody(), False
        self._earlier = earlier

    def run(self) -> None:
        if self._earlier:
            self._earlier.join()  # a cancelled one holds the files until its next chunk arrives
        try:
            with suppress(JobCancelledError):
                store.pull(self.model, self._report)
        except Exception as error:
            log.warning("The %s failed: %s", self.name, error, exc_info=not isinstance(error, RigmateError))
            self.state = DownloadBody(stage="Failed", error=error_body(Failure.of(error)))

    def _report(self, stage: str, share: float) -> None:
        if self.is_cancelled:
            raise JobCancelledError
        self.state = DownloadBody(stage=stage, progress=share)


def model_routes(shelf: Shelf, queue: JobQueue) -> APIRouter:
    router, downloads = APIRouter(prefix="/v1/models", route_class=CountingRoute), dict[str, Download]()

    def running(name: str) -> Download | None:
        download = downloads.get(name)
        return download if download and download.is_alive() and not download.is_cancelled else None

    def described(name: str) -> ModelBody:
        release, download = RELEASES.get(name), downloads.get(name)
        # In this order, a download that ends meanwhile is never told as neither running nor installed.
        is_running, is_installed = running(name) is not None, name in shelf.names()
        has_failed = download and download.state.error and not (download.is_cancelled or is_installed)
        return ModelBody(
            name=name,
            title=release.title if release else name,
            installed=is_installed,
            removable=not is_running and shelf.is_removable(name),
            non_commercial=shelf.is_non_commercial(name),
            licence=LICENCE if release else None,
            megabytes=release.megabytes if release else None,
            download=download.state if download and (is_running or has_failed) else None,
        )

    @router.get("")
    def list_models() -> ModelsReply:
        """Those that are installed, and those that can be."""
        return ModelsReply(models=[described(name) for name in dict.fromkeys([*shelf.names(), *RELEASES])])

    @router.post("/{name}/download", status_code=202)
    async def start_download(name: str, body: PullRequest) -> ModelBody:
        """Returns at once. The list of models shows how it goes."""
        store.check_release(name)
        if not body.accept_licence:
            raise InputError(f"{LICENCE} Send accept_licence to download them.")
        if not running(name) and name not in store.installed():
            downloads[name] = Download(name, downloads.get(name))
            downloads[name].start()
        return described(name)

    @router.delete("/{name}/download")
    async def stop_download(name: str) -> ModelBody:
        """What it has fetched is kept."""
        store.check_release(name)
        if download := running(name):
            download.is_cancelled = True
        return described(name)

    @router.post("/{name}/load", status_code=202)
    def load_model(name: str) -> ModelBody:
        """Returns at once. The model is made ready, so that its first clip need not wait for that."""
        shelf.check(name)
        queue.warm_up(partial(shelf.prepare, name))
        return described(name)

    @router.delete("/{name}")
    def remove_model(name: str) -> ModelsReply:
        """From this computer."""
        shelf.remove(name)
        downloads.pop(name, None)
        return list_models()

    return router

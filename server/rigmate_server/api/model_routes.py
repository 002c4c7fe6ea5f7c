"""/v1/models: listing, downloading, fine-tuning, loading and removing models."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fastapi import APIRouter
from pydantic import BaseModel, Field

import rigmate
from rigmate.core.errors import InputError, RigmateError
from rigmate.core.progress import Progress
from rigmate.models import store
from rigmate.models.releases import LICENCE, RELEASES
from rigmate.models.unimate import installer
from rigmate.training.finetune_data import prepare_lessons

from ..schemas import ErrorBody, Input, LearnRequest
from .errors import Failure, JobCancelledError
from .finetune_process import learn
from .jobs import JobQueue
from .middleware import CountingRoute
from .model_cache import ModelCache
from .responses import error_body

log = logging.getLogger(__name__)


class ProgressBody(BaseModel):
    stage: str = "Starting"
    progress: float = 0.0
    error: ErrorBody | None = Field(default=None, description="Set once it has failed.")


class Installation(threading.Thread):
    """Beside the queue, so that animators can work meanwhile."""

    def __init__(self, label: str, work: Callable[[Progress], None], earlier: "Installation | None") -> None:
        super().__init__(name=label, daemon=True)
        self.state, self.is_cancelled = ProgressBody(), False
        self._work, self._earlier = work, earlier

    @property
    def is_running(self) -> bool:
        return self.is_alive() and not self.is_cancelled

    def run(self) -> None:
        if self._earlier:
            self._earlier.join()  # a cancelled one holds the files until it next reports
        try:
            with suppress(JobCancelledError):
                self._work(self._report)
        except Exception as error:
            log.warning("The %s failed: %s", self.name, error, exc_info=not isinstance(error, RigmateError))
            self.state = ProgressBody(stage="Failed", error=error_body(Failure.of(error)))
        finally:
            del self._work, self._earlier  # a lesson's clips are large

    def _report(self, stage: str, share: float) -> None:
        if self.is_cancelled:
            raise JobCancelledError
        self.state = ProgressBody(stage=stage, progress=share)


class ModelBody(BaseModel):
    name: str
    title: str
    installed: bool
    removable: bool = Field(description="Also if only a part of it was downloaded.")
    non_commercial: bool
    licence: str | None = Field(description="Of a model that can be downloaded. Show it before the download.")
    megabytes: int | None
    download: ProgressBody | None
    learning: ProgressBody | None


class ModelsReply(BaseModel):
    models: list[ModelBody] = Field(description="The server's own model comes first.")


class LearningReply(BaseModel):
    prompts: list[str] = Field(description="Those that it is learning.")
    warnings: list[str] = Field(description="About clips that are left out.")


class PullRequest(Input):
    accept_licence: bool = False


def model_routes(shelf: ModelCache, queue: JobQueue) -> APIRouter:
    router, coming = APIRouter(prefix="/v1/models", route_class=CountingRoute), dict[str, Installation]()

    starting = threading.Lock()

    def running(name: str) -> Installation | None:
        return work if (work := coming.get(name)) and work.is_running else None

    def start(name: str, label: str, work: Callable[[Progress], None]) -> None:
        installation = Installation(f"{label} of {name}", work, coming.get(name))
        installation.start()
        coming[name] = installation

    def described(name: str) -> ModelBody:
        release, work = RELEASES.get(name), coming.get(name)
        # In this order, work that ends meanwhile is never told as neither running nor installed.
        is_running, is_installed = running(name) is not None, name in shelf.names()
        has_failed = work and work.state.error and not (work.is_cancelled or is_installed)
        state = work.state if work and (is_running or has_failed) else None
        return ModelBody(
            name=name,
            title=release.title if release else name,
            installed=is_installed,
            removable=not is_running and shelf.is_removable(name),
            non_commercial=shelf.is_non_commercial(name),
            licence=LICENCE if release else None,
            megabytes=release.megabytes if release else None,
            download=state if release else None,
            learning=None if release else state,
        )

    @router.get("")
    def list_models() -> ModelsReply:
        """Those that are installed, and those that can be."""
        models = map(described, dict.fromkeys([*shelf.names(), *RELEASES, *list(coming)]))
        return ModelsReply(models=[each for each in models if each.installed or each.learning or each.name in RELEASES])

    @router.post("/{name}/download", status_code=202)
    async def start_download(name: str, body: PullRequest) -> ModelBody:
        """Returns at once. The list of models shows how it goes."""
        store.check_release(name)
        if not body.accept_licence:
            raise InputError(f"{LICENCE} Send accept_licence to download them.")
        if not running(name) and name not in store.installed():
            start(name, "download", partial(installer.pull, name))
        return described(name)

    @router.delete("/{name}/download")
    async def stop_download(name: str) -> ModelBody:
        """What it has fetched is kept."""
        store.check_release(name)
        if download := running(name):
            download.is_cancelled = True
        return described(name)

    @router.post("/{name}/learning", status_code=202)
    def start_learning(name: str, body: LearnRequest) -> LearningReply:
        """Teach a new model of that name a rig's own clips. Returns at once; the list of models shows how it goes."""
        store.check_new_name(name)
        lessons = [
            rigmate.Lesson(each, clip.name, clip.prompt) for each, clip in zip(body.sources(), body.clips, strict=True)
        ]
        ready, warnings = prepare_lessons(lessons)
        with starting:
            if name == shelf.default.name:
                raise InputError(f"{name} is this server's own model. Choose another name.")
            if other := next((each for each in list(coming) if each not in RELEASES and running(each)), None):
                raise InputError(f"The server is still learning {other}. Wait for that, or stop it.")
            start(name, "learning", partial(learn, lessons, name, body.minutes, str(shelf.default.device)))
        return LearningReply(prompts=list(dict.fromkeys(each.prompt for each in ready)), warnings=warnings)

    @router.delete("/{name}/learning")
    def stop_learning(name: str) -> ModelsReply:
        """Nothing of it is kept. This also clears a failure from the list."""
        if name not in RELEASES and (work := coming.get(name)):
            work.is_cancelled = True
        return list_models()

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
        coming.pop(name, None)
        return list_models()

    return router

"""/v1/models: listing, downloading, fine-tuning, loading and removing models."""

import threading
from collections.abc import Callable
from functools import partial

from fastapi import APIRouter
from pydantic import BaseModel, Field

import rigmate
from rigmate.core.errors import InputError
from rigmate.core.progress import Progress
from rigmate.models import store
from rigmate.models.releases import LICENCE, RELEASES
from rigmate.models.unimate import installer
from rigmate.training.finetune_data import prepare_lessons

from ..schemas.base import StrictModel
from ..schemas.clips import LearnRequest
from .finetune_process import run_finetune
from .installation import Installation, ProgressBody
from .jobs import JobQueue
from .json_limits import JsonLimitRoute
from .model_cache import ModelCache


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


class PullRequest(StrictModel):
    accept_licence: bool = False


def create_model_router(cache: ModelCache, queue: JobQueue) -> APIRouter:
    router = APIRouter(prefix="/v1/models", route_class=JsonLimitRoute)
    installations: dict[str, Installation] = {}  # the latest of each model
    start_lock = threading.Lock()

    def find_running(name: str) -> Installation | None:
        return installation if (installation := installations.get(name)) and installation.is_running else None

    def start(name: str, label: str, install: Callable[[Progress], None]) -> None:
        installation = Installation(f"{label} of {name}", install, installations.get(name))
        installation.start()
        installations[name] = installation

    def describe(name: str) -> ModelBody:
        release, installation = RELEASES.get(name), installations.get(name)
        # In this order, an installation that ends meanwhile is never reported as neither running nor installed.
        is_running, is_installed = find_running(name) is not None, name in cache.names()
        has_failed = installation and installation.state.error and not (installation.is_cancelled or is_installed)
        state = installation.state if installation and (is_running or has_failed) else None
        return ModelBody(
            name=name,
            title=release.title if release else name,
            installed=is_installed,
            removable=not is_running and cache.is_removable(name),
            non_commercial=cache.is_non_commercial(name),
            licence=LICENCE if release else None,
            megabytes=release.megabytes if release else None,
            download=state if release else None,
            learning=None if release else state,
        )

    @router.get("")
    def list_models() -> ModelsReply:
        """Those that are installed, and those that can be."""
        models = map(describe, dict.fromkeys([*cache.names(), *RELEASES, *list(installations)]))
        return ModelsReply(models=[each for each in models if each.installed or each.learning or each.name in RELEASES])

    @router.post("/{name}/download", status_code=202)
    async def start_download(name: str, body: PullRequest) -> ModelBody:
        """Returns at once. The list of models shows how it goes."""
        store.check_release(name)
        if not body.accept_licence:
            raise InputError(f"{LICENCE} Send accept_licence to download them.")
        if not find_running(name) and name not in store.installed():
            start(name, "download", partial(installer.pull, name))
        return describe(name)

    @router.delete("/{name}/download")
    async def stop_download(name: str) -> ModelBody:
        """What it has fetched is kept."""
        store.check_release(name)
        if download := find_running(name):
            download.is_cancelled = True
        return describe(name)

    @router.post("/{name}/learning", status_code=202)
    def start_learning(name: str, body: LearnRequest) -> LearningReply:
        """Make a model of that name, with a rig's own clips as its examples. Nothing is trained, so it takes seconds.

        Returns at once; the list of models shows how it goes.
        """
        store.check_new_name(name)
        lessons = [
            rigmate.Lesson(each, clip.name, clip.prompt)
            for each, clip in zip(body.to_sources(), body.clips, strict=True)
        ]
        ready, warnings = prepare_lessons(lessons)
        with start_lock:
            if name == cache.default.name:
                raise InputError(f"{name} is this server's own model. Choose another name.")
            if other := next(
                (each for each in list(installations) if each not in RELEASES and find_running(each)), None
            ):
                raise InputError(f"The server is still learning {other}. Wait for that, or stop it.")
            start(name, "learning", partial(run_finetune, lessons, name, body.minutes, str(cache.default.device)))
        return LearningReply(prompts=list(dict.fromkeys(each.prompt for each in ready)), warnings=warnings)

    @router.delete("/{name}/learning")
    def stop_learning(name: str) -> ModelsReply:
        """Nothing of it is kept. This also clears a failure from the list."""
        if name not in RELEASES and (installation := installations.get(name)):
            installation.is_cancelled = True
        return list_models()

    @router.post("/{name}/load", status_code=202)
    def load_model(name: str) -> ModelBody:
        """Returns at once. The model is made ready, so that its first clip need not wait for that."""
        cache.check(name)
        queue.submit_warm_up(partial(cache.prepare, name))
        return describe(name)

    @router.delete("/{name}")
    def remove_model(name: str) -> ModelsReply:
        """From this computer."""
        cache.remove(name)
        installations.pop(name, None)
        return list_models()

    return router

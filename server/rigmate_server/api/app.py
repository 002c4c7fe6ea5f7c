"""The FastAPI app and its routes."""

import asyncio
from concurrent.futures import Future
from typing import Any

from fastapi import FastAPI, Request, Response

import rigmate
from rigmate.core.errors import InputError

from ..schemas.captions import CaptionReply, CaptionRequest
from ..schemas.clips import MatchReply, MatchRequest, PhasesReply, PhasesRequest, TransferRequest
from ..schemas.generate import BatchRequest, GenerateRequest
from ..schemas.health import LIMITS, HealthReply
from ..schemas.locomotion import LocomotionRequest
from ..schemas.replies import ErrorReply, GenerateReply, JobReply, JobsReply, LocomotionReply, VideoReply
from ..schemas.skeleton import InspectRequest
from .error_handlers import add_error_handlers
from .errors import JobCancelledError
from .job_specs import (
    build_caption_spec,
    build_generate_spec,
    build_locomotion_spec,
    build_transfer_spec,
    build_video_spec,
)
from .jobs import Job, JobQueue, JobSpec
from .json_limits import JsonLimitRoute
from .middleware import BodyLimit, LoopbackOnly, TokenOnly
from .model_cache import ModelCache
from .model_routes import create_model_router
from .responses import error_response, job_response, summarise_job, take_response
from .uploads import OPENAPI_BODY, Upload, add_request_schemas

ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorReply, "description": "The request was refused"},
    "5XX": {"model": ErrorReply, "description": "The work failed"},
}
UPLOAD_LIMITS = dict.fromkeys(["/v1/video", "/v1/videos"], LIMITS.max_video_bytes)


def create_app(cache: ModelCache, queue: JobQueue, token: str | None = None) -> FastAPI:
    # The interactive documentation pages are off: they load scripts from the internet.

    app = FastAPI(title="Rigmate", version=rigmate.__version__, responses=ERRORS, docs_url=None, redoc_url=None)
    app.router.route_class = JsonLimitRoute
    app.add_middleware(BodyLimit, max_bytes=LIMITS.max_request_bytes, max_bytes_by_path=UPLOAD_LIMITS)
    if token:
        app.add_middleware(TokenOnly, token=token)
    else:
        app.add_middleware(LoopbackOnly)
    add_error_handlers(app)
    app.include_router(create_model_router(cache, queue))

    @app.get("/v1/health")
    async def health() -> HealthReply:
        """What this server runs, and what it accepts."""
        device = str(cache.default.device)
        return HealthReply(version=rigmate.__version__, device=device, models=cache.names(), limits=LIMITS)

    @app.post("/v1/inspect")
    def inspect(body: InspectRequest) -> rigmate.Understanding:
        """How the rig is understood. It runs on a pool thread, and does not wait for the queue."""
        skeleton = body.skeleton.to_skeleton()
        return rigmate.inspect(skeleton, body.corrections.to_corrections(skeleton))

    @app.post("/v1/generate", response_model=GenerateReply)
    async def generate(body: GenerateRequest, request: Request) -> Response:
        """Generate a clip and wait for it. Hanging up cancels the work."""
        return await _submit_and_wait(build_generate_spec(body, cache), queue, request)

    @app.post("/v1/transfer", response_model=GenerateReply)
    async def transfer(body: TransferRequest, request: Request) -> Response:
        """Move a clip onto another rig and wait for it. The reply's `model` is the method that was used."""
        return await _submit_and_wait(await asyncio.to_thread(build_transfer_spec, body), queue, request)

    @app.post("/v1/transfers", status_code=202)
    def submit_transfer(body: TransferRequest) -> JobReply:
        """Queue a transfer and return at once. From here on it is a job like any other."""
        [(job, _)] = queue.submit([build_transfer_spec(body)])
        return summarise_job(job)

    @app.post("/v1/locomotion", response_model=LocomotionReply)
    async def locomotion(body: LocomotionRequest, request: Request) -> Response:
        """Make a locomotion set and wait for it. Hanging up cancels the work."""
        return await _submit_and_wait(await asyncio.to_thread(build_locomotion_spec, body, cache), queue, request)

    @app.post("/v1/locomotion-sets", status_code=202)
    def submit_locomotion(body: LocomotionRequest) -> JobReply:
        """Queue a locomotion set and return at once. From here on it is a job like any other."""
        [(job, _)] = queue.submit([build_locomotion_spec(body, cache)])
        return summarise_job(job)

    @app.post("/v1/video", response_model=VideoReply, openapi_extra=OPENAPI_BODY)
    async def video(request: Request) -> Response:
        """Upload a video, and wait for its motion on the rig. Hanging up cancels the work."""
        job, future = await _submit_upload(request, cache, queue)
        return await _wait_for(job, future, queue, request)

    @app.post("/v1/videos", status_code=202, openapi_extra=OPENAPI_BODY)
    async def submit_video(request: Request) -> JobReply:
        """Upload a video and queue it. From here on it is a job like any other."""
        job, _ = await _submit_upload(request, cache, queue)
        return summarise_job(job)

    @app.post("/v1/caption", response_model=CaptionReply)
    async def caption(body: CaptionRequest, request: Request) -> Response:
        """Wait for a model-labelled caption of a clip. Hanging up cancels the work."""
        return await _submit_and_wait(await asyncio.to_thread(build_caption_spec, body, cache), queue, request)

    @app.post("/v1/captions", status_code=202)
    def submit_caption(body: CaptionRequest) -> JobReply:
        """Queue a caption and return at once. From here on it is a job like any other."""
        [(job, _)] = queue.submit([build_caption_spec(body, cache)])
        return summarise_job(job)

    @app.post("/v1/match")
    def match(body: MatchRequest) -> MatchReply:
        """Which of the source's joints the target's would follow. It does not wait for the queue."""
        source, target = body.source.skeleton.to_skeleton(), body.skeleton.to_skeleton()
        source_corrections, target_corrections = (
            body.source.corrections.to_corrections(source),
            body.corrections.to_corrections(target),
        )
        pairs = rigmate.match(
            source,
            target,
            source_corrections=source_corrections,
            corrections=target_corrections,
            features_only=body.features_only,
        )
        return MatchReply.model_validate({"pairs": pairs}, from_attributes=True)

    @app.post("/v1/phases")
    def phases(body: PhasesRequest) -> PhasesReply:
        """Where a clip's phases start. It does not wait for the queue."""
        found = rigmate.phases(body.to_source("the clip"), body.count)
        return PhasesReply.model_validate({"phases": found}, from_attributes=True)

    @app.post("/v1/jobs", status_code=202)
    def submit_job(body: GenerateRequest) -> JobReply:
        """Queue a clip and return at once."""
        [(job, _)] = queue.submit([build_generate_spec(body, cache)])
        return summarise_job(job)

    @app.post("/v1/batches", status_code=202)
    def submit_batch(body: BatchRequest) -> JobsReply:
        """Queue several clips, all or none, to be sampled together. From here on each is a job like any other."""
        if len({request.model or cache.default.name for request in body.requests}) > 1:
            raise InputError("The requests of one batch must be for one model.")
        specs = []
        for number, request in enumerate(body.requests):
            try:
                specs.append(build_generate_spec(request, cache))
            except InputError as error:
                raise type(error)(f"Request {number}: {error}") from error
        return JobsReply(jobs=[summarise_job(job) for job, _ in queue.submit(specs)])

    @app.get("/v1/jobs")
    async def list_jobs() -> JobsReply:
        """Every job that the server remembers, oldest first, without results."""
        return JobsReply(jobs=[summarise_job(job) for job in queue.all()])

    @app.get("/v1/jobs/{job_id}", response_model=JobReply)
    async def get_job(job_id: str) -> Response:
        """A job's progress, and its result once it is done."""
        return job_response(queue.get(job_id))

    @app.delete("/v1/jobs/{job_id}", response_model=JobReply)
    async def cancel_job(job_id: str) -> Response:
        """Cancel a job. One that has already finished stays as it is."""
        return job_response(queue.cancel(job_id))

    add_request_schemas(app)
    return app


async def _submit_upload(request: Request, cache: ModelCache, queue: JobQueue) -> tuple[Job, Future[Job]]:
    """Once it is queued, it is the queue that deletes the video."""
    upload = Upload()
    try:
        body = await upload.receive(request)
        return queue.submit([await asyncio.to_thread(build_video_spec, body, upload, cache)])[0]
    except BaseException:
        upload.delete()
        raise


async def _submit_and_wait(spec: JobSpec, queue: JobQueue, request: Request) -> Response:
    [(job, future)] = queue.submit([spec])
    return await _wait_for(job, future, queue, request)


async def _wait_for(job: Job, future: Future[Job], queue: JobQueue, request: Request) -> Response:
    disconnect = asyncio.ensure_future(request.receive())  # after the body, the only message left is the disconnect
    events: list[asyncio.Future[Any]] = [asyncio.wrap_future(future), disconnect]
    try:
        await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
    finally:
        disconnect.cancel()
        queue.discard(job.id)
    job = future.result()
    if job.take:
        return take_response(job.take)
    if job.failure:
        return error_response(job.failure)
    raise JobCancelledError("The job was cancelled.")

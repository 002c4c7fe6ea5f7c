"""The HTTP routes, and the job that each request becomes."""

import asyncio
from typing import Any

from fastapi import FastAPI, Request, Response

import rigmate
from rigmate.core.errors import InputError
from rigmate.core.progress import Progress
from rigmate.tasks.transfer import check_transfer

from ..generate import finite, generate_take
from ..schemas import (
    LIMITS,
    BatchRequest,
    ErrorReply,
    GenerateReply,
    GenerateRequest,
    HealthReply,
    InspectRequest,
    JobReply,
    JobsReply,
    MatchReply,
    MatchRequest,
    PhasesReply,
    PhasesRequest,
    TransferRequest,
    TransferSettings,
)
from ..validation import quoting
from .errors import JobCancelledError
from .jobs import JobQueue, JobSpec
from .middleware import BodyLimit, CountingRoute, LoopbackOnly, TokenOnly
from .model_cache import ModelCache
from .model_routes import model_routes
from .responses import add_error_handlers, error_response, job_response, summarise, take_response

POSE_BYTES = 7 * 8  # of one joint


def order_for(body: GenerateRequest, shelf: ModelCache) -> JobSpec:
    skeleton = body.skeleton.to_skeleton()
    corrections = body.corrections.checked_for(skeleton)
    steps = body.steps()
    constraints = body.constraints_for(skeleton, steps)
    name, settings = body.model, body.settings()
    shelf.check(name)

    def work(progress: Progress) -> "rigmate.Take":
        model = shelf.model(name, progress)
        return generate_take(model, skeleton, settings, progress, corrections, steps, constraints)

    label = f"{quoting.repr(', then '.join(step.prompt for step in steps))} on {len(skeleton)} joints"
    poses = [key.rotations for key in body.keys] + (body.variation.rotations if body.variation else [])
    return JobSpec(work, label, POSE_BYTES * sum(map(len, poses)))


def order_for_transfer(body: TransferRequest) -> JobSpec:
    skeleton, source = body.skeleton.to_skeleton(), body.source.to_source("the source")
    corrections = body.corrections.checked_for(skeleton)
    mix = rigmate.Mix(body.mix.to_source("the second clip"), body.mix.parts) if body.mix else None
    bone_map, settings = (
        {pair.target: pair.source for pair in body.bone_map},
        body.model_dump(include=set(TransferSettings.model_fields)),
    )
    check_transfer(source, skeleton, body.method, bone_map, mix)

    def work(progress: Progress) -> "rigmate.Take":
        options = {"bone_map": bone_map, "mix": mix, "corrections": corrections, **settings}
        return finite(rigmate.transfer(source, skeleton, **options, progress=progress))

    clips = [source, mix.source] if mix else [source]
    label = f"a transfer from {len(source.skeleton)} joints to {len(skeleton)}"
    return JobSpec(work, label, POSE_BYTES * sum(len(clip.motion) * len(clip.skeleton) for clip in clips))


ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorReply, "description": "The request was refused"},
    "5XX": {"model": ErrorReply, "description": "The work failed"},
}


def create_app(shelf: ModelCache, queue: JobQueue, token: str | None = None) -> FastAPI:
    # The interactive documentation pages are off: they load scripts from the internet.
    app = FastAPI(title="Rigmate", version=rigmate.__version__, responses=ERRORS, docs_url=None, redoc_url=None)
    app.router.route_class = CountingRoute
    app.add_middleware(BodyLimit, max_bytes=LIMITS.max_request_bytes)
    if token:
        app.add_middleware(TokenOnly, token=token)
    else:
        app.add_middleware(LoopbackOnly)
    add_error_handlers(app)
    app.include_router(model_routes(shelf, queue))

    @app.get("/v1/health")
    async def health() -> HealthReply:
        """What this server runs, and what it accepts."""
        device = str(shelf.default.device)
        return HealthReply(version=rigmate.__version__, device=device, models=shelf.names(), limits=LIMITS)

    @app.post("/v1/inspect")
    def inspect(body: InspectRequest) -> rigmate.Understanding:
        """How the rig is understood. It runs on a pool thread, and does not wait for the queue."""
        skeleton = body.skeleton.to_skeleton()
        return rigmate.inspect(skeleton, body.corrections.checked_for(skeleton))

    @app.post("/v1/generate", response_model=GenerateReply)
    async def generate(body: GenerateRequest, request: Request) -> Response:
        """Generate a clip and wait for it. Hanging up cancels the work."""
        return await _waited_for(order_for(body, shelf), queue, request)

    @app.post("/v1/transfer", response_model=GenerateReply)
    async def transfer(body: TransferRequest, request: Request) -> Response:
        """Move a clip onto another rig and wait for it. The reply's `model` is the method that was used."""
        return await _waited_for(await asyncio.to_thread(order_for_transfer, body), queue, request)

    @app.post("/v1/transfers", status_code=202)
    def submit_transfer(body: TransferRequest) -> JobReply:
        """Queue a transfer and return at once. From here on it is a job like any other."""
        [(job, _)] = queue.submit([order_for_transfer(body)])
        return summarise(job)

    @app.post("/v1/match")
    def match(body: MatchRequest) -> MatchReply:
        """Which of the source's joints the target's would follow. It does not wait for the queue."""
        source, target = body.source.skeleton.to_skeleton(), body.skeleton.to_skeleton()
        theirs, ours = body.source.corrections.checked_for(source), body.corrections.checked_for(target)
        pairs = rigmate.match(
            source, target, source_corrections=theirs, corrections=ours, features_only=body.features_only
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
        [(job, _)] = queue.submit([order_for(body, shelf)])
        return summarise(job)

    @app.post("/v1/batches", status_code=202)
    def submit_batch(body: BatchRequest) -> JobsReply:
        """Queue several clips, all or none, to be sampled together. From here on each is a job like any other."""
        if len({request.model or shelf.default.name for request in body.requests}) > 1:
            raise InputError("The requests of one batch must be for one model.")
        orders = []
        for number, request in enumerate(body.requests):
            try:
                orders.append(order_for(request, shelf))
            except InputError as error:
                raise type(error)(f"Request {number}: {error}") from error
        return JobsReply(jobs=[summarise(job) for job, _ in queue.submit(orders)])

    @app.get("/v1/jobs")
    async def list_jobs() -> JobsReply:
        """Every job that the server remembers, oldest first, without results."""
        return JobsReply(jobs=[summarise(job) for job in queue.all()])

    @app.get("/v1/jobs/{job_id}", response_model=JobReply)
    async def get_job(job_id: str) -> Response:
        """A job's progress, and its result once it is done."""
        return job_response(queue.get(job_id))

    @app.delete("/v1/jobs/{job_id}", response_model=JobReply)
    async def cancel_job(job_id: str) -> Response:
        """Cancel a job. One that has already finished stays as it is."""
        return job_response(queue.cancel(job_id))

    return app


async def _waited_for(order: JobSpec, queue: JobQueue, request: Request) -> Response:
    [(job, ending)] = queue.submit([order])
    hang_up = asyncio.ensure_future(request.receive())  # after the body, the only message left is the disconnect
    events: list[asyncio.Future[Any]] = [asyncio.wrap_future(ending), hang_up]
    try:
        await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
    finally:
        hang_up.cancel()
        queue.discard(job.id)
    job = ending.result()
    if job.take:
        return take_response(job.take)
    if job.failure:
        return error_response(job.failure)
    raise JobCancelledError("The job was cancelled.")

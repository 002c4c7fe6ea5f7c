"""Takes, jobs and errors as HTTP responses.

A long clip holds tens of millions of numbers. Building the reply as one object would take gigabytes and hold the
interpreter lock for seconds, so it is written a slice at a time, on a pool thread, as fast as the client reads.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from pydantic_core import to_json
from starlette.responses import JSONResponse, Response, StreamingResponse

from rigmate.core.arrays import Floats
from rigmate.core.motion import GroundPath, Motion
from rigmate.tasks.locomotion.clips import LocomotionSet

from ..schemas.captions import CaptionReply
from ..schemas.replies import ErrorBody, ErrorReply, JobReply
from .errors import Failure, QueueFullError
from .jobs import Job, Result

JSON = "application/json"
NUMBERS_PER_SLICE = 50_000
DECIMALS = 8  # finer than the 32-bit floats of Blender and glTF, at half the text of a full double
RETRY_SECONDS = 5


def error_response(failure: Failure, headers: Mapping[str, str] | None = None) -> Response:
    if failure.status == QueueFullError.status:
        headers = {"Retry-After": str(RETRY_SECONDS)}
    return JSONResponse(ErrorReply(error=error_body(failure)).model_dump(), failure.status, headers)


def take_response(take: Result) -> Response:
    return StreamingResponse(write_take(take), media_type=JSON)


def job_response(job: Job) -> Response:
    if job.take is None:
        return Response(summarise_job(job).model_dump_json(), media_type=JSON)
    return StreamingResponse(write_done_job(job, job.take), media_type=JSON)


def summarise_job(job: Job) -> JobReply:
    """The job without its result."""
    error = error_body(job.failure) if job.failure else None
    return JobReply(id=job.id, state=job.state, stage=job.stage, progress=job.progress, error=error, result=None)


def error_body(failure: Failure) -> ErrorBody:
    return ErrorBody(code=failure.code, message=failure.message)


def write_done_job(job: Job, take: Result) -> Iterator[bytes]:
    yield open_object(summarise_job(job).model_dump(exclude={"result"})) + b'"result":'
    yield from write_take(take)
    yield b"}"


def write_take(take: Result) -> Iterator[bytes]:
    if isinstance(take, CaptionReply):
        yield to_json(take)
        return
    fields = {"seed": take.seed, "model": take.model, "warnings": take.warnings, "understanding": take.understanding}
    fields["examples"] = take.examples
    if not isinstance(take, LocomotionSet):
        fields["loop"] = take.loop
        if take.video_range:
            fields["video_range"] = take.video_range
        yield from write_clip(fields, take.motion, take.path)
        return
    yield open_object(fields) + b'"clips":'
    for number, clip in enumerate(take.clips):
        yield b"," if number else b"["
        own = {name: value for name, value in vars(clip).items() if name not in ("motion", "path")}
        yield from write_clip(own, clip.motion, clip.path)
    yield b"]}"


def write_clip(fields: Mapping[str, object], motion: Motion, path: GroundPath) -> Iterator[bytes]:
    places = {"positions": path.positions.tolist(), "headings": path.headings.tolist()}
    yield open_object({**fields, "path": places}) + b'"motion":'
    yield open_object({"fps": motion.fps}) + b'"rotations":'
    yield from write_frames(motion.rotations, DECIMALS)
    yield b',"positions":'
    yield from write_frames(motion.positions, position_decimals(motion.positions[0]))
    yield b"}}"


def write_frames(frames: Floats, decimals: int) -> Iterator[bytes]:
    step = max(1, NUMBERS_PER_SLICE // frames[0].size)
    for start in range(0, len(frames), step):
        items = to_json(frames[start : start + step].round(decimals).tolist())[1:-1]
        yield (b"," if start else b"[") + items
    yield b"]"


def position_decimals(pose: Floats) -> int:
    """Rigs come in any unit, so a small one needs more decimals."""
    size = float(np.ptp(pose, axis=0).max())
    return DECIMALS - math.floor(math.log10(min(max(size, 1e-9), 1.0)))


def open_object(fields: Mapping[str, object]) -> bytes:
    """A JSON object that is ready for one more member."""
    return to_json(fields)[:-1] + b","

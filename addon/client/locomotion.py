"""The request for a locomotion set, its reply, and the job between them."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self

from ..errors import ServerError
from .http import Address, Client
from .jobs import POLL_SECONDS, run_in_background
from .messages.replies import JobInfo, Reply
from .messages.requests import Request
from .messages.skeleton import Json
from .models import Model

SHARED_FIELDS = ("skeleton", "corrections", "fps", "seed", "in_place", "fingers", "arm_spacing", "overlap", "model")


@dataclass(frozen=True)
class SetRequest:
    base: Request  # for the rig, the model and the finish
    style: str
    directions: int
    walk_speed: float | None
    run_speed: float | None

    def to_json(self) -> Json:
        shared = {name: value for name, value in self.base.to_json().items() if name in SHARED_FIELDS}
        return shared | {name: value for name, value in vars(self).items() if name != "base"}


@dataclass(frozen=True, eq=False)
class SetClip:
    name: str
    notes: dict[str, Any]  # its kind, loop, speed, direction and turn
    footfalls: list[tuple[str, int]]  # the foot and the frame
    reply: Reply

    @classmethod
    def from_json(cls, clip: Json, whole: Json) -> Self:
        notes = {"kind": str(clip["kind"]), "loop": bool(clip["loop"])}
        numbers = {name: float(clip[name]) for name in ("speed", "direction", "turn")}
        footfalls = [(str(each["foot"]), int(each["frame"])) for each in clip["footfalls"]]
        return cls(str(clip["name"]), notes | numbers, footfalls, Reply.from_json(whole | clip))


class RemoteSet:
    """Like a `RemoteJob`, for a set."""

    def __init__(self, address: Address, request: SetRequest) -> None:
        self.latest: JobInfo | None = None
        self.model: Model | None = None
        self._request, self._cancelled = request, threading.Event()
        self.clips: Future[list[SetClip]] = run_in_background(address, self._follow)

    def cancel(self) -> None:
        """Returns at once; the worker tells the server."""
        self._cancelled.set()

    def _follow(self, client: Client) -> list[SetClip]:
        catalogue, base = client.catalogue(), self._request.base
        if obstacle := catalogue.obstacle_to_using(base.model):
            raise ServerError(obstacle)
        self.model = catalogue.find(base.model)
        job, clips = client.submit_set(self._request.to_json(), _parse_job)
        while job.is_pending:
            self.latest = job
            ask = client.cancel_set if self._cancelled.wait(POLL_SECONDS) else client.poll_set
            job, clips = ask(job, _parse_job)
        if not clips:
            raise ServerError(job.error or "The job was cancelled.")
        if len(clips[0].reply.understanding.roles) != len(base.skeleton.joints):
            raise ServerError("The server's reply does not cover the bones that were sent.")
        return clips


def _parse_job(data: Json) -> tuple[JobInfo, list[SetClip]]:
    result = data["result"] or {"clips": []}
    return JobInfo.from_json(data | {"result": None}), [SetClip.from_json(each, result) for each in result["clips"]]

"""What every kind of run shares: a request that is sent at once, and keys that are written when it is answered."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from bpy.types import Object, Scene

from ..client.http import PATIENT, Address, Client
from ..client.jobs import QueuedRequest, RemoteJob, RequestQueue, run_in_background
from ..client.messages.requests import Request
from ..errors import RigError
from ..rig.rest import RestPose
from ..rig.selection import animatable_rig, object_with, out_of_edit_mode
from .provenance import Credit
from .rig_snapshot import RigSnapshot

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Outcome:
    summary: str
    warnings: list[str]
    has_keys: bool = True


@dataclass(frozen=True)
class Progress:
    stage: str
    share: float


class Job(Protocol):
    """What an operator waits for."""

    @property
    def is_answered(self) -> bool: ...

    @property
    def progress(self) -> Progress: ...

    def abandon(self) -> None: ...

    def finish(self, scene: Scene) -> Outcome: ...


class ServerCall(Generic[Answer]):
    """The part of a `Job` that is one call to the server."""

    def __init__(self, address: Address, stage: str, call: Callable[[Client], Answer]) -> None:
        self.progress, self.answer = Progress(stage, 0.0), run_in_background(address, call, timeout=PATIENT)

    @property
    def is_answered(self) -> bool:
        return self.answer.done()

    def abandon(self) -> None:
        """The answer is dropped when it comes."""


class KeyingJob(ABC):
    """Starts on creation, and changes nothing in Blender until `finish`.

    The animator keeps working meanwhile, so it holds no reference to Blender data: undo would leave it dangling.
    """

    def __init__(
        self, rig: Object, snapshot: RigSnapshot, address: Address, request: Request, queue: RequestQueue | None = None
    ) -> None:
        """With a `queue`, that is what starts and cancels the job."""
        self._rig_uid, self._rig_name, self._snapshot = rig.session_uid, rig.name, snapshot
        self.request = request
        self.job: RemoteJob | QueuedRequest = queue.add(request) if queue else RemoteJob(address, request)

    @property
    def is_answered(self) -> bool:
        return self.job.reply.done()

    @property
    def progress(self) -> Progress:
        latest = self.job.latest
        return Progress(latest.stage, latest.progress) if latest else Progress("Connecting", 0.0)

    def abandon(self) -> None:
        if isinstance(self.job, RemoteJob):
            self.job.cancel()

    def finish(self, scene: Scene) -> Outcome:
        """Wait for the reply and key it, wholly or not at all."""
        reply = self.job.reply.result()
        if (rig := object_with(self._rig_uid)) is None:
            raise RigError(f"'{self._rig_name}' is gone, so its motion was dropped.")
        with out_of_edit_mode(animatable_rig(rig)):
            rest = RestPose.of(rig)
            if not rest.has_same_joints(self._snapshot.rest):
                raise RigError(f"The bones of '{rig.name}' changed while its motion was being made. Generate again.")
            outcome = self._key(rig, scene, rest)
        warnings = reply.warnings + outcome.warnings
        if self._snapshot.placement.is_stretched:
            warnings.append(f"'{rig.name}' is scaled unevenly, which distorts the motion. Apply its scale.")
        return Outcome(outcome.summary, warnings)

    @property
    def _credit(self) -> Credit:
        return Credit(self.job.reply.result().model, self.job.model is not None and self.job.model.is_non_commercial)

    @abstractmethod
    def _key(self, rig: Object, scene: Scene, rest: RestPose) -> Outcome: ...

"""Generations that are sent together, and that succeed or fail one by one."""

import traceback
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum

from bpy.types import Scene

from ..client.http import Address
from ..client.jobs import RequestQueue
from ..errors import RigmateError
from ..generate.base_job import Outcome, Progress
from ..generate.job import GenerateJob
from ..generate.options import Options


class Status(Enum):
    PENDING = "pending"
    KEYED = "keyed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


@dataclass(eq=False)
class Item:
    """One clip, and what came of it. Like a `KeyingJob`, it holds no reference to Blender data."""

    rig_uid: int
    rig_name: str
    options: Options | None = None
    generation: GenerateJob | None = None  # while it is pending
    status: Status = Status.PENDING
    message: str = ""
    warnings: list[str] = field(default_factory=list)
    action_uid: int = 0

    @property
    def is_answered(self) -> bool:
        return self.generation is None or self.generation.is_answered

    @property
    def refusal(self) -> BaseException | None:
        """Why no motion came. It is known before the item's turn to be keyed."""
        return self.generation.job.reply.exception() if self.generation and self.is_answered else None

    def end(self, status: Status, message: str) -> None:
        self.status, self.message, self.generation = status, message, None

    def fail(self, error: Exception) -> None:
        """Not even a fault of the add-on's own may cost the other clips."""
        if not isinstance(error, RigmateError):
            traceback.print_exception(error)
            error = RigmateError(f"Rigmate ran into a fault of its own ({error!r}). The system console has more.")
        self.end(Status.FAILED, str(error))


class JobGroup(ABC):
    """Starts on creation, and changes nothing in Blender until it is asked to key."""

    def __init__(self, address: Address) -> None:
        self.items: list[Item] = []
        self._queue = RequestQueue(address)

    @property
    def is_answered(self) -> bool:
        return all(item.is_answered for item in self.items)

    @property
    def progress(self) -> Progress:
        items, job = [item for item in self.items if item.status is not Status.SKIPPED], self._queue.watched
        if (answered := sum(item.is_answered for item in items)) == len(items):
            keyed = len(items) - len(self.having(Status.PENDING))
            return Progress(f"Keying {keyed} of {len(items)}", keyed / max(len(items), 1))
        if job is None and not answered:
            return Progress("Connecting", 0.0)
        share = (answered + (self._queue.alongside * job.progress if job else 0)) / len(items)
        return Progress(f"{job.stage if job else 'Generating'}, {answered} of {len(items)}", min(share, 1.0))

    def having(self, *statuses: Status) -> list[Item]:
        return [item for item in self.items if item.status in statuses]

    def cancel(self) -> None:
        """What has arrived can still be keyed."""
        for item in self.items:
            if not item.is_answered:
                item.end(Status.CANCELLED, "Cancelled.")
        self._queue.cancel()

    def abandon(self) -> None:
        """Only what has been keyed stays."""
        self.cancel()
        for item in self.having(Status.PENDING):
            item.end(Status.CANCELLED, "Cancelled.")

    def key_next(self, scene: Scene) -> bool:
        """Keys one clip, wholly or not at all, and waits if none has arrived. False once there is none left."""
        pending = [(item, item.generation) for item in self.items if item.generation]
        if not pending:
            return False
        item, generation = next((each for each in pending if each[0].is_answered), pending[0])
        try:
            outcome = generation.finish(scene)
        except Exception as error:
            item.fail(error)
        else:
            item.warnings += outcome.warnings
            item.action_uid = generation.action_uid
            item.end(Status.KEYED, outcome.summary)
        return True

    def finish(self, scene: Scene) -> Outcome:
        """Keys all that is left. Raises if there were failures and nothing else."""
        try:
            while self.key_next(scene):
                pass
        finally:
            self.abandon()  # after Ctrl+C, the server need not go on
        return self._conclude()

    @abstractmethod
    def _conclude(self) -> Outcome: ...

"""The base of the operators that ask the server."""

from bpy.types import Context, Event, Operator

from ..generate.base_job import Job
from .modal_job import ModalJob, finish_job, start_job
from .reports import enable_unless, obstacle_to_generating


class JobOperator(Operator):
    """A subclass only says which job to `begin`."""

    # Without REGISTER there is no redo panel, whose every tweak would block on the server.
    bl_options = {"UNDO"}  # noqa: RUF012

    def begin(self, context: Context) -> Job:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        return enable_unless(cls, obstacle_to_generating(context))

    def execute(self, context: Context) -> set[str]:
        job = start_job(self, context, self.begin)
        return finish_job(self, context, job) if job else {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (job := start_job(self, context, self.begin)):
            return {"CANCELLED"}
        self._modal_job = ModalJob(self, context, job)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        return self._modal_job.handle(context, event)

    def cancel(self, context: Context) -> None:
        self._modal_job.cancel(context)

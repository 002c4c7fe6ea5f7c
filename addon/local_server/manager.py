"""The environment, its server, and the one task that may be changing them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from ..client.http import Address
from ..errors import SetupError
from .environment import Condition, Environment
from .installer import Installation
from .lock import locked, require_unused
from .payload import Payload
from .plan import Plan
from .server import LaunchOptions, ManagedServer, ServerSelector
from .task import Progress, Task
from .torch_builds import Machine, choose_build
from .windows import check_system

BUSY = "Rigmate's setup is being changed. Wait for that to finish."
ADVICE = {
    Condition.ABSENT: "Press Set Up, or start one with: rigmate serve",
    Condition.UNFINISHED: "Press Resume Set Up, or start one with: rigmate serve",
    Condition.OUTDATED: "The installed one does not match this add-on: press Update.",
    Condition.UNLINKED: "The Blender that installed one has moved: press Repair.",
}


class Manager:
    def __init__(self, environment: Environment, payload: Payload) -> None:
        self.environment, self.payload = environment, payload
        self.server = ManagedServer(environment)
        self.task: Task | None = None  # the latest

    @property
    def condition(self) -> Condition:
        return self.environment.condition(self.payload.fingerprint)

    @property
    def is_busy(self) -> bool:
        return self.task is not None and not self.task.outcome.done()

    def address(self, started_by_hand: Address, is_online: bool, use_gpu: bool) -> Address:
        """Whatever state the environment is in, a server that was started by hand can be used."""
        try:
            advice = BUSY if self.is_busy else ADVICE.get(self.condition)
        except SetupError as error:
            advice = str(error)
        if advice:
            return replace(started_by_hand, advice=advice)
        options = LaunchOptions(is_online, use_gpu and not self.environment.read_gpu_report().has_failed)
        choice = ServerSelector(self.server, started_by_hand, self.payload.version, options)
        return Address("This computer", is_local=True, provider=choice)

    def plan(self, use_gpu: bool, is_online: bool) -> Plan:
        check_system(self.environment.packages)
        has_worked = self.condition not in (Condition.ABSENT, Condition.UNFINISHED)
        if has_worked and (installed := self.environment.version_of("torch")):
            return Plan(None, is_online, use_gpu, self._machine.explain_unused_card(installed))
        build = choose_build(self.payload.torch_version, self._machine, use_gpu)
        return Plan(build, is_online, use_gpu, self._machine.explain_unused_card(build.requirement))

    def set_up(self, plan: Plan) -> Task:
        if plan.torch and not plan.is_online:
            raise SetupError("Set Up has to download. Allow Online Access in Preferences > System > Network.")

        def install(task: Task) -> str:
            device = Installation(self.environment, self.payload, plan, task).run()
            hardware = "processor" if device == "cpu" else "graphics card"
            return f"Rigmate is set up, and made a test clip on the {hardware}."

        return self._start(install, can_be_cancelled=True, uses_network=plan.is_online)

    def remove(self) -> Task:
        def delete(task: Task) -> str:
            task.progress = Progress("Removing", 0.0)
            self.environment.delete()
            return "Rigmate's environment is removed."

        return self._start(delete, can_be_cancelled=False, uses_network=False)

    def shut_down(self) -> None:
        if self.task:
            self.task.cancelled.set()
        self.server.close("The add-on was disabled.")

    @cached_property
    def _machine(self) -> Machine:
        return Machine.detect()

    def _start(self, change: Callable[[Task], str], can_be_cancelled: bool, uses_network: bool) -> Task:
        def with_server_stopped(task: Task) -> str:
            with locked(self.environment.lock):
                self.server.close(BUSY)
                try:
                    require_unused(self.environment.server_locks)
                    return change(task)
                finally:
                    self.server.reopen()

        if self.is_busy:
            raise SetupError(BUSY)
        self.task = Task(with_server_stopped, can_be_cancelled, uses_network)
        return self.task

"""Set Up, step by step. Every step can be run again, so a retry and an update are the same walk."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import SetupCancelled, SetupError
from .environment import Environment, GpuReport
from .payload import Payload
from .plan import ENCODER_MEGABYTES, Plan
from .process import ChildProcess, Variables
from .progress_parsers import Parser, PipParser, SetupCheckParser, ignore_line
from .task import Progress, Task
from .torch_builds import TorchBuild
from .windows import is_on_arm, runtime_advice

WATCHDOG = Path(__file__).with_name("watchdog.py")

PIP_OPTIONS = (
    *("--no-input", "--disable-pip-version-check", "--no-color", "--no-warn-script-location"),
    *("--progress-bar=raw", "--only-binary=:all:"),
    "--no-compile",  # most of PyTorch is never imported, and the last step compiles what is
)
CONNECTION_TROUBLE = ("Retrying (", "Could not fetch URL", "ProxyError", "ConnectionError")
RUNTIME_TROUBLE = "WinError 1114"


class Installation:
    def __init__(self, environment: Environment, payload: Payload, plan: Plan, task: Task) -> None:
        self._environment, self._payload, self._plan, self._task = environment, payload, plan, task
        self._log = environment.logs / "setup.log"
        self._scratch = environment.downloads / "scratch"
        self._finished_megabytes = 0

    def run(self) -> str:
        """Returns the kind of device that made the test clip."""
        environment = self._environment
        self._require_room()
        environment.logs.mkdir(exist_ok=True)
        self._log.write_bytes(b"")  # Windows would not delete it while a viewer has it open
        if self._plan.torch is None:
            environment.record(None)
        self._make_environment()
        if self._plan.torch:
            self._install_torch(self._plan.torch)
        self._install_rigmate()
        device, gpu = self._prepare_model()
        shutil.rmtree(environment.downloads, ignore_errors=True)
        environment.record(self._payload.fingerprint, gpu)
        return device

    def _require_room(self) -> None:
        """For a first try only: a later one has used some of the room already."""
        folder, needed = self._environment.folder, self._plan.disk_megabytes
        free = shutil.disk_usage(folder).free // 10**6
        if free < needed and not self._environment.venv.exists():
            raise SetupError(f"Set Up needs {needed:,} MB in {folder}, and that disk has {free:,} MB free.")

    def _make_environment(self) -> None:
        environment = self._environment
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(parents=True, exist_ok=True)
        environment.unlink_python()
        environment.forget_half_installed()
        arguments = ["-m", "venv", "--without-pip", str(environment.venv)]
        self._step("Making the environment", Path(sys.executable), arguments, {})

    def _install_torch(self, build: TorchBuild) -> None:
        """By itself, since its index lacks the tested versions of what it needs."""
        # A variable, because the address may hold a password and every user can read a command line.
        index = {"PIP_INDEX_URL": build.index} if build.index else {}
        self._pip("PyTorch", ["--no-deps", "--", build.requirement], self._plan.torch_megabytes, index)

    def _install_rigmate(self) -> None:
        if (torch := self._environment.version_of("torch")) is None:
            raise SetupError("What was installed as PyTorch is not the package torch. Check RIGMATE_TORCH.")
        wheel = str(self._payload.wheel)
        if self._environment.version_of("rigmate") == self._payload.version:  # which pip would take for up to date
            self._pip("Rigmate", ["--force-reinstall", "--no-deps", "--no-index", wheel], 0, {})
        # Naming the installed PyTorch keeps pip from replacing it with a build for some other machine.
        arguments = ["--constraint", str(self._payload.constraints), wheel, f"torch=={torch}"]
        variables = {}
        if is_on_arm() and sys.version_info < (3, 12):  # PyYAML has no wheel there; as pure Python it needs no compiler
            arguments.append("--no-binary=PyYAML")
            variables["PYYAML_FORCE_LIBYAML"] = "0"
        self._pip("packages", arguments, self._plan.package_megabytes, variables)

    def _prepare_model(self) -> tuple[str, GpuReport]:
        """Fetches the text encoder and generates a clip, which proves that the installation works."""
        title, plan, parser = "Preparing the model", self._plan, SetupCheckParser()
        arguments = [str(WATCHDOG), "", "rigmate_server.setup_check", "--device", "auto" if plan.use_gpu else "cpu"]
        arguments += ["--partial-folder", str(self._environment.downloads)]  # where Remove finds it
        variables = {} if plan.is_online else {"HF_HUB_OFFLINE": "1"}
        child = self._run_child(title, self._environment.python, arguments, variables, parser, ENCODER_MEGABYTES)
        if child.exit_status and not parser.has_reached_gpu:
            raise self._failure(title, child)
        has_crashed = child.exit_status and not parser.device
        if fault := (child.describe_exit() if has_crashed else parser.gpu_fault):
            note = f"The graphics card could not generate a clip, so the processor is used. {fault}"
            return "cpu", GpuReport(has_failed=True, note=f"{note} Repair tries the card again.")
        return parser.device or "cpu", GpuReport(note=plan.gpu_advice)

    def _pip(self, subject: str, arguments: Sequence[str], megabytes: int, variables: Variables) -> None:
        # The user's pip configuration may say where packages come from, but not where they go.
        destination = ["--no-user", "--target=", "--prefix", str(self._environment.venv)]
        options = [*destination, *PIP_OPTIONS, "--cache-dir", str(self._environment.downloads)]
        # /tmp is often in memory, and too small for CUDA's libraries.
        variables = {**variables, "TMPDIR": str(self._scratch), "PIP_ROOT": None, "PIP_PYTHON": None}
        if not self._plan.is_online:
            options.append("--no-index")
            variables |= {name: None for name in os.environ if name.startswith("PIP_")}
            variables |= {"PIP_CONFIG_FILE": os.devnull}
        command = [str(WATCHDOG), str(self._payload.pip), "pip", "install", *options, *arguments]
        parser = PipParser(subject, megabytes) if megabytes else ignore_line
        self._step(f"Getting {subject}", self._environment.python, command, variables, parser, megabytes)

    def _step(
        self,
        title: str,
        python: Path,
        arguments: Sequence[str],
        variables: Variables,
        parser: Parser = ignore_line,
        megabytes: int = 0,
    ) -> None:
        """`megabytes` is its part of the progress bar."""
        child = self._run_child(title, python, arguments, variables, parser, megabytes)
        if child.exit_status:
            raise self._failure(title, child)

    def _run_child(
        self, title: str, python: Path, arguments: Sequence[str], variables: Variables, parser: Parser, megabytes: int
    ) -> ChildProcess:
        """To its end."""
        self._report(title, 0)
        child = ChildProcess(python, arguments, self._log, variables)
        try:
            for line in child.lines(give_up=self._task.cancelled):
                if reading := parser(line):
                    self._report(reading[0], reading[1] * megabytes)
        finally:
            child.stop()
        if self._task.cancelled.is_set():
            raise SetupCancelled("Cancelled. The next try keeps what was downloaded in full.")
        self._finished_megabytes += megabytes
        return child

    def _failure(self, title: str, child: ChildProcess) -> SetupError:
        return SetupError(f"{title} failed. {self._hint(child)}{child.describe_exit()} The log is {self._log}")

    def _report(self, stage: str, megabytes: float) -> None:
        share = (self._finished_megabytes + megabytes) / self._plan.megabytes
        self._task.progress = Progress(stage, max(share, self._task.progress.share))

    def _hint(self, child: ChildProcess) -> str:
        """Out of reach of its index, pip ends by saying that the package does not exist."""
        if any(RUNTIME_TROUBLE in line for line in child.last_lines()):
            return f"The Microsoft Visual C++ runtime may be too old. {runtime_advice()} "
        if not self._plan.is_online:
            return "If it needs a download, Allow Online Access in Preferences > System > Network. "
        if any(sign in line for line in child.last_lines() for sign in CONNECTION_TROUBLE):
            return "Check the internet connection and any proxy. "
        return ""

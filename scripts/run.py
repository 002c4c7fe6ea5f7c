"""Set up Rigmate in .venv, then show, serve, test or package it.

This file runs before anything is installed, so it keeps to the standard library of Python 3.9.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BPY_PYTHON = (3, 11)  # bpy is built for exactly one Python; it is also the oldest that Rigmate supports
PYTEST = ["pytest", "--numprocesses=2", "--dist=loadfile"]  # each process gets one thread
OTHER_BPY_VERSIONS = ("4.2.23", "5.0.1")  # the oldest and the newest that the add-on supports and bpy is built for
BPY_DEBIAN_PACKAGES = "libgl1 libice6 libsm6 libx11-6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxt6"


class SetupError(Exception):
    """Something is missing on this machine. The message says how to mend it."""


@dataclass(frozen=True)
class Environment:
    """The virtual environment of the checkout at `root`."""

    root: Path

    @property
    def folder(self) -> Path:
        return self.root / ".venv"

    @property
    def python(self) -> Path:
        return self.program("python")

    def program(self, name: str) -> Path:
        return program_in(self.folder, name)

    def run_module(self, *arguments: str, **variables: str) -> int:
        return subprocess.call([str(self.python), "-m", *arguments], cwd=self.root, env={**os.environ, **variables})

    def python_with_bpy(self, version: str) -> Path:
        """That of a small environment beside this one, with only another version of bpy."""
        folder = self.root / "build" / f"bpy-{version}"
        python, stamp = program_in(folder, "python"), folder / "rigmate-installed.txt"
        if not (python.exists() and stamp.exists()):
            announce(f"Installing bpy {version} into {folder}")
            install = [str(python), "-m", "pip", "install", f"bpy=={version}"]
            if self.run_module("venv", str(folder)) or subprocess.call(install):
                raise SetupError(f"bpy {version} could not be installed; the reason is above.")
            stamp.touch()
        return python

    def prepare(self, with_bpy: bool) -> None:
        if not self.is_current(with_bpy):
            self._create(with_bpy)
            self._install(with_bpy)
            self.mark_current(with_bpy)

    def is_current(self, with_bpy: bool) -> bool:
        recorded = self._stamp.read_text() if self._stamp.exists() else None
        return self.python.exists() and recorded in {self._fingerprint(with_bpy), self._fingerprint(with_bpy=True)}

    def mark_current(self, with_bpy: bool) -> None:
        self._stamp.write_text(self._fingerprint(with_bpy))

    @property
    def _stamp(self) -> Path:
        return self.folder / "rigmate-installed.txt"

    def _fingerprint(self, with_bpy: bool) -> str:
        recipe = b"".join((self.root / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
        return f"{hashlib.sha256(recipe).hexdigest()} bpy={with_bpy}"

    def _create(self, with_bpy: bool) -> None:
        # pip arrives last, so an environment whose creation failed half way is made again.
        if not (self.python.exists() and self.program("pip").exists()):
            python = find_python(with_bpy)
            announce(f"Making {self.folder}")
            if subprocess.call([python, "-m", "venv", str(self.folder)]):
                raise SetupError("Could not make .venv. On Debian or Ubuntu, run: sudo apt-get install python3-venv")
        if with_bpy and python_version(str(self.python)) != BPY_PYTHON:
            raise SetupError(f"bpy needs Python 3.11, and {self.folder} has another. Delete it and run this again.")

    def _install(self, with_bpy: bool) -> None:
        announce("Installing Rigmate and its dependencies; the first time takes a few minutes")
        packages = ["--editable", ".[test]", "bpy"] if with_bpy else ["--editable", "."]
        if self.run_module("pip", "install", "--constraint", "constraints.txt", *packages):
            raise SetupError("pip failed; its reason is above. Run this again to carry on where it stopped.")


def program_in(folder: Path, name: str) -> Path:
    return folder / "Scripts" / f"{name}.exe" if os.name == "nt" else folder / "bin" / name


def announce(step: str) -> None:
    print(f"==> {step}\n", end="", flush=True)  # in one write, since checks run side by side


def output_of(*command: str) -> str:
    """What a command prints, or nothing if it is missing or fails."""
    try:
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def python_version(python: str) -> tuple[int, ...]:
    return tuple(map(int, output_of(python, "-c", "import sys; print(*sys.version_info[:2])").split()))


def python_candidates() -> Iterator[str]:
    yield sys.executable
    yield "python3.11"
    yield output_of("py", "-3.11", "-X", "utf8", "-c", "import sys; print(sys.executable)")
    if pyenv_root := output_of("pyenv", "root"):
        yield from map(str, Path(pyenv_root).glob("versions/3.11*/bin/python"))
    if shutil.which("uv"):
        announce("Asking uv for Python 3.11")
        subprocess.call(["uv", "python", "install", "3.11"])
        yield output_of("uv", "python", "find", "--system", "3.11")


def find_python(with_bpy: bool) -> str:
    """Prefer bpy's Python even when bpy is not needed yet, so that one environment serves every command."""
    for python in filter(None, python_candidates()):
        if python_version(python) == BPY_PYTHON:
            return python
    if not with_bpy and sys.version_info >= BPY_PYTHON:
        return sys.executable
    remedies = {"darwin": "brew install python@3.11", "win32": "winget install Python.Python.3.11"}
    remedy = remedies.get(sys.platform, "pipx install uv   (this script then fetches Python through uv)")
    raise SetupError(f"Python 3.11 was not found. Run this, then try again:\n    {remedy}")


def require_working_bpy(environment: Environment, may_install: bool) -> None:
    """bpy links against X11 and OpenGL even though it opens no window."""
    probe = [str(environment.python), "-c", "import bpy, os; os._exit(0)"]
    result = subprocess.run(probe, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return
    problem = f"Blender's Python module does not load:\n{result.stderr.strip()}"
    if "cannot open shared object file" not in result.stderr:
        raise SetupError(problem)
    install = f"apt-get install -y --no-install-recommends {BPY_DEBIAN_PACKAGES}"
    if not (may_install and shutil.which("apt-get")):
        raise SetupError(f"{problem}\nOn Debian or Ubuntu, run:\n    sudo {install}")
    announce("Installing the system libraries that bpy needs")
    subprocess.call(["apt-get", "update"])
    subprocess.call(install.split(), env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    require_working_bpy(environment, may_install=False)


def prepare_for_blender(environment: Environment) -> None:
    environment.prepare(with_bpy=True)
    require_working_bpy(environment, may_install=sys.platform == "linux" and os.geteuid() == 0)


def demo(environment: Environment, arguments: list[str]) -> int:
    """animate a human and a quadruped in Blender, into out/demo"""
    prepare_for_blender(environment)
    return environment.run_module("scripts.demo", *arguments)


def serve(environment: Environment, arguments: list[str]) -> int:
    """start the server; arguments go to `rigmate serve`"""
    environment.prepare(with_bpy=False)
    command = [str(environment.program("rigmate")), "serve", *arguments]
    if os.name == "posix":
        os.execv(command[0], command)  # so that a signal meant for the server reaches it
    return subprocess.call(command)


def test(environment: Environment, arguments: list[str]) -> int:
    """run ruff, mypy and the tests; arguments go to pytest"""
    prepare_for_blender(environment)
    checks = ["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], [*PYTEST, *arguments]

    def failure(check: list[str]) -> str:
        announce(name := " ".join(check))
        return name if environment.run_module(*check, OMP_NUM_THREADS="1") else ""

    with ThreadPoolExecutor(2) as pool:  # mypy uses one core, so pytest starts beside it
        return verdict(list(filter(None, pool.map(failure, checks))))


def compat(environment: Environment, arguments: list[str]) -> int:
    """run the add-on's tests in bpy 4.2 and 5.0; arguments go to pytest"""
    prepare_for_blender(environment)
    failed = []
    for version in OTHER_BPY_VERSIONS:
        python = environment.python_with_bpy(version)
        announce(f"The add-on in bpy {version}")
        variables = {"RIGMATE_TEST_BLENDER": str(python), "OMP_NUM_THREADS": "1"}
        if environment.run_module(*PYTEST, "tests/addon", *arguments, **variables):
            failed.append(f"bpy {version}")
    return verdict(failed)


def verdict(failed: list[str]) -> int:
    announce(f"Failed: {', '.join(failed)}" if failed else "All checks passed")
    return 1 if failed else 0


def build(environment: Environment, arguments: list[str]) -> int:
    """package the add-on as dist/rigmate-<version>.zip"""
    environment.prepare(with_bpy=True)
    return environment.run_module("scripts.build_extension", *arguments)


COMMANDS: dict[str, Callable[[Environment, list[str]], int]] = {
    command.__name__: command for command in (demo, serve, test, compat, build)
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description="\n".join(f"{name:6} {command.__doc__}" for name, command in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the command")
    options = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe's encoding may lack the letters of a path
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return COMMANDS[options.command](Environment(ROOT), options.arguments)
    except SetupError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

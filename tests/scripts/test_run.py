"""scripts/run.py, on a copy of the files it reads."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RUN = ROOT / "scripts" / "run.py"


@pytest.fixture
def environment(tmp_path):
    """An environment that exists, with nothing installed."""
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    environment = runpy.run_path(str(RUN))["Environment"](tmp_path)
    environment.python.parent.mkdir(parents=True)
    environment.python.touch()
    return environment


@pytest.mark.parametrize("name", ["pyproject.toml", "constraints.txt"])
def test_changed_requirements_call_for_a_new_install(environment, name):
    assert not environment.is_current(with_bpy=True)
    environment.mark_current(with_bpy=True)
    assert environment.is_current(with_bpy=True)
    with (environment.root / name).open("a") as file:
        file.write("# changed\n")
    assert not environment.is_current(with_bpy=True)


def test_a_full_install_also_serves_but_a_servers_does_not_test(environment):
    environment.mark_current(with_bpy=False)
    assert (environment.is_current(with_bpy=False), environment.is_current(with_bpy=True)) == (True, False)
    environment.mark_current(with_bpy=True)
    assert environment.is_current(with_bpy=False)


@pytest.mark.skipif(os.name == "nt", reason="stands a shell script in for Python")
def test_every_check_runs_and_one_failure_fails_the_command(environment):
    environment.python.write_text('#!/bin/sh\necho "ran $*"\n[ "$2" != mypy ]\n')
    environment.python.chmod(0o755)
    environment.mark_current(with_bpy=True)
    (environment.root / "scripts").mkdir()
    script = shutil.copy(RUN, environment.root / "scripts")

    # -S hides every installed package, as on a new machine.
    result = subprocess.run([sys.executable, "-S", script, "test", "-k", "poses"], capture_output=True, text=True)

    assert [line for line in result.stdout.splitlines() if line.startswith("ran ")] == [
        "ran -m ruff check .",
        "ran -m ruff format --check .",
        "ran -m mypy",
        "ran -m pytest -k poses",
    ]
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "==> Failed: mypy")

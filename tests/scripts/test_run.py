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


def test_a_path_that_the_consoles_encoding_lacks_is_announced(tmp_path):
    (root := tmp_path / "動画" / "scripts").mkdir(parents=True)
    (root.parent / ".venv").touch()  # so that it ends at its first step
    command = [sys.executable, shutil.copy(RUN, root), "serve"]
    result = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert rb"\u52d5\u753b" in result.stdout and b"Could not make .venv" in result.stderr


def run_with_fake_python(environment, shell_script, *arguments):
    if os.name == "nt":
        pytest.skip("stands a shell script in for Python")
    environment.python.write_text(f"#!/bin/sh\n{shell_script}\n")
    environment.python.chmod(0o755)
    environment.mark_current(with_bpy=True)
    (environment.root / "scripts").mkdir(exist_ok=True)
    script = shutil.copy(RUN, environment.root / "scripts")
    # -S hides every installed package, as on a new machine.
    return subprocess.run([sys.executable, "-S", script, *arguments], capture_output=True, text=True)


def test_every_check_runs_and_one_failure_fails_the_command(environment):
    result = run_with_fake_python(environment, 'echo "ran $*"; [ "$2" != mypy ]', "test", "-k", "poses")

    assert sorted(line for line in result.stdout.splitlines() if line.startswith("ran ")) == [
        "ran -m mypy",
        "ran -m pytest --numprocesses=2 --dist=loadfile -k poses",
        "ran -m ruff check .",
        "ran -m ruff format --check .",
    ]
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "==> Failed: mypy")


def test_other_blenders_are_installed_once_and_each_runs_the_addons_tests(environment):
    fake = """
        case $2 in
            venv) mkdir -p "$3/bin" && cp "$0" "$3/bin/python";;
            pip) echo "ran $4";;
            pytest) echo "ran $5 $6 in ${RIGMATE_TEST_BLENDER##*/build/}"; [ -n "${RIGMATE_TEST_BLENDER##*bpy-4*}" ];;
        esac"""
    first, second = (run_with_fake_python(environment, fake, "compat", "-x") for _ in range(2))

    old, new = (f"ran tests/addon -x in bpy-{version}/bin/python" for version in ("4.2.23", "5.0.1"))
    assert [[line for line in each.stdout.splitlines() if line.startswith("ran ")] for each in (first, second)] == [
        ["ran bpy==4.2.23", old, "ran bpy==5.0.1", new],
        [old, new],
    ]
    assert (second.returncode, second.stdout.splitlines()[-1]) == (1, "==> Failed: bpy 4.2.23")

"""Finding Blender, and running one command in it."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rigmate.core.errors import ArmatureChoiceError, FileError

LAUNCHER = Path(__file__).with_name("launcher.py")
TIMEOUT_SECONDS = 600
# Factory settings keep the user's add-ons, and their trust in embedded scripts, out of this process.
HEADLESS = ("--background", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1", "--python")
USUAL_PLACES = (
    (Path("/Applications"), "Blender*.app/Contents/MacOS/Blender"),
    (Path("~/Applications"), "Blender*.app/Contents/MacOS/Blender"),
    (Path("C:/Program Files/Blender Foundation"), "Blender*/blender.exe"),
    (Path("C:/Program Files (x86)/Steam/steamapps/common"), "Blender/blender.exe"),
    (Path("~/.local/share/Steam/steamapps/common"), "Blender/blender"),
    (Path("/snap/bin"), "blender"),
    (Path("/opt"), "blender*/blender"),
    (Path("~"), "blender*/blender"),
)


def run_in_blender(function: str, **arguments: Any) -> Any:
    """Calls the function of that name in `in_blender.commands`. Arguments and result cross as JSON files."""
    command = blender_command()
    with TemporaryDirectory(prefix="rigmate-") as folder:
        request, reply = Path(folder, "request.json"), Path(folder, "reply.json")
        request.write_text(json.dumps({"command": function, "arguments": arguments}), encoding="utf-8")
        try:
            run = subprocess.run(
                [*command, "--", str(request), str(reply)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "BLENDER_USER_RESOURCES": folder, "TMPDIR": folder, "TEMP": folder},
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise FileError(f"Blender did not finish within {TIMEOUT_SECONDS:g} s") from error
        except OSError as error:
            raise FileError(f"{command[0]} cannot be started: {error.strerror}") from error
        if not reply.exists():
            last_line = run.stdout.decode(errors="replace").strip().rpartition("\n")[2] or "no message"
            raise FileError(f"Blender ({command[0]}) stopped with status {run.returncode}: {last_line}")
        outcome = json.loads(reply.read_text(encoding="utf-8"))
    if outcome.get("armatures"):
        raise ArmatureChoiceError(outcome["error"], list(map(repr, outcome["armatures"])))
    if "error" in outcome:
        raise FileError(outcome["error"])
    return outcome["result"]


def blender_command() -> list[str]:
    """The command that runs the launcher."""
    if chosen := os.environ.get("RIGMATE_BLENDER"):
        if not (executable := shutil.which(str(Path(chosen).expanduser()))):
            raise FileError(f"RIGMATE_BLENDER is {chosen!r}, which is not a program; set it to Blender's executable")
    elif find_spec("bpy"):
        return [sys.executable, str(LAUNCHER)]
    elif not (executable := shutil.which("blender") or _find_newest_installed()):
        raise FileError(
            "this kind of file needs Blender 4.2 or later, and none was found. Install it from "
            "https://www.blender.org/download/, or set RIGMATE_BLENDER to its executable"
        )
    return [str(executable), *HEADLESS, str(LAUNCHER)]


def _find_newest_installed() -> str | None:
    found = (str(path) for folder, pattern in USUAL_PLACES for path in folder.expanduser().glob(pattern))
    return max(filter(shutil.which, found), key=lambda path: list(map(int, re.findall(r"\d+", path))), default=None)

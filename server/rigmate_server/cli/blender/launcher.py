"""The script that Blender runs: `launcher.py -- REQUEST.json REPLY.json`."""

import json
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

OLDEST_BLENDER = (4, 2)


def mount_addon() -> None:
    """Makes the add-on's modules importable as `addon`, without its `__init__`, which imports the UI and httpx."""
    packages = Path(__file__).absolute().parents[3]
    in_wheel, in_checkout = packages / "rigmate_addon", packages.parent / "addon"
    spec = ModuleSpec("addon", loader=None, is_package=True)
    spec.submodule_search_locations = [str(in_wheel if in_wheel.is_dir() else in_checkout)]
    sys.modules[spec.name] = module_from_spec(spec)


def run_command(command: str, arguments: dict[str, Any]) -> dict[str, Any]:
    import bpy

    if bpy.app.version < OLDEST_BLENDER:
        return {"error": f"Blender {bpy.app.version_string} is too old; set RIGMATE_BLENDER to 4.2 or later"}
    sys.path.insert(0, str(Path(__file__).parent))  # Blender's own Python does not have Rigmate installed
    mount_addon()
    commands = import_module("in_blender.commands")
    try:
        return {"result": getattr(commands, command)(**arguments)}
    except commands.BlenderFileError as error:
        return {"error": str(error), "armatures": error.armatures}
    except Exception as error:  # an operator's error holds a whole traceback, with the cause near its end
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
        return {"error": f"Blender reports: {lines[-1].removeprefix('Error: ') if lines else repr(error)}"}


if __name__ == "__main__":
    request, reply = map(Path, sys.argv[-2:])
    reply.write_text(json.dumps(run_command(**json.loads(request.read_text(encoding="utf-8")))), encoding="utf-8")
    os._exit(0)  # bpy can hang or crash while shutting down

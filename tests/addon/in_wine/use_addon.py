"""`python use_addon.py FOLDER` takes Blender's place: it sets up the add-on in FOLDER/addon, uses it and removes it."""

import json
import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType

folder = Path(sys.argv[1])
sys.path.insert(0, str(folder / "packages"))
sys.modules["addon"] = package = ModuleType("addon")  # without its __init__, which needs bpy
package.__path__ = [str(folder / "addon")]
errors, client = import_module("addon.errors"), import_module("addon.client.http")
environments, managers, payloads = (
    import_module(f"addon.local_server.{name}") for name in ("environment", "manager", "payload")
)


def make_manager():
    return managers.Manager(environments.Environment(environments.default_folder()), payloads.Payload())


def cancel_set_up_in_the_encoders_download(manager):
    task = manager.set_up(manager.plan(use_gpu=True, is_online=True))
    while not (task.outcome.done() or ("text encoder" in task.progress.stage and ": 0%" not in task.progress.stage)):
        time.sleep(0.01)
    task.cancelled.set()
    assert isinstance(error := task.outcome.exception(), errors.SetupCancelled), error


def set_up_while_redrawing(manager):
    """Each redraw reads the record that Set Up replaces."""
    task = manager.set_up(manager.plan(use_gpu=True, is_online=True))
    while not task.outcome.done():
        assert manager.condition
        time.sleep(0.01)
    return task.outcome.result()


def main():
    manager = make_manager()
    cancel_set_up_in_the_encoders_download(manager)
    seen = {"message": set_up_while_redrawing(manager), "platform": sys.platform, "python": sys.version}
    seen |= {name: manager.environment.version_of(name) for name in ("numpy", "torch")}

    nobody = client.Address.parse(sys.argv[2])
    address = manager.address(nobody, is_online=False, use_gpu=True).provider.ensure_running(restart=True)
    with client.Client(address) as connection:
        seen["device"] = connection.health().device
    command = [manager.environment.python, Path(__file__).with_name("animate_glb.py"), address.url, folder]
    subprocess.run(command, env={**os.environ, "RIGMATE_TOKEN": address.token}, check=True)
    seen["refusal"] = str(make_manager().remove().outcome.exception())

    manager.remove().outcome.result()
    seen["left"] = [each.name for each in manager.environment.folder.iterdir()]
    (folder / "seen.json").write_text(json.dumps(seen), encoding="utf-8")


main()

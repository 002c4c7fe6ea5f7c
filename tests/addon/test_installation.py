"""An animator's whole way, with the real downloads: `python3 scripts/run.py test -m slow`."""

import shutil
import zipfile
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.slow

# By name, since an update replaces the add-on's modules.
SERVER = """
    import sys
    launch = sys.modules['bl_ext.user_default.rigmate.ui.connection'].manager().server._launch
    launch._process._process.pid, launch.token
"""
GENERATE = """
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = add_rig()
    bpy.ops.rigmate.generate(prompt='walks forward', seconds=1, seed=0)
    np.ptp(keyed_values(rig, 'thigh.L', 'rotation_quaternion'), axis=0).max()
"""


def next_release(archive: Path, folder: Path) -> Path:
    """The same add-on with another payload."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(folder / archive.name, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + (b"\n# changed" if name == "payload/constraints.txt" else b""))
    return folder / archive.name


def has_ended(process: psutil.Process) -> bool:
    """In a container, nobody may be there to reap an orphan."""
    try:
        return not psutil.wait_procs([process], timeout=15)[1] or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë's 動画"
    (folder / "profile").mkdir(parents=True)
    monkeypatch.setenv("HF_HOME", str(folder / "hub"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    yield folder
    shutil.rmtree(folder / "hub", ignore_errors=True)


def test_from_the_zip_through_set_up_to_keyframes(start_blender, extension_zip, home, dead_address):
    with start_blender(home / "profile") as blender:
        blender("use_this_computer(address)", address=dead_address)
        assert "one-time download" in blender("panel_text()")
        stages, shares = blender(
            """
            allow_online_access(True)
            bpy.ops.rigmate.set_up(use_gpu=False, wait=False)
            seen = []
            while not manager().task.outcome.done():
                seen.append(manager().task.progress)
                time.sleep(0.05)
            manager().task.outcome.result()
            list(zip(*seen))
            """
        )
        assert any(stage.startswith("Downloading the text encoder") for stage in stages)
        assert "Generating a test clip" in stages
        assert shares == sorted(shares) and 0.8 < shares[-1] <= 1

        blender("allow_online_access(False)")
        assert blender(GENERATE) > 0.05
        pid, token = blender(SERVER)
        server = psutil.Process(pid)
        assert "Zoë's 動画" in server.cmdline()[0]
        assert "ready" in blender("panel_text()")
        assert "Traceback" not in blender.output
    assert has_ended(server), "It outlived a Blender that was killed."
    assert not any(token.encode() in log.read_bytes() for log in home.rglob("*.log"))

    with start_blender(home / "profile") as blender:
        blender("use_this_computer(address); health()", address=dead_address)
        server = psutil.Process(blender(SERVER)[0])
        blender(
            """
            from importlib import import_module
            from scripts.blender_process import install_extension
            install_extension(archive)
            updated = import_module('bl_ext.user_default.rigmate.ui.connection')
            updated.STARTED_BY_HAND = updated.Address.parse(address)
            add_rig()
            """,
            archive=str(next_release(extension_zip, home)),
        )
        assert has_ended(server), "It outlived the add-on that started it."
        assert "press Update" in blender("refusal_of(bpy.ops.rigmate.generate, prompt='walks')")
        assert not blender("bpy.ops.rigmate.set_up(); bpy.app.online_access")
        assert blender(GENERATE) > 0.05

        server = psutil.Process(blender(SERVER)[0])
        blender("bpy.ops.rigmate.remove_setup()")
        assert has_ended(server)
        assert not any(home.rglob("torch"))
        assert "Traceback" not in blender.output

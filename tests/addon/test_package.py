"""The zip that animators install."""

import io
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))


def test_the_zip_is_named_for_the_projects_version(extension_zip):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert extension_zip.name == f"rigmate-{version}.zip"


def test_the_zip_carries_its_licence(extension_zip):
    assert "GNU GENERAL PUBLIC LICENSE" in zipfile.Path(extension_zip, "LICENSE").read_text()


def test_the_zip_carries_every_model_with_its_credits(extension_zip):
    models = ROOT / "model" / "rigmate" / "models"
    files = {path.relative_to(ROOT / "model").as_posix() for path in models.glob("**/*weights/*")}
    with zipfile.ZipFile(extension_zip) as archive:
        (name,) = (each for each in archive.namelist() if each.startswith("payload/rigmate-"))
        packed = set(zipfile.ZipFile(io.BytesIO(archive.read(name))).namelist())
    assert "rigmate/models/weights/library.safetensors" in files
    assert files <= packed


def test_the_bundled_wheels_are_the_tested_versions():
    bundled = {"==".join(Path(wheel).name.split("-")[:2]) for wheel in MANIFEST["wheels"]}
    assert bundled <= set((ROOT / "constraints.txt").read_text().splitlines())


def test_the_server_is_not_held_to_the_numpy_that_bpy_needs(extension_zip):
    """NumPy 1 has no wheel for Windows on ARM."""
    pins = zipfile.Path(extension_zip, "payload/constraints.txt").read_text().splitlines()
    (numpy,) = (Requirement(pin.partition("#")[0].strip()) for pin in pins if pin.startswith("numpy"))
    assert "2.3.0" in numpy.specifier and numpy.marker is None


def test_the_wheels_that_blender_unpacked_are_enough_to_reach_the_server(blender, server_url):
    (unpacked,) = Path(blender("os.environ['BLENDER_USER_RESOURCES']")).rglob("site-packages")
    script = f"import httpx; print(httpx.get('{server_url}/v1/health', trust_env=False).status_code)"
    # -S hides the httpx that is installed for the tests.
    assert subprocess.check_output([sys.executable, "-S", "-c", script], cwd=unpacked, text=True) == "200\n"


def test_blenders_own_validator_accepts_the_zip(blender, extension_zip):
    status = blender(
        """
        import bl_pkg, subprocess, sys
        validator = os.path.join(os.path.dirname(bl_pkg.__file__), 'cli', 'blender_ext.py')
        subprocess.call([sys.executable, validator, 'validate', archive], stdin=subprocess.DEVNULL)
        """,
        archive=str(extension_zip),
    )
    assert status == 0

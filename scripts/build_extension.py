"""Package addon/, its manifest, its wheels and what Set Up installs as a Blender extension."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path

from .run import ROOT

ADDON = ROOT / "addon"
MANIFEST = ROOT / "blender_manifest.toml"
CONSTRAINTS = ROOT / "constraints.txt"
WHEEL_CACHE = ROOT / "build" / "wheels"
PIP_WHEEL = "pip-26.3.1-py3-none-any.whl"


def build_extension(folder: Path) -> Path:
    manifest = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))
    wheels = [WHEEL_CACHE / Path(wheel).name for wheel in manifest["wheels"]]
    _download([*wheels, WHEEL_CACHE / PIP_WHEEL])

    files = {MANIFEST.name: MANIFEST, "LICENSE": ADDON / "LICENSE"}
    files |= {module.relative_to(ADDON).as_posix(): module for module in ADDON.rglob("*.py")}
    files |= {f"wheels/{wheel.name}": wheel for wheel in wheels}
    contents = {name: source.read_bytes() for name, source in files.items()}
    contents |= {f"payload/{name}": content for name, content in _payload().items()}

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{manifest['id']}-{manifest['version']}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in sorted(contents.items()):
            # A bare ZipInfo has a fixed date, so the same sources give the same bytes.
            method = zipfile.ZIP_STORED if name.endswith(".whl") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return path


def _payload() -> dict[str, bytes]:
    """What Set Up installs. The manifest does not list these wheels, so Blender leaves them packed."""
    pins = CONSTRAINTS.read_bytes().splitlines()
    (torch,) = (pin for pin in pins if pin.startswith(b"torch=="))
    wheels = {wheel.name: wheel.read_bytes() for wheel in (_own_wheel(), WHEEL_CACHE / PIP_WHEEL)}
    return wheels | {"torch.txt": torch, "constraints.txt": b"\n".join(pin for pin in pins if pin != torch)}


def _own_wheel() -> Path:
    """Built again only when a source has changed, since building needs the network."""
    folder = WHEEL_CACHE / f"rigmate-{_digest_of_sources()}"
    if not any(folder.glob("*.whl")):
        _pip_into(folder, "build Rigmate's wheel", "wheel", str(ROOT), "--wheel-dir")
        for stale in WHEEL_CACHE.glob("rigmate-*/*.whl"):
            if stale.parent != folder:
                with suppress(OSError):  # another build was quicker, or on Windows is reading it
                    stale.unlink()
    return next(folder.glob("*.whl"))


def _digest_of_sources() -> str:
    project = ROOT / "pyproject.toml"
    wheel = tomllib.loads(project.read_text(encoding="utf-8"))["tool"]["hatch"]["build"]["targets"]["wheel"]
    found = (path for folder in wheel["only-include"] for path in (ROOT / folder).rglob("*"))
    sources = sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)
    digest = hashlib.sha256()
    for source in (project, ROOT / "README.md", ROOT / "LICENSE", *sources):
        digest.update(source.relative_to(ROOT).as_posix().encode() + b"\0" + source.read_bytes())
    return digest.hexdigest()[:16]


def _download(wheels: list[Path]) -> None:
    """The file names are the pins."""
    if pins := ["==".join(wheel.name.split("-")[:2]) for wheel in wheels if not wheel.exists()]:
        purpose = "download the wheels that the add-on bundles"
        _pip_into(WHEEL_CACHE, purpose, "download", "--only-binary=:all:", *pins, "--dest")


def _pip_into(folder: Path, purpose: str, *arguments: str) -> None:
    """The last argument is the option that names the folder. Files arrive whole, as two builds may run at once."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WHEEL_CACHE) as scratch:
        if subprocess.call([sys.executable, "-m", "pip", *arguments, scratch, "--quiet", "--no-deps"]):
            sys.exit(f"Could not {purpose}; pip's reason is above.")
        for wheel in Path(scratch).iterdir():
            if not (folder / wheel.name).exists():  # Windows would not replace one that the other build is reading
                wheel.replace(folder / wheel.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="run.py build", description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="folder for the zip (default: dist)")
    print(build_extension(parser.parse_args().output))

"""Package addon/, its manifest and its wheels as a Blender extension."""

import argparse
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from .run import ROOT

ADDON = ROOT / "addon"
MANIFEST = ROOT / "blender_manifest.toml"
WHEEL_CACHE = ROOT / "build" / "wheels"


def build_extension(folder: Path) -> Path:
    manifest = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))
    wheels = [WHEEL_CACHE / Path(wheel).name for wheel in manifest["wheels"]]
    _download([wheel for wheel in wheels if not wheel.exists()])

    contents = {MANIFEST.name: MANIFEST, "LICENSE": ADDON / "LICENSE"}
    contents |= {module.relative_to(ADDON).as_posix(): module for module in ADDON.rglob("*.py")}
    contents |= {f"wheels/{wheel.name}": wheel for wheel in wheels}

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{manifest['id']}-{manifest['version']}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in sorted(contents.items()):
            # A bare ZipInfo has a fixed date, so the same sources give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), source.read_bytes(), zipfile.ZIP_DEFLATED)
    return path


def _download(wheels: list[Path]) -> None:
    """The file names in the manifest are the pins."""
    if pins := ["==".join(wheel.name.split("-")[:2]) for wheel in wheels]:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(WHEEL_CACHE)]
        if subprocess.call([sys.executable, "-m", "pip", "download", *options, *pins]):
            sys.exit("Could not download the wheels that the add-on bundles; pip's reason is above.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="run.py build", description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="folder for the zip (default: dist)")
    print(build_extension(parser.parse_args().output))

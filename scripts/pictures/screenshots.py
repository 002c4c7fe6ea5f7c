"""Use the panel in a real Blender window, on a virtual screen, and take the manual's screenshots.

It needs Linux, Xvfb and a Blender executable. It fails on a traceback, or if a step does not end as it should.
"""

import argparse
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from ..build_extension import build_extension
from ..demo.launch import running_server
from ..run import ROOT, announce

WIDTH, HEIGHT = 880, 1000
BLENDER_SECONDS = 1200


@contextmanager
def virtual_screen(folder: Path) -> Iterator[str]:
    """Yields its name. Its pixels are in a file in the folder: Blender's own screenshots come out black."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as screen:
        try:
            yield f":{next(iter(screen.stdout or ())).strip()}"
        finally:
            screen.terminate()


def read_screen(path: Path) -> Image.Image:
    """An X window dump: a header that starts with its own length, a colour table, and then the rows."""
    dump = path.read_bytes()
    header = struct.unpack(">25I", dump[:100])
    return Image.frombytes("RGB", header[4:6], dump[header[0] + 12 * header[19] :], "raw", "BGRX", header[12])


def take_tour(blender: str, module: str, scratch: Path, environment: dict[str, str]) -> None:
    start = (
        f"import sys; sys.path.append({str(ROOT)!r}); from scripts.pictures.{module} import start, tour; start(tour)"
    )
    geometry = ["--window-geometry", "0", "0", str(WIDTH), str(HEIGHT)]
    finished = subprocess.run(
        [blender, "--factory-startup", *geometry, "--python-expr", start, "--", str(build_extension(scratch))],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(scratch), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=BLENDER_SECONDS,
    )
    if finished.returncode or "Traceback" in finished.stdout:
        sys.exit(f"{finished.stdout}\nThe tour of the panel failed.")


def save_small(picture: Image.Image, path: Path) -> None:
    picture.quantize(method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(path, optimize=True)
    print(path)


@contextmanager
def toured(name: str, description: str | None, module: str) -> Iterator[tuple[Path, Path]]:
    """Reads the command line, takes the module's tour and saves its screenshots. Yields its folder and the output."""
    parser = argparse.ArgumentParser(prog=f"python -m scripts.pictures.{name}", description=description)
    parser.add_argument("--blender", default="blender", help="the executable (default: %(default)s)")
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "pictures", help="default: docs/pictures")
    options = parser.parse_args()
    if missing := [name for name in ("Xvfb", options.blender) if not shutil.which(name)]:
        sys.exit(f"Error: {missing[0]} was not found.")
    with tempfile.TemporaryDirectory(prefix="rigmate-") as folder:
        scratch = Path(folder)
        with running_server() as address, virtual_screen(scratch) as display:
            announce("Touring the panel")
            take_tour(options.blender, module, scratch, {"RIGMATE_SERVER": address, "DISPLAY": display})
        options.output.mkdir(parents=True, exist_ok=True)
        for dump in sorted(scratch.glob("*.xwd")):
            save_small(read_screen(dump), options.output / f"{dump.stem}.png")
        yield scratch, options.output


def main() -> None:
    with toured("screenshots", __doc__, "screenshot_steps"):
        pass


if __name__ == "__main__":
    main()

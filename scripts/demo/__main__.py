"""Animate a human and a quadruped through the add-on, and leave a .blend and a preview."""

import argparse
import sys
from pathlib import Path

from ..run import ROOT, announce
from .launch import run_in_blender


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.py demo", description=__doc__)
    parser.add_argument("--prompt", default="walks forward", help="what both do (default: %(default)s)")
    parser.add_argument("--output", type=Path, default=ROOT / "out" / "demo", help="folder (default: out/demo)")
    options = parser.parse_args()
    output = options.output.resolve()
    output.mkdir(parents=True, exist_ok=True)

    if run_in_blender("scripts.demo.in_blender", options.prompt, str(output)):
        sys.exit("The demo failed in Blender; the reason is above.")
    announce(f"Done. Look at demo.gif, demo.png and demo.blend in {output}")


if __name__ == "__main__":
    main()

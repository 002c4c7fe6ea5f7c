"""`python -m rigmate_server.setup_check` is Set Up's last step: it fetches the text encoder and generates a test clip.

It prints lines of JSON: `stage` and `share` for each percent of progress, and last `device` and `gpu_fault`.
The CPU goes first, so that if a GPU's driver ends the process, Set Up knows that the rest works.
"""

import argparse
import json
import sys
import traceback
from pathlib import Path

import rigmate
from rigmate.core.progress import Progress
from rigmate.models.builtin.checkpoint import TEXT_ENCODER
from rigmate.models.text_encoder import fetch_encoder
from rigmate.network.device import choose_device, explain_missing_gpu, summarise_error

from . import console
from .generate import check_finite

TESTING_CPU, TESTING_GPU = "Generating a test clip", "Testing the graphics card"


class JsonLines:
    def __init__(self) -> None:
        self._last = ""

    def __call__(self, stage: str, share: float) -> None:
        if (line := json.dumps({"stage": stage, "share": round(share, 2)})) != self._last:
            print(line, flush=True)
            self._last = line


def build_skeleton() -> rigmate.Skeleton:
    """A person."""
    names, parents = ["hips", "chest", "neck", "head"], [-1, 0, 1, 2]
    positions = [(0.0, 1.0, 0.0), (0.0, 1.25, 0.0), (0.0, 1.5, 0.0), (0.0, 1.6, 0.0)]
    limbs = {
        "arm": (1, [(0.2, 1.45, 0.0), (0.45, 1.45, 0.0), (0.7, 1.45, 0.0)]),
        "leg": (0, [(0.1, 0.95, 0.0), (0.1, 0.5, 0.02), (0.1, 0.08, 0.0), (0.1, 0.0, 0.14)]),
    }
    for limb, (parent, points) in limbs.items():
        for side, sign in (("L", 1), ("R", -1)):
            parents += [parent, *range(len(names), len(names) + len(points) - 1)]
            names += [f"{limb}{number}.{side}" for number in range(len(points))]
            positions += [(sign * x, y, z) for x, y, z in points]
    return rigmate.Skeleton(names, parents, positions)


def generate_test_clip(model: "rigmate.Model") -> None:
    check_finite(rigmate.generate(model, build_skeleton(), "walks forward", seconds=1, seed=0))


def try_gpu() -> tuple[str, str | None]:
    """The kind of device that works, and why, if that is the CPU though PyTorch is made for a GPU."""
    try:
        if choose_device().type == "cpu":
            return "cpu", explain_missing_gpu()
        generate_test_clip(model := rigmate.load_model())
    except Exception as error:  # the same clip has just been made on the CPU
        traceback.print_exc()
        return "cpu", summarise_error(error)
    return model.device.type, " ".join(model.warnings) or None


def prepare(use_gpu: bool, partial_folder: Path | None, progress: Progress) -> tuple[str, str | None]:
    fetch_encoder(TEXT_ENCODER, progress, partial_folder=partial_folder)
    progress(TESTING_CPU, 0.0)
    generate_test_clip(rigmate.load_model(device="cpu"))
    if not use_gpu:
        return "cpu", None
    progress(TESTING_GPU, 0.0)
    return try_gpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["auto", "cpu"], default="auto")
    parser.add_argument("--partial-folder", type=Path, help="where an unfinished download is kept")
    options = parser.parse_args()
    try:
        device, gpu_fault = prepare(options.device == "auto", options.partial_folder, JsonLines())
    except rigmate.RigmateError as error:
        console.fail(str(error))
        sys.exit(1)
    print(json.dumps({"device": device, "gpu_fault": gpu_fault}), flush=True)


if __name__ == "__main__":
    main()

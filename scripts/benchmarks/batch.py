"""The cost for each rig of a batch of 50, as a multiple of that of a batch of 5.

Both scenes are made of the same five skinned bodies, each with its own prompt. The small one runs before and after the
large one. Processor time is Blender's and the server's, and is the steadier figure on a busy machine.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from ..demo.launch import run_in_blender
from ..pictures.readme_characters import CAST

FEW, MANY = 5, 50
SECONDS = 2.0


class Cost(NamedTuple):
    """Seconds for each rig."""

    clock: float
    blender: float
    server: float

    @property
    def processor(self) -> float:
        return self.blender + self.server


def fill_scene(count: int) -> None:
    import bpy

    from ..demo.characters import add_armature, add_skin

    bpy.ops.wm.read_homefile(use_empty=True)
    for number in range(count):
        actor = CAST[number % FEW]
        rig = add_armature(actor.body)
        add_skin(actor.body, rig)
        rig.location, rig.rigmate_prompt = (2 * (number % FEW), 2 * (number // FEW), 0), actor.prompt


def cost_of(count: int, server: psutil.Process) -> Cost:
    import bpy

    def now() -> tuple[float, float, float]:
        return time.perf_counter(), time.process_time(), sum(server.cpu_times()[:2])

    fill_scene(count)
    start = now()
    bpy.ops.rigmate.batch(rigs="SCENE", seconds=SECONDS, seed=0)
    cost = Cost(*((end - begin) / count for begin, end in zip(start, now(), strict=True)))
    results = json.loads(bpy.context.window_manager.rigmate_batch_report)["rigs"]
    if [each["status"] for each in results] != ["keyed"] * count:
        raise RuntimeError(f"Not every rig was animated: {results}")
    return cost


def measure(archive: Path) -> None:
    from ..blender_process import install_extension

    install_extension(archive)
    (server,) = (each for each in psutil.Process().parent().children() if "rigmate_server" in each.cmdline())
    cost_of(FEW, server)  # loads the text encoder, and reads each prompt once
    before, many, after = (cost_of(count, server) for count in (FEW, MANY, FEW))
    print("\nSeconds for each rig   clock   Blender's processor   the server's")
    for count, cost in ((FEW, before), (MANY, many), (FEW, after)):
        print(f"{count:15} rigs {cost.clock:7.3f} {cost.blender:21.3f} {cost.server:14.3f}")
    few = Cost(*((one + other) / 2 for one, other in zip(before, after, strict=True)))
    print(f"ratio: {many.clock / few.clock:.2f} by the clock, {many.processor / few.processor:.2f} in processor time")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.batch", description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path, help=argparse.SUPPRESS)  # given to the Blender process
    if (archive := parser.parse_args().archive) is None:
        sys.exit(run_in_blender("scripts.benchmarks.batch"))
    from ..blender_process import run_and_exit

    run_and_exit(lambda: measure(archive))


if __name__ == "__main__":
    main()

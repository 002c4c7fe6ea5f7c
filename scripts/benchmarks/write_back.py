"""The cost of writing a clip onto a generated Rigify rig, as a multiple of the cost of playing it.

Writing is all that Generate, or In-between on the ends of its take, does inside Blender: reading and analysing the
rig, solving, keying, and playing every frame back as a check. Nothing is cached between clips. Waiting for the server
is left out. The rig has no mesh, which would make only playing dearer.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..demo.launch import run_in_blender

METARIGS = ("human", "basic_human", "basic_quadruped", "wolf", "cat", "horse", "bird", "shark")
PROMPTS = ("walks forward", "runs", "jumps", "dances", "waves")
FRAMES, FPS = 60, 30


def timings(metarig: str, task: str) -> Iterator[tuple[str, float, float]]:
    """Each prompt, with the seconds of processor time to write its clip and to play it."""
    import bpy

    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    scene = bpy.context.scene
    scene.render.fps = FPS
    for prompt in PROMPTS:
        scene.frame_set(1)
        write = partial(bpy.ops.rigmate.generate, prompt=prompt, seconds=(FRAMES - 1) / FPS, seed=0)
        if task == "inbetween":
            write()
            select_ends(bpy.context.active_object.animation_data.action)
            write = partial(bpy.ops.rigmate.inbetween, prompt=prompt, seed=1)
        # Not the clock, which would count the server and anything else on the machine. Blender evaluates on several
        # threads, so not this thread's time either. Following the job over HTTP is therefore inside the figure.
        start = time.process_time()
        write(reduce_keys=task == "reduce")
        writing = time.process_time() - start
        scene.frame_set(FRAMES)  # the first frame after a new action also rebuilds the dependency graph
        start = time.process_time()
        for frame in range(1, FRAMES + 1):
            scene.frame_set(frame)
        yield prompt, writing, time.process_time() - start


def select_ends(action: Any) -> None:
    for curve in action.layers[0].strips[0].channelbags[0].fcurves:
        curve.keyframe_points[0].select_control_point = curve.keyframe_points[-1].select_control_point = True


def measure(archive: Path, metarig: str, task: str) -> None:
    from ..blender_process import install_extension

    install_extension(archive)
    rows = list(timings(metarig, task))
    print(f"\nRigify {metarig}, {task}, {FRAMES} frames")
    for prompt, writing, playing in rows:
        print(f"{prompt:14} writing {writing:5.2f} s   playing {playing:5.2f} s   ratio {writing / playing:4.1f}")
    print(f"median ratio {statistics.median(writing / playing for _, writing, playing in rows):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.write_back", description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path, help=argparse.SUPPRESS)  # given to the Blender process
    parser.add_argument("--metarig", choices=METARIGS, default="human")
    parser.add_argument("--task", choices=("generate", "inbetween", "reduce"), default="generate")
    options = parser.parse_args()
    if options.archive is None:
        sys.exit(run_in_blender("scripts.benchmarks.write_back", "--metarig", options.metarig, "--task", options.task))
    from ..blender_process import run_and_exit

    run_and_exit(lambda: measure(options.archive, options.metarig, options.task))


if __name__ == "__main__":
    main()

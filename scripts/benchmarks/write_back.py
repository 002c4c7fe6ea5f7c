"""The cost of writing a clip onto a generated Rigify rig, as a multiple of the cost of playing it.

Writing is all that Generate does inside Blender: reading and analysing the rig, solving, keying, and
playing every frame back as a check. Nothing is cached between clips. Waiting for the server is left out. The rig has
no mesh, which would make only playing dearer.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..demo.launch import run_in_blender

METARIGS = ("human", "basic_human", "basic_quadruped", "wolf", "cat", "horse", "bird", "shark")
PROMPTS = ("walks forward", "runs", "jumps", "dances", "waves")
FRAMES, FPS = 60, 30


def timings(metarig: str) -> Iterator[tuple[str, float, float]]:
    """Each prompt, with the seconds of processor time to write its clip and to play it."""
    import bpy

    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    scene = bpy.context.scene
    scene.render.fps = FPS
    for prompt in PROMPTS:
        scene.frame_set(1)
        # Not the clock, which would count the server and anything else on the machine. Blender evaluates on several
        # threads, so not this thread's time either. Following the job over HTTP is therefore inside the figure.
        start = time.process_time()
        bpy.ops.rigmate.generate(prompt=prompt, seconds=(FRAMES - 1) / FPS, seed=0)
        writing = time.process_time() - start
        scene.frame_set(FRAMES)  # the first frame after a new action also rebuilds the dependency graph
        start = time.process_time()
        for frame in range(1, FRAMES + 1):
            scene.frame_set(frame)
        yield prompt, writing, time.process_time() - start


def measure(archive: Path, metarig: str) -> None:
    from ..blender_process import install_extension

    install_extension(archive)
    rows = list(timings(metarig))
    print(f"\nRigify {metarig}, {FRAMES} frames")
    for prompt, writing, playing in rows:
        print(f"{prompt:14} writing {writing:5.2f} s   playing {playing:5.2f} s   ratio {writing / playing:4.1f}")
    print(f"median ratio {statistics.median(writing / playing for _, writing, playing in rows):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.write_back", description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path, help=argparse.SUPPRESS)  # given to the Blender process
    parser.add_argument("--metarig", choices=METARIGS, default="human")
    options = parser.parse_args()
    if options.archive is None:
        sys.exit(run_in_blender("scripts.benchmarks.write_back", "--metarig", options.metarig))
    from ..blender_process import run_and_exit

    run_and_exit(lambda: measure(options.archive, options.metarig))


if __name__ == "__main__":
    main()

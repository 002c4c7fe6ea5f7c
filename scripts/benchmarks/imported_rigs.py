"""Whether the add-on reads each GLB of a corpus, imported with Blender's default settings, as the command line does.

Two readings are the same if they have one plan, the same bones in the same limbs, one hips, and nearly one facing
and one floor. The add-on asks a real server. It exits with 1 if any file differs.

Blender's importer leaves a root joint in the pose that the file stores, and not in its bind pose. Such a rig rests
otherwise in Blender than in its file, and the add-on notes its bind pose during the import. These are also counted
apart. Empty the cache after a change to `addon/importing`.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

import rigmate
from rigmate.formats import read_rig

from ..demo.launch import run_in_blender

ADDON = "bl_ext.user_default.rigmate"
SAME_FACING = np.cos(np.radians(5))
SAME_FLOOR = 0.03  # hip heights
SAME_PLACE = 2e-3  # of the rig's size
IN_BLENDER = "--in-blender"


def import_file(path: Path, cache: Path | None) -> None:
    import bpy

    saved = cache and cache / f"{path.parent.name}-{path.stem}.blend"
    if saved and saved.exists():
        bpy.ops.wm.open_mainfile(filepath=str(saved))
        return
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40)
    if saved:
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True)


def read_in_panel(names: Sequence[str]) -> tuple[dict[str, list[float]], Any]:
    """The joints' places by their names, and the reading, of the armature that has most of those bones."""
    import bpy

    rigs = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    rig = max(rigs, key=lambda each: sum(name in each.data.bones for name in names))
    bpy.context.view_layer.update()
    address = sys.modules[f"{ADDON}.ui.connection"].server_address(bpy.context)
    inspection = sys.modules[f"{ADDON}.generate.inspection"].Inspection(rig, address)
    understanding = inspection.understanding.result()
    return {joint.name: joint.position for joint in inspection.snapshot.skeleton.joints}, understanding


def list_differences(names: Sequence[str], read: rigmate.Understanding, bones: list[str], other: Any) -> Iterator[str]:
    def limbs(understanding: Any, names: Sequence[str]) -> set[str]:
        return {
            f"{limb.side or ''} {limb.kind} ({', '.join(names[joint] for joint in limb.joints)})".strip()
            for limb in understanding.limbs
        }

    if read.plan != other.plan:
        yield f"plan: {read.plan} / {other.plan}"
    if (ours := limbs(read, names)) != (theirs := limbs(other, bones)):
        yield f"limbs: {'; '.join(sorted(ours - theirs))} / {'; '.join(sorted(theirs - ours))}"
    if names[read.hips] != bones[other.hips]:
        yield f"hips: {names[read.hips]} / {bones[other.hips]}"
    if min(np.dot(read.forward, other.forward), np.dot(read.up, other.up)) < SAME_FACING:
        yield "facing: " + " / ".join(
            f"{np.round(each.forward, 2)}, up {np.round(each.up, 2)}" for each in (read, other)
        )
    if abs(read.floor - other.floor) > SAME_FLOOR * read.scale:
        yield f"floor: {(other.floor - read.floor) / read.scale:+.2f} hip heights in the add-on"


def compare(options: argparse.Namespace) -> None:
    paths = sorted(path for path in options.corpus.rglob("*.glb") if options.only in path.as_posix())
    counts: Counter[str] = Counter()
    for path in paths:
        label, skeleton = path.relative_to(options.corpus), read_rig(path).skeleton
        try:
            with redirect_stdout(None):
                import_file(path, options.cache)
        except RuntimeError as error:
            print(f"{label}: Blender does not import it. {str(error).strip().splitlines()[-1]}")
            continue
        places, in_panel = read_in_panel(skeleton.names)
        differences = list(list_differences(skeleton.names, rigmate.inspect(skeleton), list(places), in_panel))
        shifts = [places.get(name, own) - own for name, own in zip(skeleton.names, skeleton.positions, strict=True)]
        is_moved = bool(np.abs(shifts).max() > SAME_PLACE * skeleton.size)
        counts.update(moved=is_moved, moved_but_same=is_moved and not differences)
        counts.update(["imported", *(line.partition(":")[0] for line in differences)], same=not differences)
        for line in differences:
            print(f"{label}{' (rests otherwise)' * is_moved}: {line}", flush=True)
    others = "".join(f" {counts[name]} differ in {name}." for name in ("plan", "limbs", "hips", "facing", "floor"))
    others += " The importer changes the rest pose of {moved}; {moved_but_same} of those read the same.".format_map(
        counts
    )
    print(
        f"Of {len(paths)} files, Blender imports {counts['imported']}, and {counts['same']} read the same.{others}",
        flush=True,
    )
    if counts["same"] < counts["imported"]:
        os._exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.imported_rigs", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="", help="only the files with this in their path")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the imported files, for a quicker second run")
    if sys.argv[2:3] != [IN_BLENDER]:
        options = parser.parse_args()
        arguments = [str(options.corpus.resolve()), f"--only={options.only}"]
        if options.cache:
            options.cache.mkdir(parents=True, exist_ok=True)
            arguments.append(f"--cache={options.cache.resolve()}")
        sys.exit(run_in_blender(__spec__.name, IN_BLENDER, *arguments))

    from ..blender_process import install_extension, run_and_exit

    install_extension(Path(sys.argv[1]))
    run_and_exit(lambda: compare(parser.parse_args(sys.argv[3:])))


if __name__ == "__main__":
    main()

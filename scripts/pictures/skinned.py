"""Render a contact sheet in Blender for each held-out rig: its own skinned mesh, with a row for each prompt."""

import tempfile
from ctypes.util import find_library
from pathlib import Path
from sys import platform

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import rigmate
from rigmate.formats import read_rig
from rigmate.formats.disk import make_folder
from rigmate.training.data.sources import list_entries

from ..run import announce
from .common import held_out_rigs, review_parser, run

PROMPTS = ("walks forward", "runs", "jumps", "attacks", "dies")
SECONDS = 2.0
# Close together at first, to follow one stride or strike; evenly spaced poses can all catch a gait in one phase.
MOMENTS = np.array([0, 0.2, 0.4, 0.6, 0.85, 1.3, SECONDS])
INK = (30, 30, 40)


def worst_pop(skeleton: rigmate.Skeleton, motion: rigmate.Motion) -> str:
    """Stills cannot show a pop, so each row names the sharpest turn of any joint from one frame to the next."""
    cosines = np.abs((motion.rotations[1:] * motion.rotations[:-1]).sum(axis=-1))
    frame, joint = np.unravel_index(cosines.argmin(), cosines.shape)
    degrees = np.degrees(2 * np.arccos(min(cosines.min(), 1)))
    return f"Sharpest turn in a frame: {degrees:.0f}°, {skeleton.names[joint]} at {frame / motion.fps:.2f} s."


def sheet_of(path: Path, model: "rigmate.Model", prompts: list[str], seed: int) -> Image.Image:
    from .workbench import CELL, FPS, render_poses  # bpy only once the options have been checked

    rig = read_rig(path)
    takes = [rigmate.generate(model, rig.skeleton, prompt, seconds=SECONDS, seed=seed) for prompt in prompts]
    frames = np.round(MOMENTS * takes[0].motion.fps).astype(int)
    rotations = np.concatenate([take.motion.rotations[frames] for take in takes])
    positions = np.concatenate([take.motion.positions[frames] for take in takes])
    with tempfile.TemporaryDirectory(prefix="rigmate-") as scratch:
        # One short clip of just the poses that are shown, so that Blender imports once and little.
        rig.save(glb := Path(scratch) / "poses.glb", rigmate.Motion(FPS, rotations, positions), "poses")
        sheet = render_poses(glb, read_rig(glb).clip_names[-1], len(takes), len(frames), takes[0].understanding)

    draw, font, small = ImageDraw.Draw(sheet), ImageFont.load_default(17), ImageFont.load_default(12)
    for row, (prompt, take) in enumerate(zip(prompts, takes, strict=True)):
        label = " ".join([f"{path.stem}: “{prompt}”.", worst_pop(rig.skeleton, take.motion), *take.warnings])
        draw.text((8, row * CELL[1] + 4), label, INK, font)
        for column, moment in enumerate(MOMENTS):
            draw.text((column * CELL[0] + 8, row * CELL[1] + 26), f"{moment:.2f} s", INK, small)
    return sheet


def main() -> None:
    parser = review_parser("skinned", __doc__)
    parser.add_argument("--families", nargs="+", metavar="NAME", help="held-out families or single rigs (default: all)")
    parser.add_argument("--prompts", nargs="+", metavar="TEXT", default=PROMPTS, help=f"default: {', '.join(PROMPTS)}")
    options = parser.parse_args()
    rigs = held_out_rigs(list_entries(options.corpus), options.families)
    if platform == "linux" and not find_library("EGL"):  # Blender would abort without a word
        parser.error("Workbench needs EGL. On Debian or Ubuntu: sudo apt-get install libegl1 libgl1-mesa-dri")
    make_folder(options.output)

    model = rigmate.load_model(options.model)

    def draw_all() -> None:
        for rig in rigs:
            target = options.output / f"{rig.family}-{rig.path.stem}.png"
            sheet_of(rig.path, model, options.prompts, options.seed).save(target)
            announce(f"Wrote {target}")

    from ..blender_process import run_and_exit

    run_and_exit(draw_all)


if __name__ == "__main__":
    run(main)

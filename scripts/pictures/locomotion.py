"""Render the manual's picture of a locomotion set: a few clips of a held-out person and of a held-out fox."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import rigmate
from rigmate.core.rotations import about_y
from rigmate.formats import read_rig
from rigmate.training.data.sources import list_entries

from ..run import announce
from .common import held_out_rigs, new_parser, run
from .sheets import labelled, render_rows, require_renderer, stack

SHOWN = {
    "mannequiny": ("Walk Forward", "Walk Backward", "Walk Left", "Run Forward", "Turn Left 90", "Jump"),
    "Fox": ("Walk Forward", "Run Forward", "Gallop Forward"),
}
POSES, SCALE, COLOURS = 8, 0.5, 64
FROM_THE_FRONT = about_y(np.radians(-50.0))


def draw_clips(path: Path, model: "rigmate.Model", names: tuple[str, ...], seed: int) -> list[Image.Image]:
    rig = read_rig(path)
    made, rows = rigmate.locomotion_set(model, rig.skeleton, seed=seed), []
    for clip in map(made.__getitem__, names):
        body = made.understanding
        body = replace(body, forward=tuple(FROM_THE_FRONT @ body.forward)) if clip.direction % 180 else body
        take = rigmate.Take(clip.motion, made.seed, made.model, (), clip.path, body)
        [row] = render_rows(rig, [take], [np.linspace(0, clip.motion.seconds, POSES, endpoint=not clip.loop)])
        steps = ", ".join(f"{each.foot} at {each.frame / clip.motion.fps:.2f} s" for each in clip.footfalls)
        rows.append(labelled(row, f"{clip.name}. {steps}."))
    return rows


def main() -> None:
    parser = new_parser("locomotion", __doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("--output", type=Path, default=Path("docs/pictures/locomotion.png"))
    options = parser.parse_args()
    paths = {rig.path.stem: rig.path for rig in held_out_rigs(list_entries(options.corpus), list(SHOWN))}
    require_renderer()
    model = rigmate.load_model(options.model)

    def draw() -> None:
        sheet = stack([row for name in SHOWN for row in draw_clips(paths[name], model, SHOWN[name], options.seed)])
        sheet = sheet.resize((round(SCALE * sheet.width), round(SCALE * sheet.height)), Image.Resampling.LANCZOS)
        sheet.quantize(COLOURS, dither=Image.Dither.NONE).save(options.output, optimize=True)
        announce(f"Wrote {options.output}")

    from ..blender_process import run_and_exit

    run_and_exit(draw)


if __name__ == "__main__":
    run(main)

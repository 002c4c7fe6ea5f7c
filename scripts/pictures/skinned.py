"""Render a contact sheet in Blender for each held-out rig: its own skinned mesh, with a row for each prompt."""

from pathlib import Path

import numpy as np
from PIL import Image

import rigmate
from rigmate.formats import read_rig
from rigmate.formats.disk import make_folder
from rigmate.training.data.sources import list_entries

from ..run import announce
from .common import held_out_rigs, review_parser, run
from .sheets import labelled, render_rows, require_renderer, stack, worst_pop

PROMPTS = ("walks forward", "runs", "jumps", "attacks", "dies")
SECONDS = 2.0
# Close together at first, to follow one stride or strike; evenly spaced poses can all catch a gait in one phase.
MOMENTS = np.array([0, 0.2, 0.4, 0.6, 0.85, 1.3, SECONDS])


def sheet_of(path: Path, model: "rigmate.Model", prompts: list[str], seed: int) -> Image.Image:
    rig = read_rig(path)
    takes = [rigmate.generate(model, rig.skeleton, prompt, seconds=SECONDS, seed=seed) for prompt in prompts]
    labels = [
        " ".join([f"{path.stem}: “{prompt}”.", worst_pop(rig.skeleton, take.motion), *take.warnings])
        for prompt, take in zip(prompts, takes, strict=True)
    ]
    return stack(list(map(labelled, render_rows(rig, takes, [MOMENTS] * len(takes)), labels)))


def main() -> None:
    parser = review_parser("skinned", __doc__)
    parser.add_argument("--families", nargs="+", metavar="NAME", help="held-out families or single rigs (default: all)")
    parser.add_argument("--prompts", nargs="+", metavar="TEXT", default=PROMPTS, help=f"default: {', '.join(PROMPTS)}")
    options = parser.parse_args()
    rigs = held_out_rigs(list_entries(options.corpus), options.families)
    require_renderer()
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

"""Render one take of each prompt in a list on the held-out skinned meshes, as numbered sheets to be judged by eye."""

import tomllib
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

import rigmate
from rigmate.core.arrays import HORIZONTAL, length
from rigmate.core.errors import FileError
from rigmate.formats import RigFile, read_rig
from rigmate.formats.disk import make_folder
from rigmate.training.data.sources import list_entries

from ..run import ROOT, announce
from .common import held_out_rigs, review_parser, run
from .sheets import labelled, render_rows, require_renderer, stack, worst_pop

PROMPTS = ROOT / "scripts" / "benchmarks" / "first_prompts.toml"
RIGS = {"person": ["mannequiny"], "quadruped": ["Fox", "Horse"], "bird": ["Eagle"], "swimmer": ["Dolphin"]}  # by turns
ROWS, POSES = 8, 8


@dataclass(frozen=True)
class Prompt:
    number: int
    rig: str
    seconds: float
    text: str


def read_prompts(path: Path) -> list[Prompt]:
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8"))["prompts"]
        rows = [(str(each["body"]), float(each["seconds"]), str(each["text"])) for each in entries]
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise FileError(f"Cannot read {path}: {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise FileError(f"{path} must have `prompts`, each with a body, seconds and a text.") from error
    if not rows:
        raise FileError(f"{path} lists no prompt.")
    if unknown := [body for body, _, _ in rows if body not in RIGS]:
        raise FileError(f"{path} names the body {unknown[0]!r}. There are: {', '.join(RIGS)}.")
    turns = {body: cycle(rigs) for body, rigs in RIGS.items()}
    return [Prompt(number, next(turns[body]), seconds, text) for number, (body, seconds, text) in enumerate(rows, 1)]


def travel(take: "rigmate.Take") -> str:
    """Each pose is drawn on its own patch of floor, so the pictures do not show it."""
    ground = take.path.positions * HORIZONTAL / take.understanding.scale
    way, away = length(np.diff(ground, axis=0)).sum(), length(ground[-1] - ground[0])
    return f"Travels {way:.1f} hip heights, and ends {away:.1f} from its start."


def rows_of(rig: RigFile, model: "rigmate.Model", prompts: list[Prompt], seed: int) -> dict[int, Image.Image]:
    """By their prompts' numbers."""
    takes = [rigmate.generate(model, rig.skeleton, each.text, seconds=each.seconds, seed=seed) for each in prompts]
    moments = [np.linspace(0, len(take.motion) - 1, POSES).round() / take.motion.fps for take in takes]
    rows = {}
    for prompt, take, row in zip(prompts, takes, render_rows(rig, takes, moments), strict=True):
        title = f"{prompt.number}. {prompt.rig}: “{prompt.text}”."
        notes = travel(take), worst_pop(rig.skeleton, take.motion), *(f"Warning: {each}" for each in take.warnings)
        rows[prompt.number] = labelled(row, " ".join([title, *notes]))
    return rows


def main() -> None:
    parser = review_parser("first_prompts", __doc__)
    parser.add_argument("--prompts", type=Path, metavar="FILE", default=PROMPTS, help=f"default: {PROMPTS.name}")
    options = parser.parse_args()
    prompts = read_prompts(options.prompts)
    rigs = held_out_rigs(list_entries(options.corpus), [prompt.rig for prompt in prompts])
    require_renderer()
    make_folder(options.output)

    model = rigmate.load_model(options.model)

    def draw_all() -> None:
        rows: dict[int, Image.Image] = {}
        for name, path in {rig.path.stem: rig.path for rig in rigs}.items():
            if own := [prompt for prompt in prompts if prompt.rig == name]:
                rows |= rows_of(read_rig(path), model, own, options.seed)
        for first in range(0, len(prompts), ROWS):
            numbers = [prompt.number for prompt in prompts[first : first + ROWS]]
            target = options.output / f"prompts-{numbers[0]:02}-{numbers[-1]:02}.png"
            stack([rows[number] for number in numbers]).save(target)
            announce(f"Wrote {target}")

    from ..blender_process import run_and_exit

    run_and_exit(draw_all)


if __name__ == "__main__":
    run(main)

"""For each reference clip, a sheet of its footage above the held-out rigs that it drives; and the README's GIF."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import rigmate
from rigmate.formats import read_rig
from rigmate.formats.disk import make_folder
from rigmate.formats.video import read_frames
from rigmate.training.data.sources import list_entries

from ..run import announce
from .common import held_out_rigs, new_parser, run
from .sheets import stack
from .software import PAPER, draw_frames

RIGS = {"human": ("mannequiny",), "quadruped": ("Horse", "khronos_fox"), "fish": ("Dolphin",)}
VIEWS = {"right": (-90, 6), "left": (90, 6), "front": (0, 10), "front-right": (-40, 6), "down": (0, 85)}  # degrees
COLUMNS, CELL, SHEET_SECONDS, GIF_CELL = 10, 200, 2.4, 280


def draw_footage(video: rigmate.Video, seconds: np.ndarray, size: tuple[int, int]) -> list[Image.Image]:
    frames = list(read_frames(video, 2 * max(size)))
    latest = np.searchsorted([frame.time for frame in frames], seconds + 1e-3) - 1
    return [ImageOps.pad(Image.fromarray(frames[number].pixels), size, color=PAPER) for number in latest]


def draw_take(path: Path, take: rigmate.Take, frames: np.ndarray, facing: str, size: int) -> list[Image.Image]:
    rig, (x, _, z), (yaw, pitch) = read_rig(path), take.understanding.forward, np.radians(VIEWS[facing.split()[0]])
    mesh, angles = rig.mesh(), (yaw + np.arctan2(x, z), pitch)
    assert mesh
    return list(
        draw_frames(rig.skeleton, mesh, take.motion, frames.tolist(), angles, size, floor=take.understanding.floor)
    )


def join(pictures: list[Image.Image]) -> Image.Image:
    return Image.fromarray(np.hstack([np.asarray(each) for each in pictures]))


def main() -> None:
    parser = new_parser("video", __doc__)
    parser.add_argument("shared", type=Path, help="the reference data, with corpus/ and video/")
    parser.add_argument("output", type=Path, help="the folder for the sheets and GIFs")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="clips, by their files' stems")
    options = parser.parse_args()
    make_folder(options.output)
    model, entries = rigmate.load_model(options.model), list_entries(options.shared / "corpus")
    with (options.shared / "video" / "index.tsv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))

    for row in rows:
        video = rigmate.Video(options.shared / "video" / row["name"])
        if (name := Path(video.path).stem) not in (options.only or [name]):
            continue
        strips = []
        for stem in RIGS[row["body"]]:
            rig = read_rig(held_out_rigs(entries, [stem])[0].path)
            take = rigmate.generate_from_video(model, rig.skeleton, video, mesh=rig.mesh(), seed=options.seed)
            fps, count = take.motion.fps, len(take.motion)
            frames = np.linspace(0, min(count - 1, SHEET_SECONDS * fps), COLUMNS).round().astype(int)
            strips.append(join(draw_take(rig.path, take, frames, row["facing"], CELL)))
            announce(f"{name} on {stem}: {' '.join(take.warnings) or 'no warning'}")
            if options.only:
                every = np.arange(0, count, 2)
                footage = draw_footage(video, every / fps, (3 * GIF_CELL // 2, GIF_CELL))
                pairs = zip(footage, draw_take(rig.path, take, every, row["facing"], GIF_CELL), strict=True)
                first, *rest = (join(list(pair)) for pair in pairs)
                gif = options.output / f"{name}-{stem}.gif"
                first.save(gif, save_all=True, append_images=rest, duration=round(2000 / fps), loop=0)
        stack([join(draw_footage(video, frames / fps, (CELL, CELL))), *strips]).save(options.output / f"{name}.png")


if __name__ == "__main__":
    run(main)

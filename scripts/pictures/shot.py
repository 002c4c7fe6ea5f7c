"""Direct a shot in a real Blender window, and make the manual's screenshot and strip of it.

A Rigify human walks up three steps, sits on a chair, looks at a lamp, waves and stands up, all from one Generate. It
needs Linux, Xvfb and a Blender executable.
"""

from pathlib import Path

from PIL import Image, ImageDraw

from .screenshots import save_small, toured

COLUMNS = 4


def join_frames(paths: list[Path]) -> Image.Image:
    """Each file is named after its frame."""
    cells = [Image.open(path).convert("RGB") for path in paths]
    width, height = cells[0].size
    strip = Image.new("RGB", (COLUMNS * width, -(-len(cells) // COLUMNS) * height))
    for number, (path, cell) in enumerate(zip(paths, cells, strict=True)):
        ImageDraw.Draw(cell).text((8, 6), f"Frame {int(path.stem)}", fill="white", font_size=14)
        strip.paste(cell, (number % COLUMNS * width, number // COLUMNS * height))
    return strip


def main() -> None:
    with toured("shot", __doc__, "shot_steps") as (scratch, output):
        save_small(join_frames(sorted((scratch / "frames").glob("*.png"))), output / "directing-strip.png")


if __name__ == "__main__":
    main()

"""Draw the README's opening GIF: six different rigs, each animated by the model from its prompt."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import rigmate
from rigmate.core.rotations import from_quaternions
from rigmate.formats.disk import check_destination, write_atomically

from ..demo.part_mesh import FACES, vertices_of
from ..demo.preview import Figure, as_gif, captioned, film_of, grid
from ..demo.skeletons import skeleton_of
from ..run import ROOT, announce
from .common import TO_Z_UP, new_parser, run
from .readme_characters import CAST, Actor

FPS = 20  # GIF counts in hundredths of a second, so this rate plays exactly
TILE, COLUMNS, BORDER = (276, 246), 3, 2  # as wide as GitHub shows a README
MOST_BYTES = 1_500_000
TRIANGLES = np.array([(face[0], *face[at : at + 2]) for face in FACES for at in range(1, len(face) - 1)])


def figure_of(actor: Actor, skeleton: rigmate.Skeleton, motion: rigmate.Motion) -> Figure:
    pieces = [(part, part.name, actor.body.colour) for part in actor.body.parts]
    pieces += [(part, str(part.parent), colour) for colour, parts in actor.trimmings.items() for part in parts]
    turns, posed = from_quaternions(motion.rotations), []
    for part, bone, _ in pieces:
        joint = skeleton.names.index(bone)
        offsets = vertices_of(part) @ TO_Z_UP - skeleton.positions[joint]
        posed.append((motion.positions[:, joint, None] + offsets @ turns[:, joint].swapaxes(1, 2)) @ TO_Z_UP.T)
    return Figure(
        vertices=np.concatenate(posed, axis=1) + np.array([0, 0, actor.altitude]),
        triangles=np.concatenate([TRIANGLES + number * posed[0].shape[1] for number in range(len(pieces))]),
        colour=np.repeat([colour for *_, colour in pieces], len(TRIANGLES), axis=0),
    )


def small_gif(frames: list[Image.Image]) -> bytes:
    """Cut short if it must be: fewer colours would spoil the shading."""
    while len(content := as_gif(frames, FPS)) >= MOST_BYTES:
        frames = frames[: len(frames) * MOST_BYTES // len(content) - 1]
        announce(f"Cut to {len(frames) / FPS:.1f} s, to stay under {MOST_BYTES / 1e6} MB")
    return content


def main() -> None:
    actors = {actor.body.name.lower(): actor for actor in CAST}
    parser = new_parser("readme", __doc__)
    parser.add_argument("--output", "-o", type=Path, default=ROOT / "docs" / "demo.gif", help="default: docs/demo.gif")
    parser.add_argument("--seconds", type=float, default=2.8, help="default: %(default)s")
    parser.add_argument(
        "--prompt",
        nargs=2,
        action="append",
        default=[],
        metavar=("RIG", "TEXT"),
        help=f"another prompt for one of: {', '.join(actors)}",
    )
    options = parser.parse_args()
    prompts = {name: actor.prompt for name, actor in actors.items()} | dict(options.prompt)
    if unknown := prompts.keys() - actors.keys():
        parser.error(f"no rig is named {min(unknown)!r}; there are {', '.join(actors)}")
    check_destination(options.output, (".gif",))

    model, films = rigmate.load_model(options.model), []
    for name, actor in actors.items():
        skeleton, prompt = skeleton_of(actor.body), prompts[name]
        take = rigmate.generate(model, skeleton, prompt, seconds=options.seconds, fps=FPS, seed=options.seed)
        announce(" ".join([f"{name}: {prompt}.", *take.warnings]))
        tiles = film_of(figure_of(actor, skeleton, take.motion), TILE)
        films.append([ImageOps.expand(captioned(tile, f"“{prompt}”"), BORDER, "white") for tile in tiles])
    rows = [slice(first, first + COLUMNS) for first in range(0, len(films), COLUMNS)]
    content = small_gif([grid([list(tiles[row]) for row in rows]) for tiles in zip(*films, strict=True)])
    write_atomically(options.output, content)
    announce(f"Wrote {options.output}, {len(content) / 1e6:.2f} MB")


if __name__ == "__main__":
    run(main)

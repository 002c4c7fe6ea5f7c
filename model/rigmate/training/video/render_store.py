"""A folder of encoded renders. Encoding costs five times as much as a training step, so each is kept and used often."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...core.errors import FileError
from ...core.progress import Progress, silent
from ...formats.disk import make_folder
from ...models.tensor_file import read_tensors, write_tensors
from ...models.video.patches import Patches, encode_cutouts
from ...network.dinov2 import Dinov2
from .renders import Labels, Renderer

FORMAT_VERSION = "1"
RENDERS_PER_FILE, DRAWS_AT_ONCE = 1024, 2


@dataclass(frozen=True)
class Render:
    patches: Patches
    labels: Labels


def fill_store(
    folder: Path, renderer: Renderer, encoder: Dinov2, count: int, progress: Progress = silent
) -> Iterator[Render]:
    """At least so many renders. Those that the folder lacks are made first."""
    make_folder(folder)
    for seed in range(files := -(-count // RENDERS_PER_FILE)):
        progress("Rendering", seed / files)
        if not (path := folder / f"{seed:04}.safetensors").exists():
            write_renders(path, draw_renders(renderer, encoder, seed, min(count, RENDERS_PER_FILE)))
        yield from read_renders(path)


def draw_renders(renderer: Renderer, encoder: Dinov2, seed: int, count: int) -> list[Render]:
    rng, renders = np.random.default_rng(seed), list[Render]()
    while len(renders) < count:
        pictures, masks, labels = zip(*(each for _ in range(DRAWS_AT_ONCE) for each in renderer.draw(rng)), strict=True)
        renders += map(Render, encode_cutouts(encoder, np.stack(pictures), np.stack(masks)), labels)
    return renders


def write_renders(path: Path, renders: list[Render]) -> None:
    """Each field is joined along its first axis, beside the lengths that part it again."""
    tensors: dict[str, Tensor] = {}
    for name in (field.name for kind in (Patches, Labels) for field in fields(kind)):
        values = [(vars(each.patches) | vars(each.labels))[name] for each in renders]
        parts = [each if isinstance(each, Tensor) else torch.tensor(np.atleast_1d(each)).float() for each in values]
        tensors |= {name: torch.cat(parts), f"{name}.lengths": torch.tensor([len(each) for each in parts])}
    write_tensors(path, tensors, {"format_version": FORMAT_VERSION})


def read_renders(path: Path) -> Iterator[Render]:
    file = read_tensors(path)
    if file.metadata.get("format_version") != FORMAT_VERSION:
        raise FileError(f"{path} is from another version of Rigmate. Delete its folder, and it is made again.")
    names = [field.name for kind in (Patches, Labels) for field in fields(kind)]
    columns = (file.tensors[name].split(file.tensors[f"{name}.lengths"].tolist()) for name in names)
    for summary, features, outlines, places, character, *labels in zip(*columns, strict=True):
        yield Render(
            Patches(summary, features, outlines, places), Labels(int(character), *(each.numpy() for each in labels))
        )

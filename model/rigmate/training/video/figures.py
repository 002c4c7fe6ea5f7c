"""A skinned mesh in its neutral stance, in a form that is easy to reshape; and a file of the corpus's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ...anatomy.body import Body, Part
from ...core.arrays import Bools, Floats, Ints
from ...core.errors import FileError
from ...formats.disk import as_file_error
from ...models.library.clip_file import ClipFile
from ...models.video.checkpoint import as_clip
from ...models.video.skin import Skin, find_normals

FORMAT_VERSION = 1
ARRAYS = ("vertices", "triangles", "weights", "colours")


@dataclass(frozen=True, eq=False)
class Figure:
    body: Body
    vertices: Floats  # (V, 3)
    triangles: Ints  # (T, 3)
    weights: Floats  # (V, B)
    colours: Floats  # (V, 3)

    @classmethod
    def of(cls, skin: Skin) -> "Figure":
        return cls(skin.body, skin.neutral, skin.triangles, skin.weights, skin.colours)

    @cached_property
    def normals(self) -> Floats:
        return find_normals(self.vertices, self.triangles)

    @cached_property
    def owners(self) -> Ints:
        """(V,): the bone with the most weight."""
        return self.weights.argmax(axis=1)

    def find_vertices(self, *parts: Part) -> Bools:
        return np.isin(self.owners, [bone for chain in self.body.chains if chain.part in parts for bone in chain.bones])

    def keep(self, is_kept: Bools) -> "Figure":
        """The triangles that touch those vertices."""
        used, triangles = np.unique(self.triangles[is_kept[self.triangles].any(axis=1)], return_inverse=True)
        return Figure(self.body, self.vertices[used], triangles.reshape(-1, 3), self.weights[used], self.colours[used])

    def join(self, others: Sequence["Figure"]) -> "Figure":
        """They are on the same body."""
        parts = [self, *others]
        firsts = np.cumsum([0, *(len(each.vertices) for each in parts)])
        parts = [replace(each, triangles=each.triangles + first) for each, first in zip(parts, firsts, strict=False)]
        return Figure(self.body, *(np.concatenate([getattr(each, name) for each in parts]) for name in ARRAYS))


@dataclass(frozen=True, eq=False)
class Subject:
    """A character that is trained on."""

    figure: Figure
    kind: str
    family: str
    skin_features: Floats  # (B, FEATURE_SIZE)


def write_subjects(path: Path, subjects: Sequence[Subject]) -> None:
    clips, arrays = [], {}
    for number, subject in enumerate(subjects):
        body, own = subject.figure.body, {name: getattr(subject.figure, name) for name in ARRAYS}
        clips.append(as_clip(body, subject.kind))
        for name, array in (own | {"skin_features": subject.skin_features}).items():
            arrays[f"{number}.{name}"] = torch.tensor(array).to(torch.int32 if name == "triangles" else torch.half)
    notes = {"format_version": FORMAT_VERSION, "families": [subject.family for subject in subjects]}
    ClipFile(clips, notes, arrays).write(path)


def read_subjects(path: Path) -> list[Subject]:
    with as_file_error(path):
        file = ClipFile.read(path)
    if file.notes.get("format_version") != FORMAT_VERSION:
        raise FileError(f"{path} is from another version of Rigmate. Delete it, and it is made again.")
    arrays = {name: (each.float() if each.is_floating_point() else each).numpy() for name, each in file.arrays.items()}
    return [
        Subject(
            Figure(clip.body, *(arrays[f"{number}.{name}"] for name in ARRAYS)),
            clip.action,
            family,
            arrays[f"{number}.skin_features"],
        )
        for number, (clip, family) in enumerate(zip(file.clips, file.notes["families"], strict=True))
    ]

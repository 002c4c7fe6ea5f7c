"""An FBX file's paths to its textures, for a copy in another folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from .fbx_tree import Element, Tree, ensure, find, value_at

RELATIVE = b"RelativeFilename"
ABSOLUTE = {b"Texture": b"FileName", b"Video": b"Filename"}


def move_textures(tree: Tree, old_folder: Path, new_folder: Path, found: Sequence[str]) -> None:
    """`found` are the files that Blender's importer took, which also searches the folders below the source."""
    if old_folder.samefile(new_folder):
        return
    for entry in tree.objects.elems:
        if entry.id not in ABSOLUTE or value_at(entry, b"Content"):
            continue
        if (file := _locate(entry, old_folder, found)) is None:
            continue
        absolute = file.parent.resolve() / file.name
        try:
            relative = os.path.relpath(absolute, new_folder.resolve())
        except ValueError:  # on another drive
            relative = str(absolute)
        paths = {b"Path": os.fsencode(absolute), b"RelPath": os.fsencode(relative)}
        for name, path in ((ABSOLUTE[entry.id], paths[b"Path"]), (RELATIVE, paths[b"RelPath"])):
            field = ensure(entry, name, "S")
            field.props[:] = [path]
        for setting in table.elems if (table := find(entry, b"Properties70")) else ():
            if setting.props[0] in paths:
                setting.props[4:] = [paths[setting.props[0]]]


def _locate(entry: Element, folder: Path, found: Sequence[str]) -> Path | None:
    """Where the texture is; or, if it is nowhere, where the source expects it."""
    stated = [value_at(entry, name) for name in (RELATIVE, b"FileName", b"Filename")]
    files = [folder / path.decode(errors="replace").replace("\\", "/") for path in stated if path]
    namesakes = [Path(path) for path in found if any(Path(path).name == file.name for file in files)]
    existing = next(filter(os.path.isfile, [*files, *namesakes]), None)
    return existing or (files[0] if stated[0] else None)

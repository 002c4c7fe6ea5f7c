"""The other files that the open one refers to, and which of them an output would embed."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Object

from .scene import find_carried_objects

TILE = re.compile("<UDIM>|<UVTILE>")
IMPORT_NODE = "GeometryNodeImport"  # for OBJ, PLY, STL, CSV, VDB and plain text


def list_files(rig: Object) -> dict[str, list[str]]:
    """Absolute paths, which need not exist.

    all        every file that is not packed
    libraries  those that the character is linked from
    exported   those that go into a .glb of the character
    packed     those that saving a .blend would pack into it
    computed   not paths, but the node groups that work out which file to import
    """
    used = _find_used([rig, *find_carried_objects(rig)])
    by_block = bpy.data.file_path_map(subset=list(used)) if hasattr(bpy.data, "file_path_map") else {}
    exported = _to_absolute(
        (path, block)
        for block in used
        if not _is_packed(block)
        for path in (*by_block.get(block, ()), *_list_paths(block))
    )
    linked = {block.library for block in used if block.library and not getattr(block, "is_linked_packed", False)}
    libraries = _to_absolute((library.filepath, None) for library in linked if not _is_packed(library))
    everything = _to_absolute((path, None) for path in bpy.utils.blend_paths(absolute=True, packed=False))
    packable = (*bpy.data.images, *bpy.data.fonts, *bpy.data.sounds, *bpy.data.volumes)
    packed = [(block.filepath, block) for block in packable if not (block.library or _is_packed(block))]
    return {
        "all": sorted({*everything, *exported, *libraries}),
        "libraries": libraries,
        "exported": exported,
        "packed": _to_absolute(packed) if bpy.data.use_autopack else [],
        "computed": sorted(block.name for block in used if any(path.is_linked for path in _list_import_paths(block))),
    }


def _find_used(objects: list[Object]) -> set[ID]:
    """The objects, and every data-block that they lead to."""
    uses: dict[ID, list[ID]] = defaultdict(list)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].append(block)
    used, waiting = set(objects), list(objects)
    while waiting:
        # A driver may read a scene's property, which does not bring in the whole scene.
        found = {block for block in uses[waiting.pop()] if not isinstance(block, bpy.types.Scene | bpy.types.Library)}
        waiting += found - used
        used |= found
    return used


def _list_paths(block: ID) -> Iterator[str]:
    """Blender lists a data-block's paths only from 4.4 on."""
    owners = [block, *getattr(block, "modifiers", ())]
    if getattr(block, "source", None) not in ("GENERATED", "VIEWER"):
        yield from (getattr(owner, "filepath", "") for owner in owners)
    yield from (path.default_value for path in _list_import_paths(block))


def _list_import_paths(block: ID) -> list[Any]:
    nodes = getattr(block, "nodes", ())
    return [node.inputs["Path"] for node in nodes if node.bl_idname.startswith(IMPORT_NODE) and not node.mute]


def _is_packed(block: ID) -> bool:
    """Or, for a text, kept in the file."""
    return bool(getattr(block, "packed_file", None)) or isinstance(block, bpy.types.Text)


def _to_absolute(paths: Iterable[tuple[str, ID | None]]) -> list[str]:
    """Each path comes with its owner, since a linked one's is relative to its library."""
    files = set()
    own_assets = Path(bpy.utils.system_resource("DATAFILES"), "assets")
    for path, owner in paths:
        if not path or path == "<builtin>":
            continue
        file = os.path.normpath(bpy.path.abspath(bpy.path.native_pathsep(path), library=owner and owner.library))
        if not Path(file).is_relative_to(own_assets):
            tiles = glob.glob(TILE.sub("*", glob.escape(file))) if TILE.search(file) else []  # noqa: PTH207
            files.update(tiles or [file])
    return sorted(files)

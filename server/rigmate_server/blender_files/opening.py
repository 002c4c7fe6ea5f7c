"""Choosing between the library and Blender, by the file's suffix."""

from collections.abc import Iterable
from pathlib import Path

from rigmate import Corrections, formats
from rigmate.core.errors import InputError
from rigmate.formats.rig_file import INPUT_SUFFIXES, check_bvh_options, check_source

from .. import console
from ..correcting import NamedCorrections
from .blender_file import BLENDER_SUFFIXES, BlenderFile, check_blender_output


def open_rig(
    path: str | Path,
    armature: str | None = None,
    *,
    up: str | None = None,
    rest: str | None = None,
    encoding: str | None = None,
    allow_folders: Iterable[str | Path] = (),
) -> formats.RigFile:
    """`armature` names one of several in a .fbx or .blend file. The other options are those of `read_rig`."""
    path = Path(path)
    if _needs_blender(path):
        check_bvh_options(path, up, rest, encoding)
        return BlenderFile(path, armature, allow_folders)
    if armature is not None:
        raise InputError(f"An armature can be chosen in .fbx and .blend files only; {path} is animated as a whole.")
    return formats.read_rig(path, up=up, rest=rest, encoding=encoding, allow_folders=allow_folders)


def corrections_for(rig: formats.RigFile, typed: NamedCorrections) -> Corrections:
    """What was typed, over what the file has saved. Warns of saved corrections that cannot be used."""
    if not isinstance(rig, BlenderFile):
        return typed.for_skeleton(rig.skeleton)
    for warning in rig.warnings:
        console.warn(warning)
    return typed.over(rig.corrections).for_skeleton(rig.skeleton)


def check_output(source: str | Path, output: str | Path) -> None:
    """Refuses, without opening the rig in `source`, an output of the wrong kind or in a place that takes none."""
    source, output = Path(source), Path(output)
    if _needs_blender(source):
        check_blender_output(source, output)
    else:
        formats.check_output(source, output)


def _needs_blender(path: Path) -> bool:
    check_source(path, INPUT_SUFFIXES + BLENDER_SUFFIXES)
    return path.suffix.lower() in BLENDER_SUFFIXES

"""What one row of a list asks for."""

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from rigmate.core.errors import InputError

from ..correcting import NamedCorrections
from ..schemas import Settings
from ..validation import fault_of
from . import cells
from .listing import Row

SETTINGS: dict[str, Callable[[str, str], object]] = {
    "prompt": lambda _, cell: " ".join(cell.split()),
    "seconds": cells.number,
    "fps": cells.number,
    "seed": cells.whole_number,
    "in_place": cells.answer,
    "loop": cells.answer,
    "fingers": lambda _, cell: cell.lower(),
    "arm_spacing": cells.number,
}
READING = ("armature", "up", "rest", "encoding")
COLUMNS = ("rig", "output", *SETTINGS, "facing", "hips", "fixed", *READING)
LONGEST_NAME_PART = 90  # bytes; two must fit in a file's name


@dataclass(frozen=True)
class Shot:
    """Unless the row names its `output`, that is the first of a numbered series, and the journal picks among them."""

    place: str
    rig: Path
    output: Path
    settings: Settings
    corrections: NamedCorrections
    reading: dict[str, str]
    names_output: bool

    @property
    def suffix(self) -> str:
        return self.output.suffix.lower()


class ShotReader:
    """Reads one list's rows in order, and sees to it that no two name one output."""

    def __init__(self, list_folder: Path, output_folder: Path, defaults: Settings) -> None:
        self._list_folder, self._output_folder, self._defaults = list_folder, output_folder, defaults
        self._writers: dict[str, str] = {}

    def read(self, row: Row) -> Shot:
        given = row.cells
        if row.fault or "rig" not in given:
            raise InputError(row.fault or "It names no rig.")
        rig, settings = self.locate_rig(row), self._settings(given)
        fixed = cells.answer("fixed", given["fixed"]) if "fixed" in given else None
        facing = cells.to_plain(given["facing"]) if "facing" in given else None
        corrections = NamedCorrections.parse(facing, given.get("hips"), None, fixed)
        output = self._output_folder / (_path(given["output"]) if "output" in given else _name(rig, settings))
        output = output if output.suffix else output.with_suffix(_suffix(rig))
        if "output" in given and (writer := self._writers.setdefault(fold_path(output), row.place)) != row.place:
            raise InputError(f"{writer} already writes {output}.")
        reading = {name: given[name] for name in READING if name in given}
        return Shot(row.place, rig, output, settings, corrections, reading, "output" in given)

    def locate_rig(self, row: Row) -> Path:
        return self._list_folder / _path(row.cells["rig"])

    def _settings(self, given: dict[str, str]) -> Settings:
        own = {name: parse(name, given[name]) for name, parse in SETTINGS.items() if name in given}
        try:
            return Settings.model_validate(self._defaults.model_dump() | own)
        except ValidationError as error:
            finding = error.errors()[0]
            raise InputError(f"{finding['loc'][0]!r} {fault_of(finding)}.") from error


def fold_path(path: Path) -> str:
    """Equal for two outputs that might be one file. Most disks tell neither cases nor forms of accents apart."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def _name(rig: Path, settings: Settings) -> str:
    """Not by the row's number, so that rows can be added without renaming the others."""
    stem = Path(rig.name.removesuffix(".xz")).stem
    return f"{_slug(stem) or 'rig'}-{_slug(settings.prompt).lower() or 'take'}{_suffix(rig)}"


def _path(cell: str) -> Path:
    if not cell.replace("\N{NO-BREAK SPACE}", " ").replace("\N{IDEOGRAPHIC SPACE}", " ").isprintable():
        raise InputError(f"The path {cell!r} has a character that cannot be seen.")
    path = Path(cell.strip('"').replace("\\", "/"))  # Windows's Copy as Path adds quotes
    if path.name in ("", ".."):
        raise InputError(f"The path {cell!r} names no file.")
    return path


def _suffix(rig: Path) -> str:
    suffix = Path(rig.name.lower().removesuffix(".xz")).suffix
    return ".glb" if suffix == ".gltf" else suffix


def _slug(text: str) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", text))
    return "-".join(words).encode()[:LONGEST_NAME_PART].decode(errors="ignore").rstrip("-")

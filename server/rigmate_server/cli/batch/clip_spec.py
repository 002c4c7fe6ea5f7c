"""The clip that one row of a batch's list asks for."""

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from rigmate.core.errors import InputError

from ...schemas.generate import Settings
from ...validation import describe_fault
from ..corrections import NamedCorrections
from .manifest import Row, normalise_number, parse_bool, parse_float, parse_int

SETTINGS: dict[str, Callable[[str, str], object]] = {
    "prompt": lambda _, cell: " ".join(cell.split()),
    "seconds": parse_float,
    "fps": parse_float,
    "seed": parse_int,
    "in_place": parse_bool,
    "loop": parse_bool,
    "fingers": lambda _, cell: cell.lower(),
    "arm_spacing": parse_float,
    "overlap": parse_float,
    "speed": parse_float,
    "direction": parse_float,
    "turn": parse_float,
}
READ_OPTIONS = ("armature", "up", "rest", "encoding")
COLUMNS = ("rig", "output", *SETTINGS, "facing", "hips", "fixed", "limb", "floor", *READ_OPTIONS)
AFTER_A_LIMB = re.compile(r"\s*=\s*(\w+)\s*(?:[;,]\s*|$)")  # as in "thigh.L=leg; thigh.R=leg"
MAX_SLUG_BYTES = 90  # bytes; two must fit in a file's name


@dataclass(frozen=True)
class ClipSpec:
    """Unless the row names it, `output` is only the first of a numbered series of names, from which planning picks."""

    label: str
    rig: Path
    output: Path
    settings: Settings
    corrections: NamedCorrections
    read_options: dict[str, str]
    has_named_output: bool

    @property
    def suffix(self) -> str:
        return self.output.suffix.lower()


class ClipSpecReader:
    """Reads one list's rows in order, and sees to it that no two name one output."""

    def __init__(self, list_folder: Path, output_folder: Path, defaults: Settings) -> None:
        self._list_folder, self._output_folder, self._defaults = list_folder, output_folder, defaults
        self._row_by_output: dict[str, str] = {}

    def read(self, row: Row) -> ClipSpec:
        cells = row.cells
        if row.fault or "rig" not in cells:
            raise InputError(row.fault or "It names no rig.")
        rig, settings = self.locate_rig(row), self._parse_settings(cells)
        fixed = parse_bool("fixed", cells["fixed"]) if "fixed" in cells else None
        facing = normalise_number(cells["facing"]) if "facing" in cells else None
        floor = parse_float("floor", cells["floor"]) if "floor" in cells else None
        limbs = [each.strip() for each in AFTER_A_LIMB.sub("=\\1\n", cells.get("limb", "")).splitlines()]
        corrections = NamedCorrections.parse(facing, cells.get("hips"), None, fixed, limbs, cells.get("up"), floor)
        output = self._output_folder / (
            _parse_path(cells["output"]) if "output" in cells else _name_output(rig, settings)
        )
        output = output if output.suffix else output.with_suffix(_output_suffix(rig))
        if (
            "output" in cells
            and (other_row := self._row_by_output.setdefault(fold_path(output), row.label)) != row.label
        ):
            raise InputError(f"{other_row} already writes {output}.")
        read_options = {name: cells[name] for name in READ_OPTIONS if name in cells}
        return ClipSpec(row.label, rig, output, settings, corrections, read_options, "output" in cells)

    def locate_rig(self, row: Row) -> Path:
        return self._list_folder / _parse_path(row.cells["rig"])

    def _parse_settings(self, cells: dict[str, str]) -> Settings:
        own = {name: parse(name, cells[name]) for name, parse in SETTINGS.items() if name in cells}
        try:
            return Settings.model_validate(self._defaults.model_dump() | own)
        except ValidationError as error:
            detail = error.errors()[0]
            raise InputError(f"{detail['loc'][0]!r} {describe_fault(detail)}.") from error


def fold_path(path: Path) -> str:
    """Equal for two outputs that might be one file. Most disks tell neither cases nor forms of accents apart."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def _name_output(rig: Path, settings: Settings) -> str:
    """Not by the row's number, so that rows can be added without renaming the others."""
    stem = Path(rig.name.removesuffix(".xz")).stem
    return f"{_slugify(stem) or 'rig'}-{_slugify(settings.prompt).lower() or 'take'}{_output_suffix(rig)}"


def _parse_path(cell: str) -> Path:
    if not cell.replace("\N{NO-BREAK SPACE}", " ").replace("\N{IDEOGRAPHIC SPACE}", " ").isprintable():
        raise InputError(f"The path {cell!r} has a character that cannot be seen.")
    path = Path(cell.strip('"').replace("\\", "/"))  # Windows's Copy as Path adds quotes
    if path.name in ("", ".."):
        raise InputError(f"The path {cell!r} names no file.")
    return path


def _output_suffix(rig: Path) -> str:
    suffix = Path(rig.name.lower().removesuffix(".xz")).suffix
    return ".glb" if suffix == ".gltf" else suffix


def _slugify(text: str) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", text))
    return "-".join(words).encode()[:MAX_SLUG_BYTES].decode(errors="ignore").rstrip("-")

"""Reads a batch's list, from a spreadsheet's CSV or from JSON, into what each row asks for."""

import json
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from rigmate.core.errors import FileError, InputError
from rigmate.formats.disk import as_file_error
from rigmate.formats.text import EncodingError, check_encoding, column_name, decode_text, read_table

from ...schemas import Settings
from ...validation import fault_of
from ..corrections import NamedCorrections
from . import manifest

YES = {"true", "yes", "y", "x", "1", "on", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "истина"}
NO = {"false", "no", "n", "0", "off", "falsch", "faux", "falso", "onwaar", "ложь"}


def answer(column: str, cell: str) -> bool:
    if cell.lower() not in YES | NO:
        raise InputError(f"'{column}' must be yes or no, not {cell!r}.")
    return cell.lower() in YES


def to_plain(cell: str) -> str:
    """No column of fractions reaches a thousand, so a comma is a decimal one."""
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def number(column: str, cell: str) -> float:
    try:
        return float(to_plain(cell))
    except ValueError:
        raise InputError(f"'{column}' must be a number, not {cell!r}.") from None


def whole_number(column: str, cell: str) -> int:
    """Refuses 1.000, which is 1 or 1000, and 1.2E+09, which has lost its digits."""
    if found := re.fullmatch(r"\+?(\d{1,20})([.,]00?)?", cell):
        return int(found[1])
    raise InputError(f"'{column}' must be a whole number in plain digits, not {cell!r}.")


WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Row:
    place: str  # as a message names it
    cells: dict[str, str]  # by column, without the empty ones
    fault: str | None = None


def read_rows(path: Path, encoding: str | None = None) -> list[Row]:
    check_encoding(encoding)
    with as_file_error(path):
        content = path.read_bytes()
        if content.startswith(WORKBOOK_MARKS):
            raise FileError("it is a workbook; save it as CSV")
        try:
            text = decode_text(content, encoding)
        except EncodingError as error:
            raise FileError(f'{error} ("CSV UTF-8" in Excel), or name its encoding, as in --encoding cp1252') from error
        rows = _entries(text) if path.suffix.lower() == ".json" else _lines(text)
        if not rows:
            raise FileError("it lists no rig")
    return rows


def _lines(text: str) -> list[Row]:
    header, lines = read_table(text, "rig")
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise FileError(f"it has two columns named {repeated[0]!r}")
    rows = []
    for number, cells in lines:
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if is_comment or list(map(column_name, cells)) == header:
            continue
        fault = "It has more cells than the header. Put text that has commas in quotes."
        named = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
        rows.append(Row(f"Line {number}", named, fault if any(cells[len(header) :]) else None))
    return rows


def _entries(text: str) -> list[Row]:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(f"line {error.lineno} is not valid JSON ({error.msg})") from error
    if not isinstance(entries, list):
        raise FileError('it must be a list, such as [{"rig": "wolf.glb", "prompt": "runs"}]')
    return [_entry(f"Entry {number}", entry) for number, entry in enumerate(entries, 1)]


def _entry(place: str, entry: object) -> Row:
    if not isinstance(entry, dict) or any(isinstance(value, list | dict) for value in entry.values()):
        return Row(place, {}, "It must be an object of texts, numbers, true and false.")
    cells = {column_name(name): str(value).strip() for name, value in entry.items() if value is not None}
    return Row(place, {name: cell for name, cell in cells.items() if cell})


SETTINGS: dict[str, Callable[[str, str], object]] = {
    "prompt": lambda _, cell: " ".join(cell.split()),
    "seconds": manifest.number,
    "fps": manifest.number,
    "seed": manifest.whole_number,
    "in_place": manifest.answer,
    "loop": manifest.answer,
    "fingers": lambda _, cell: cell.lower(),
    "arm_spacing": manifest.number,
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
        fixed = manifest.answer("fixed", given["fixed"]) if "fixed" in given else None
        facing = manifest.to_plain(given["facing"]) if "facing" in given else None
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

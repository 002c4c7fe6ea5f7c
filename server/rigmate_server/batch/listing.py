"""Reads a list's rows as text, from a spreadsheet's CSV or from JSON."""

import json
from dataclasses import dataclass
from pathlib import Path

from rigmate.core.errors import FileError
from rigmate.formats.disk import blaming
from rigmate.formats.text import EncodingError, check_encoding, column_name, decode, read_table

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Row:
    place: str  # as a message names it
    cells: dict[str, str]  # by column, without the empty ones
    fault: str | None = None


def read_rows(path: Path, encoding: str | None = None) -> list[Row]:
    check_encoding(encoding)
    with blaming(path):
        content = path.read_bytes()
        if content.startswith(WORKBOOK_MARKS):
            raise FileError("it is a workbook; save it as CSV")
        try:
            text = decode(content, encoding)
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

"""Reads a batch's list, from CSV or JSON: its rows as text, and numbers and yes or no as spreadsheets write them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from rigmate.core.errors import FileError, InputError
from rigmate.formats.disk import as_file_error
from rigmate.formats.text import EncodingError, check_encoding, column_name, decode_text, read_table

YES = {"true", "yes", "y", "x", "1", "on", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "истина"}
NO = {"false", "no", "n", "0", "off", "falsch", "faux", "falso", "onwaar", "ложь"}
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Row:
    label: str  # for messages, such as "Line 3"
    cells: dict[str, str]  # by column, without the empty ones
    fault: str | None = None


def read_rows(path: Path, encoding: str | None = None) -> list[Row]:
    check_encoding(encoding)
    with as_file_error(path):
        content = path.read_bytes()
        if content.startswith(WORKBOOK_SIGNATURES):
            raise FileError("it is a workbook; save it as CSV")
        try:
            text = decode_text(content, encoding)
        except EncodingError as error:
            raise FileError(f'{error} ("CSV UTF-8" in Excel), or name its encoding, as in --encoding cp1252') from error
        rows = _read_json(text) if path.suffix.lower() == ".json" else _read_csv(text)
        if not rows:
            raise FileError("it lists no rig")
    return rows


def _read_csv(text: str) -> list[Row]:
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


def _read_json(text: str) -> list[Row]:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(f"line {error.lineno} is not valid JSON ({error.msg})") from error
    if not isinstance(entries, list):
        raise FileError('it must be a list, such as [{"rig": "wolf.glb", "prompt": "runs"}]')
    return [_read_json_entry(f"Entry {number}", entry) for number, entry in enumerate(entries, 1)]


def _read_json_entry(label: str, entry: object) -> Row:
    if not isinstance(entry, dict) or any(isinstance(value, list | dict) for value in entry.values()):
        return Row(label, {}, "It must be an object of texts, numbers, true and false.")
    cells = {column_name(name): str(value).strip() for name, value in entry.items() if value is not None}
    return Row(label, {name: cell for name, cell in cells.items() if cell})


def parse_bool(column: str, cell: str) -> bool:
    if cell.lower() not in YES | NO:
        raise InputError(f"'{column}' must be yes or no, not {cell!r}.")
    return cell.lower() in YES


def normalise_number(cell: str) -> str:
    """A comma is a decimal comma: no column that takes fractions goes up to a thousand."""
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def parse_float(column: str, cell: str) -> float:
    try:
        return float(normalise_number(cell))
    except ValueError:
        raise InputError(f"'{column}' must be a number, not {cell!r}.") from None


def parse_int(column: str, cell: str) -> int:
    """Refuses 1.000, which is 1 or 1000, and 1.2E+09, which has lost its digits."""
    if found := re.fullmatch(r"\+?(\d{1,20})([.,]00?)?", cell):
        return int(found[1])
    raise InputError(f"'{column}' must be a whole number in plain digits, not {cell!r}.")

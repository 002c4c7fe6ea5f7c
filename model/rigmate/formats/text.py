"""Text and tables, as people's programs save them."""

import csv
import io
import json
import re

from ..core.errors import FileError, InputError

DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 30

Line = tuple[int, list[str]]  # where it begins, and its cells


class EncodingError(FileError):
    """The bytes are not text in the encoding that they were read in."""


def decode_text(content: bytes, encoding: str | None = None) -> str:
    """UTF-8, or UTF-16 with its mark. `encoding` is for a file without a mark; a code page is never guessed."""
    marked = json.detect_encoding(content)
    chosen = encoding if encoding and marked == "utf-8" else marked
    try:
        return content.decode(chosen)
    except UnicodeDecodeError as error:
        line = len(split_lines(error.object[: error.start].decode(chosen, "replace")))
        name = chosen.upper().removesuffix("-SIG")
        raise EncodingError(f"line {line} is not {name} text. Save the file as UTF-8") from error


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode("utf-8" if encoding is None else encoding)
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding named {encoding!r}. Give one such as cp1252 or shift_jis.") from None


def split_lines(text: str) -> list[str]:
    """At line ends only: `str.splitlines` also cuts at characters that a name may hold."""
    return re.split(r"\r\n|\r|\n", text)


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def read_table(text: str, key_column: str) -> tuple[list[str], list[Line]]:
    """The header, which is the first line to have that column, and the lines below it that are not empty."""
    lines = io.StringIO(text, newline="").readlines()
    for skipped, line in enumerate(lines[:MOST_TITLE_LINES]):
        delimiter = max(DELIMITERS, key=line.count)  # spreadsheets choose by country
        header = [column_name(cell) for _, cells in _parse_lines([line], delimiter, skipped + 1) for cell in cells]
        if key_column in header:
            return header, _parse_lines(lines[skipped + 1 :], delimiter, skipped + 2)
    raise FileError(f"it has no column {key_column!r}")


def _parse_lines(lines: list[str], delimiter: str, first: int) -> list[Line]:
    reader, found, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [], first
    try:
        for cells in reader:
            found.append((number, [cell.strip() for cell in cells]))
            number = first + reader.line_num
    except csv.Error as error:
        raise FileError(f"line {number} is not CSV ({error})") from error
    # An open quote swallows the rest of the file without a complaint.
    if found and found[-1][0] < number - 1 and "".join(lines[found[-1][0] - first :]).count('"') % 2:
        raise FileError(f"a quote on line {found[-1][0]} is never closed")
    return [line for line in found if any(line[1])]

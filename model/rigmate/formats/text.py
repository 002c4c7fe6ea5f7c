"""Text and tables, as people's programs save them."""

import csv
import io
import json
import re

import charset_normalizer

from ..core.errors import FileError

CODE_PAGES = ["cp1252", "cp1251", "cp932", "gbk", "cp949"]
DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 30

Line = tuple[int, list[str]]  # where it begins, and its cells


def decoded(content: bytes) -> tuple[str, str]:
    """The text, and the encoding to write back in. A code page is only a guess, but the same one restores the bytes."""
    try:
        return content.decode(json.detect_encoding(content)), "utf-8"
    except UnicodeDecodeError as error:
        guess = charset_normalizer.from_bytes(content, cp_isolation=CODE_PAGES, threshold=1).best()
        if guess is None:
            raise FileError("it is not text in a known encoding; save it as UTF-8") from error
        return str(guess), guess.encoding


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def read_table(text: str, key_column: str) -> tuple[list[str], list[Line]]:
    """The header, which is the first line to have that column, and the lines below it that are not empty."""
    lines = io.StringIO(text, newline="").readlines()
    for skipped, line in enumerate(lines[:MOST_TITLE_LINES]):
        delimiter = max(DELIMITERS, key=line.count)  # spreadsheets choose by country
        header = [column_name(cell) for _, cells in _lines([line], delimiter, skipped + 1) for cell in cells]
        if key_column in header:
            return header, _lines(lines[skipped + 1 :], delimiter, skipped + 2)
    raise FileError(f"it has no column {key_column!r}")


def _lines(lines: list[str], delimiter: str, first: int) -> list[Line]:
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

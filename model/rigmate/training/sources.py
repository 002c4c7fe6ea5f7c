"""Finds a folder's clips: those that its tables list, and the files that no table covers."""

import csv
import io
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ..core.errors import FileError
from ..formats.disk import blaming, write_atomically
from ..formats.text import decode, read_table

HELD_OUT_FAMILIES = frozenset(
    {"mannequiny", "godot_robot", "khronos_fox", "q_2017_eagle", "q_2018_whale", "q_farm", "q_robot"}
)
TABLE = "clips.csv"
COLUMNS = ("file", "action", "start_s", "end_s", "morphology", "caption", "caption_by")
MORPHOLOGIES = ("biped", "quadruped", "avian", "marine", "insectoid", "serpentine", "rigid")
MODEL_LABELLED = ("rewritten", "model")
ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False, "": None}


@dataclass(frozen=True)
class Source:
    """A stretch of one animation in one file."""

    path: Path
    animation: str
    start: float
    end: float | None  # None for the animation's own
    caption: str
    morphology: str
    family: str
    held_out: bool | None = None  # None if nothing says

    @property
    def captured(self) -> bool:
        return ".bvh" in map(str.lower, self.path.suffixes)


def list_sources(folder: Path) -> list[Source]:
    """What every clips.csv in the folder lists, at any depth."""
    return [source for table in _tables(folder) for source in _collection(table)]


def unlisted_files(folder: Path) -> list[Path]:
    """A table speaks for its own folder and all below it, so a file that it omits is meant to stay out."""
    covered = {table.parent for table in _tables(folder)}
    return [path for path in _files(folder) if covered.isdisjoint(path.parents)]


def write_table(table: Path, notes: dict[Source, str], folder: Path) -> None:
    """Whole animations, as a clips.csv for `folder`."""
    rows = [[*COLUMNS, "family", "held_out", "note"]]
    for source, note in notes.items():
        held_out = {True: "yes", False: "no", None: ""}[source.held_out]
        stretch = [source.path.relative_to(folder).as_posix(), source.animation, "", ""]
        rows.append([*stretch, source.morphology, source.caption, "name", source.family, held_out, note])
    csv.writer(text := io.StringIO()).writerows(rows)
    write_atomically(table, text.getvalue().encode("utf-8-sig", "replace"))  # Excel needs the mark


def _tables(folder: Path) -> list[Path]:
    return [path for path in _files(folder) if path.name.lower() == TABLE]


def _files(folder: Path) -> Iterator[Path]:
    """All that are not hidden, through links too."""
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder.")
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_new = (real := Path(parent).resolve()) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if is_new and not name.startswith("."))


def _collection(table: Path) -> list[Source]:
    rigs = table.with_name("rigs.csv")
    families = {row["file"]: row["family"] for row in _rows(rigs, ("file", "family"))} if rigs.exists() else {}
    sources: dict[tuple[Path, str, float, float | None], Source] = {}
    for row in _rows(table, COLUMNS):
        path, morphology = table.parent / row["file"].replace("\\", "/"), row["morphology"].lower()
        key = (path, row["action"], *_span(table, row))
        if morphology not in MORPHOLOGIES:
            raise FileError(f"{table}: the morphology of {row['file']!r} must be one of {', '.join(MORPHOLOGIES)}.")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            raise FileError(f"{table} lists {row['file']!r}, which is not in its folder.")
        if key not in sources or row["caption_by"].lower() in MODEL_LABELLED:  # those are plainer than the publishers'
            family = row.get("family") or families.get(row["file"], table.absolute().parent.name)
            sources[key] = Source(*key, row["caption"], morphology, family, _held_out(table, row, path, family))
    return list(sources.values())


def _held_out(table: Path, row: dict[str, str], path: Path, family: str) -> bool | None:
    if (answer := row.get("held_out", "").lower()) not in ANSWERS:
        raise FileError(f"{table}: held_out for {row['file']!r} must be yes, no or empty, not {answer!r}.")
    is_cmu_test = path.parent.name.startswith("cmu") and path.name.partition(".")[0].endswith("7")
    return True if not answer and (family in HELD_OUT_FAMILIES or is_cmu_test) else ANSWERS[answer]


def _span(table: Path, row: dict[str, str]) -> tuple[float, float | None]:
    with suppress(ValueError):
        start, end = float(row["start_s"] or 0), float(row["end_s"]) if row["end_s"] else None
        if 0 <= start <= (start if end is None else end) < math.inf:
            return start, end
    raise FileError(
        f"{table}: the times of {row['file']!r} must be empty or seconds such as 1.5, the end not before the start; "
        f"not {row['start_s']!r} and {row['end_s']!r}."
    )


def _rows(table: Path, columns: tuple[str, ...]) -> list[dict[str, str]]:
    with blaming(table):
        header, lines = read_table(decode(table.read_bytes()), columns[0])
    if missing := [column for column in columns if column not in header]:
        raise FileError(f"{table} has no column {missing[0]!r}. Its first line must name {', '.join(columns)}.")
    return [dict(zip_longest(header, row, fillvalue="")) for _, row in lines]

"""Reads a folder of motion collections: which clips there are, and which are held out."""

import csv
import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ..core.errors import FileError

HELD_OUT_FAMILIES = frozenset(
    {"mannequiny", "godot_robot", "khronos_fox", "q_2017_eagle", "q_2018_whale", "q_farm", "q_robot"}
)
COLUMNS = ("file", "action", "start_s", "end_s", "morphology", "caption", "caption_by")
MORPHOLOGIES = ("biped", "quadruped", "avian", "marine", "insectoid", "serpentine", "rigid")
MODEL_LABELLED = ("rewritten", "model")


@dataclass(frozen=True)
class Source:
    """A stretch of one animation in one file."""

    path: Path
    animation: str
    start: float
    end: float
    caption: str
    morphology: str
    family: str

    @property
    def captured(self) -> bool:
        return ".bvh" in map(str.lower, self.path.suffixes)

    @property
    def held_out(self) -> bool:
        is_cmu = self.path.parent.name.startswith("cmu")
        return self.family in HELD_OUT_FAMILIES or (is_cmu and self.path.name.partition(".")[0].endswith("7"))


def list_sources(folder: Path) -> list[Source]:
    """Each collection is a folder with a clips.csv and, optionally, a rigs.csv that gives the files' families."""
    tables = sorted(folder.glob("*/clips.csv"))
    if not tables:
        raise FileError(f"{folder} holds no collections: no folder in it has a clips.csv.")
    return [source for table in tables for source in _collection(table)]


def _collection(table: Path) -> list[Source]:
    rigs = table.with_name("rigs.csv")
    families = {row["file"]: row["family"] for row in _rows(rigs, ("file", "family"))} if rigs.exists() else {}
    sources: dict[tuple[str, str, float, float], Source] = {}
    for row in _rows(table, COLUMNS):
        key = (row["file"], row["action"], *_span(table, row))
        if row["morphology"] not in MORPHOLOGIES:
            raise FileError(f"{table}: the morphology of {row['file']!r} must be one of {', '.join(MORPHOLOGIES)}.")
        if not (table.parent / row["file"]).is_file():
            raise FileError(f"{table} lists {row['file']!r}, which is not in its folder.")
        if key not in sources or row["caption_by"] in MODEL_LABELLED:  # those are plainer than the publishers'
            family = families.get(row["file"], table.parent.name)
            sources[key] = Source(table.parent / row["file"], *key[1:], row["caption"], row["morphology"], family)
    return list(sources.values())


def _span(table: Path, row: dict[str, str]) -> tuple[float, float]:
    with suppress(ValueError):
        start, end = float(row["start_s"]), float(row["end_s"])
        if 0 <= start <= end < math.inf:
            return start, end
    raise FileError(f"{table}: the times of {row['file']!r} must be seconds such as 1.5, the end not before the start.")


def _rows(table: Path, columns: tuple[str, ...]) -> list[dict[str, str]]:
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            lines = [[cell.strip() for cell in line] for line in csv.reader(file, skipinitialspace=True)]
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise FileError(f"{table} cannot be read as UTF-8 CSV: {error}") from error
    header, *rows = [line for line in lines if any(line)] or [[]]
    header = [name.lower() for name in header]
    if missing := [column for column in columns if column not in header]:
        raise FileError(
            f"{table} has no column {missing[0]!r}. It must start with {','.join(columns)}, commas and all."
        )
    return [dict(zip_longest(header, row, fillvalue="")) for row in rows]

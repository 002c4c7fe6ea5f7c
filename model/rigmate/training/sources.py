"""Reads a folder of motion collections: which clips there are, and which are held out."""

import csv
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import FileError

HELD_OUT_FAMILIES = frozenset(
    {"mannequiny", "godot_robot", "khronos_fox", "q_2017_eagle", "q_2018_whale", "q_farm", "q_robot"}
)
COLUMNS = ("file", "action", "start_s", "end_s", "morphology", "caption", "caption_by")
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
        return ".bvh" in self.path.suffixes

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
        try:
            start, end = float(row["start_s"]), float(row["end_s"])
        except ValueError:
            raise FileError(f"{table}: the times of {row['file']!r} are not numbers such as 1.5.") from None
        key = (row["file"], row["action"], start, end)
        if key not in sources or row["caption_by"] in MODEL_LABELLED:  # those are plainer than the publishers'
            family = families.get(row["file"], table.parent.name)
            sources[key] = Source(table.parent / row["file"], *key[1:], row["caption"], row["morphology"], family)
    return list(sources.values())


def _rows(table: Path, columns: tuple[str, ...]) -> list[dict[str, str]]:
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            if missing := [column for column in columns if column not in (reader.fieldnames or ())]:
                raise FileError(f"{table} has no column {missing[0]!r}; its first line must name {', '.join(columns)}.")
            return [row for row in reader if row["file"].strip()]
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise FileError(f"{table} cannot be read as UTF-8 CSV: {error}") from error

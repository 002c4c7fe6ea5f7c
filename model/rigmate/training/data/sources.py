"""Finds a folder's clips and their labels: from its tables, or inferred for the files that no table covers."""

import csv
import hashlib
import io
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from ...anatomy.binding import Binding
from ...anatomy.body import Part, Plan
from ...anatomy.name_hints import Hint
from ...core.errors import FileError
from ...core.limits import MAX_CAPTION_SECONDS
from ...core.skeleton import Skeleton
from ...formats import RigFile
from ...formats.disk import as_file_error, write_atomically
from ...formats.text import decode_text, read_table
from ...models.features import FPS
from ...tasks.captions.caption import caption_bound
from ...tasks.captions.result import POSE, SURE
from .captions import Captioner, words_in

HELD_OUT_FAMILIES = frozenset(
    {"mannequiny", "godot_robot", "khronos_fox", "q_2017_eagle", "q_2018_whale", "q_farm", "q_robot"}
)
TABLE = "clips.csv"
COLUMNS = ("file", "action", "start_s", "end_s", "morphology", "caption", "caption_by")
MORPHOLOGIES = ("biped", "quadruped", "avian", "marine", "insectoid", "serpentine", "rigid")
MODEL_LABELLED = ("rewritten", "model")
ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False, "": None}
FEWEST_SNAKE_JOINTS = 8


@dataclass(frozen=True)
class ClipEntry:
    """A stretch of one animation in one file."""

    path: Path
    animation: str
    start: float
    end: float | None  # None for the animation's own
    caption: str
    morphology: str
    family: str
    held_out: bool | None = None  # None if nothing says
    is_model_labelled: bool = False  # it was inferred, and its caption is from its motion

    @property
    def captured(self) -> bool:
        return ".bvh" in map(str.lower, self.path.suffixes)


def list_entries(folder: Path) -> list[ClipEntry]:
    """What every clips.csv in the folder lists, at any depth."""
    return [entry for table in _tables(folder) for entry in _read_entries(table)]


def unlisted_files(folder: Path) -> list[Path]:
    """A table speaks for its own folder and all below it, so a file that it omits is meant to stay out."""
    covered = {table.parent for table in _tables(folder)}
    return [path for path in _files(folder) if covered.isdisjoint(path.parents)]


def infer_entries(rig: RigFile, binding: Binding, captioner: Captioner) -> list[ClipEntry]:
    """Works out, for a file that no table lists, what a table would have said."""
    stem = _stem(rig.path)
    morphology, family = infer_morphology(binding, [stem, *rig.clip_names]), family_of(rig.skeleton)
    entries = []
    for clip in rig.clip_names:
        # A file of several clips is named after its character, not after what it does.
        caption = captioner.caption([clip, stem] if len(rig.clip_names) == 1 else [clip], morphology)
        for name in (stem, rig.path.parent.name):
            caption = caption or captioner.known(words_in(name), morphology) or ""
        entries.append(ClipEntry(rig.path, clip, 0.0, None, caption, morphology, family))
    return entries


def caption_entry(entry: ClipEntry, rig: RigFile, binding: Binding) -> list[ClipEntry]:
    """For one whose names say nothing: an entry for each action that its motion surely shows."""
    motion = rig.clip(entry.animation, FPS)
    if motion.seconds > MAX_CAPTION_SECONDS:
        return []
    with as_file_error(rig.path, f"caption the clip {entry.animation!r} of"):
        found = caption_bound(binding, binding.stance.from_rig(motion))
    steps = [step for step in found.steps if step.confidence >= SURE and step.action != POSE]
    morphology = infer_morphology(binding, [_stem(rig.path), *rig.clip_names, *(step.action for step in steps)])
    entries = []
    for step in steps:
        end = None if step.end - step.start > motion.seconds - 0.5 / FPS else step.end
        own = replace(entry, start=step.start, end=end, morphology=morphology, is_model_labelled=True)
        entries.append(replace(own, caption=step.action))
    return entries


def infer_morphology(binding: Binding, names: list[str]) -> str:
    """By its build. Without legs, a fish, a bird and a snake can be built alike, so the clips' `names` have a say."""
    body, tree = binding.body, binding.core.tree
    hints = [tree.hints[joint] for joint in tree.parents]
    has_wings, has_fins, has_arms = (any(kind in hint for hint in hints) for kind in (Hint.WING, Hint.FIN, Hint.ARM))
    words = {word for name in names for word in words_in(name)}
    flies = bool(words & {"fly", "flying", "flap", "glide"})
    match body.plan:
        case Plan.MANY_LEGS:
            return "insectoid"
        case Plan.FOUR_LEGS:
            return "avian" if has_wings else "quadruped"
        case Plan.HUMANOID | Plan.TWO_LEGS:
            return "avian" if (has_wings or flies) and not has_arms else "biped"
    if has_fins or words & {"swim", "swimming"}:
        return "marine"
    if has_wings or flies:
        return "avian"
    if binding.is_fixed or not body.bones_of(Part.TAIL):
        return "rigid"
    return "marine" if body.bones_of(Part.ARM, 1) or len(hints) < FEWEST_SNAKE_JOINTS else "serpentine"


def family_of(skeleton: Skeleton) -> str:
    """The same for rigs with the same joints, whatever their order, proportions and namespace."""
    names = [name.rpartition(":")[2] for name in skeleton.names]
    links = sorted((name, names[up] if up >= 0 else "") for name, up in zip(names, skeleton.parents, strict=True))
    return f"skeleton_{hashlib.sha256(ascii(links).encode()).hexdigest()[:6]}"


def write_table(table: Path, notes: dict[ClipEntry, str], folder: Path) -> None:
    """As a clips.csv for `folder`."""
    rows = [[*COLUMNS, "family", "held_out", "note"]]
    for entry, note in notes.items():
        held_out = {True: "yes", False: "no", None: ""}[entry.held_out]
        times = ["", ""] if entry.end is None else [f"{entry.start:g}", f"{entry.end:g}"]
        stretch = [entry.path.relative_to(folder).as_posix(), entry.animation, *times]
        author = "model" if entry.is_model_labelled else "name"
        rows.append([*stretch, entry.morphology, entry.caption, author, entry.family, held_out, note])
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


def _read_entries(table: Path) -> list[ClipEntry]:
    rigs = table.with_name("rigs.csv")
    families = {row["file"]: row["family"] for row in _read_rows(rigs, ("file", "family"))} if rigs.exists() else {}
    entries: dict[tuple[Path, str, float, float | None], ClipEntry] = {}
    for row in _read_rows(table, COLUMNS):
        path, morphology = table.parent / row["file"].replace("\\", "/"), row["morphology"].lower()
        key = (path, row["action"], *_parse_span(table, row))
        if morphology not in MORPHOLOGIES:
            raise FileError(f"{table}: the morphology of {row['file']!r} must be one of {', '.join(MORPHOLOGIES)}.")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            raise FileError(f"{table} lists {row['file']!r}, which is not in its folder.")
        if key not in entries or row["caption_by"].lower() in MODEL_LABELLED:  # those are plainer than the publishers'
            family = row.get("family") or families.get(row["file"], table.absolute().parent.name)
            entries[key] = ClipEntry(
                *key, row["caption"], morphology, family, _parse_held_out(table, row, path, family)
            )
    return list(entries.values())


def _parse_held_out(table: Path, row: dict[str, str], path: Path, family: str) -> bool | None:
    if (answer := row.get("held_out", "").lower()) not in ANSWERS:
        raise FileError(f"{table}: held_out for {row['file']!r} must be yes, no or empty, not {answer!r}.")
    is_cmu_test = path.parent.name.startswith("cmu") and path.name.partition(".")[0].endswith("7")
    return True if not answer and (family in HELD_OUT_FAMILIES or is_cmu_test) else ANSWERS[answer]


def _parse_span(table: Path, row: dict[str, str]) -> tuple[float, float | None]:
    with suppress(ValueError):
        start, end = float(row["start_s"] or 0), float(row["end_s"]) if row["end_s"] else None
        if 0 <= start <= (start if end is None else end) < math.inf:
            return start, end
    raise FileError(
        f"{table}: the times of {row['file']!r} must be empty or seconds such as 1.5, the end not before the start; "
        f"not {row['start_s']!r} and {row['end_s']!r}."
    )


def _read_rows(table: Path, columns: tuple[str, ...]) -> list[dict[str, str]]:
    with as_file_error(table):
        header, lines = read_table(decode_text(table.read_bytes()), columns[0])
    if missing := [column for column in columns if column not in header]:
        raise FileError(f"{table} has no column {missing[0]!r}. Its first line must name {', '.join(columns)}.")
    return [dict(zip_longest(header, row, fillvalue="")) for _, row in lines]


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".xz" else path.stem

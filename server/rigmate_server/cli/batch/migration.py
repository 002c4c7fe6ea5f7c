"""Upgrades journals of format 1, which identified a file by its size and time and a rig by its name."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ... import console
from .records import ClipRequest, Entry, FileStamp, JournalData, hash_file

LATER_SETTINGS = {"overlap": 1.0, "speed": None, "direction": None, "turn": None}  # as a row has them by default


class OldEntry(BaseModel):
    asked: dict[str, object]
    seed: int
    written: FileStamp | None


class OldJournalData(BaseModel):
    format_version: Literal[1] = 1
    outputs: dict[str, OldEntry] = {}


def migrate(old: OldJournalData, folder: Path, to_key: Callable[[Path], str]) -> JournalData:
    """`to_key` is for outputs outside the folder, which had absolute paths."""
    outputs = {folder / key: entry for key, entry in old.outputs.items()}
    return JournalData(outputs={to_key(path): _migrate_entry(entry, path) for path, entry in outputs.items()})


def _migrate_entry(old: OldEntry, output: Path) -> Entry:
    settings = dict(old.asked)
    own = {name: settings.pop(name, None) for name in ("rig", "rig_stamp", "seed")}
    request = ClipRequest.model_validate(own | {"rig_sha256": "", "settings": LATER_SETTINGS | settings})
    is_untouched = output.is_file() and _read_stamp(output) == old.written
    sha256 = hash_file(output) if is_untouched else None
    return Entry(request=request, seed=old.seed, sha256=sha256, is_finished=old.written is not None, listing=None)


def identify_rigs(content: JournalData, rigs: dict[tuple[Path, str], ClipRequest]) -> None:
    """Ties migrated entries to the list's rigs. There is a request for each rig and suffix of output."""
    doubtful = set()
    for key, entry in content.outputs.items():
        old, suffix = entry.request, Path(key).suffix.lower()
        if (stamp := old.rig_stamp) is None:
            continue
        stamps = {path: _read_stamp(path) for path, kind in rigs if (path.name, kind) == (old.rig, suffix)}
        if not stamps:
            continue
        path, now = max(stamps.items(), key=lambda each: (each[1] == stamp, each[1][0] == stamp[0]))
        request = rigs[path, suffix]
        old.rig, old.rig_stamp = request.rig, None
        if (old.settings.get("fingers"), request.settings["fingers"]) == ("relaxed", "auto"):
            old.settings["fingers"] = "auto"  # both are what a row gets if it does not say
        if now[0] == stamp[0]:  # copying or touching a rig changes its time, and must not cost its clips
            old.rig_sha256 = request.rig_sha256
            doubtful |= {path} if now != stamp else set()
    for path in sorted(doubtful):
        console.warn(
            f"{path} has the size that the old journal noted, but another date. Its clips are kept. "
            "If the rig has changed, delete them: they are then made again with their seeds."
        )


def _read_stamp(path: Path) -> FileStamp:
    status = path.stat()
    return status.st_size, status.st_mtime_ns

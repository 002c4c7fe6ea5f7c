"""The records that a batch's journal stores, and the hashes in them."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from rigmate.formats import RigFile
from rigmate.formats.disk import as_file_error

FileStamp = tuple[int, int]  # a file's size, and when it was last changed


class ClipRequest(BaseModel):
    """All that decides a clip, but for a seed that is drawn at random."""

    rig: str  # its path from the journal's folder
    rig_sha256: str  # of its content, and that of its files that go into the clip
    seed: int | None  # the row's own
    settings: dict[str, object]  # with the model, the corrections and how the rig is read
    rig_stamp: FileStamp | None = None  # from format 1, until the rig is met again; `rig` is then only its name


class Record(BaseModel):
    """One clip that was written."""

    request: ClipRequest
    seed: int
    sha256: str | None  # of the file; None if format 1 left that in doubt


class Entry(Record):
    """The latest clip under one name."""

    is_finished: bool  # False from just before the file is written until just after
    listing: str | None  # the list that last asked for it, from the journal's folder; None from format 1
    is_listed: bool = True  # whether that list still had its row when it was last run
    earlier: list[Record] = []


class JournalData(BaseModel):
    format_version: Literal[2] = 2
    outputs: dict[str, Entry] = {}  # by path from the journal's folder


def hash_file(path: Path) -> str:
    with as_file_error(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_rig(rig: RigFile, suffix: str) -> str:
    """Of all that goes into such an output. Without the paths, so that a project can be moved."""
    with as_file_error(rig.path):
        files = rig.list_files_read(suffix)
        used = [hash_file(file) for file in files if rig.folders.contains(file) and file.is_file()]
    return hashlib.sha256(" ".join([hash_file(rig.path), *used]).encode()).hexdigest()

"""What a batch has written, so that it can go on after an interruption, and replaces no file but its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from rigmate.core.errors import FileError
from rigmate.formats.disk import blaming, write_atomically

from .shots import Shot

NAME = "rigmate-batch.json"

Stamp = tuple[int, int]  # a file's size, and when it was last changed


class Entry(BaseModel):
    asked: dict[str, object]
    seed: int
    written: Stamp | None  # None from just before the file is written until just after


class Content(BaseModel):
    format_version: Literal[1] = 1
    outputs: dict[str, Entry] = {}


class Journal:
    def __init__(self, folder: Path, model: str) -> None:
        self._path, self._model = folder / NAME, model
        self._rig_stamp = cache(_stamp)  # as first seen: a rig may be saved again while its clip is made
        with blaming(self._path):
            try:
                self._content = Content.model_validate_json(self._path.read_bytes() if self._path.exists() else "{}")
            except ValidationError as error:
                raise FileError("it is damaged, or from a later Rigmate; choose another folder") from error

    def is_done(self, shot: Shot) -> bool:
        """A clip that has been edited since still counts."""
        entry, asked = self._content.outputs.get(self._key(shot)), self._asked(shot)
        return bool(entry and entry.written and entry.asked == asked and shot.output.exists())

    def may_replace(self, shot: Shot) -> bool:
        entry = self._content.outputs.get(self._key(shot))
        return not shot.output.exists() or bool(entry and entry.written in (None, _stamp(shot.output)))

    @contextmanager
    def writing(self, shot: Shot, seed: int) -> Iterator[None]:
        """Claims the file beforehand, since the run may be killed just after it is written."""
        key, asked = self._key(shot), self._asked(shot)
        earlier = self._content.outputs.get(key)
        self._note(key, Entry(asked=asked, seed=seed, written=None))
        try:
            yield
        except Exception:
            self._note(key, earlier)
            raise
        self._note(key, Entry(asked=asked, seed=seed, written=_stamp(shot.output)))

    def _note(self, key: str, entry: Entry | None) -> None:
        if entry:
            self._content.outputs[key] = entry
        else:
            del self._content.outputs[key]
        write_atomically(self._path, self._content.model_dump_json(indent=1).encode())

    def _key(self, shot: Shot) -> str:
        """From the journal's folder, so that a project can be moved."""
        output, folder = shot.output.parent.resolve() / shot.output.name, self._path.parent.resolve()
        return (output.relative_to(folder) if output.is_relative_to(folder) else output).as_posix()

    def _asked(self, shot: Shot) -> dict[str, object]:
        rig = {"rig": shot.rig.name, "rig_stamp": list(self._rig_stamp(shot.rig)), "model": self._model}
        return rig | shot.settings.model_dump() | vars(shot.corrections) | shot.reading


def _stamp(path: Path) -> Stamp:
    with blaming(path):
        status = path.stat()
    return status.st_size, status.st_mtime_ns

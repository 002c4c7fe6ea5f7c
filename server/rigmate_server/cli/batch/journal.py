"""What a batch has written, so that it can go on after an interruption, and replaces no file but its own."""

import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rigmate.core.errors import FileError
from rigmate.formats.disk import as_file_error, write_atomically

from .migration import OldJournalData, identify_rigs, migrate
from .records import ClipRequest, Entry, JournalData, Record, hash_file

JOURNAL_FILE = "rigmate-batch.json"


class Journal:
    def __init__(self, folder: Path, manifest: Path) -> None:
        self.folder, self._path = folder, folder / JOURNAL_FILE
        self.manifest_key = self.to_key(manifest)
        with as_file_error(self._path):
            self._saved = self._path.read_bytes() if self._path.exists() else None
            try:
                content: JournalData | OldJournalData = TypeAdapter(JournalData | OldJournalData).validate_json(
                    "{}" if self._saved is None else self._saved
                )
                self._content = (
                    migrate(content, folder, self.to_key) if isinstance(content, OldJournalData) else content
                )
            except ValidationError as error:
                raise FileError("it is damaged, or from a later Rigmate; choose another folder") from error

    @property
    def entries(self) -> dict[str, Entry]:
        return self._content.outputs

    def to_key(self, path: Path) -> str:
        """From the journal's folder, so that a project can be moved."""
        whole = path.parent.resolve() / path.name
        try:
            key = Path(os.path.relpath(whole, self.folder.resolve())).as_posix()
        except ValueError:  # on another drive
            key = whole.as_posix()
        return key.encode(errors="backslashreplace").decode()  # a file's name need not be text

    def identify_rigs(self, rigs: dict[tuple[Path, str], ClipRequest]) -> None:
        identify_rigs(self._content, rigs)

    def mark_listed(self, keys: set[str], faulty_rigs: Iterable[Path]) -> None:
        """These are the clips that the list has rows for now. Its others are never replaced."""
        in_doubt = set(map(self.to_key, faulty_rigs))  # a row that could not be read has not been deleted
        for key, entry in self.entries.items():
            if key in keys:
                entry.listing, entry.is_listed = self.manifest_key, True
            elif entry.request.rig in in_doubt or entry.request.rig_stamp:
                continue
            elif entry.listing in (None, self.manifest_key):
                entry.listing, entry.is_listed = self.manifest_key, False
        if self.entries:
            self._save()

    def is_untouched(self, output: Path) -> bool:
        """Whether the file is just as a batch wrote it."""
        entry = self.entries.get(self.to_key(output))
        if entry is None or not output.is_file():
            return False
        return hash_file(output) in [record.sha256 for record in (entry, *entry.earlier)]

    def write(self, output: Path, content: bytes, request: ClipRequest, seed: int) -> None:
        """Notes the clip beforehand, since the run may be killed just after it is written."""
        key = self.to_key(output)
        digest, old = sha256(content).hexdigest(), self.entries.get(key)
        entry = Entry(request=request, seed=seed, sha256=digest, is_finished=False, listing=self.manifest_key)
        if old:
            records = [*old.earlier, Record(request=old.request, seed=old.seed, sha256=old.sha256)]
            entry.earlier = [each for each in records if (each.request, each.sha256) != (request, digest)]
        self.entries[key] = entry
        try:
            self._save()
            write_atomically(output, content)
            entry.is_finished = True
        except FileError:
            if old:
                self.entries[key] = old
            else:
                del self.entries[key]
            raise
        finally:
            self._save()

    def _save(self) -> None:
        if (content := self._content.model_dump_json(indent=1).encode()) != self._saved:
            write_atomically(self._path, content)
            self._saved = content

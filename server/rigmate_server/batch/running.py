"""Works a list off, a few rows at a time. A row that fails leaves the others running."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

from filelock import FileLock, Timeout

import rigmate
from rigmate.core.errors import FileError, RigmateError
from rigmate.core.progress import Progress, silent
from rigmate.formats import RigFile
from rigmate.formats.disk import blaming, make_folder

from .. import console
from ..animating import clip_name
from ..blender_files import check_output, corrections_for, open_rig
from ..schemas import Settings
from ..work import generate_take
from .journal import Journal
from .listing import Row, read_rows
from .shots import COLUMNS, Shot, ShotReader

AT_ONCE = 8
LOCK = ".rigmate-batch.lock"


class Batch:
    def __init__(self, listing: Path, folder: Path, defaults: Settings, model_name: str, overwrite: bool) -> None:
        self._listing, self._folder, self._defaults = listing, folder, defaults
        self._model_name, self._overwrite = model_name, overwrite
        self._counts: Counter[str] = Counter()

    def run(self, load_model: Callable[[], "rigmate.Model"]) -> bool:
        """Whether every row now has its clip."""
        rows = read_rows(self._listing)
        if unknown := sorted({name for row in rows for name in row.cells} - set(COLUMNS)):
            console.warn(f"Passed over: {', '.join(map(repr, unknown))}. The columns are {', '.join(COLUMNS)}.")
        make_folder(self._folder)
        with _locked(self._folder):
            journal = Journal(self._folder, self._model_name)
            if shots := self._still_to_do(rows, journal):
                with console.show_progress() as progress:
                    progress("Loading the model", 0)
                    (model := load_model()).prepare(progress)
                    self._make(model, shots, journal, progress)
        console.say("Written: {written}. Done before: {kept}. Failed: {failed}.".format_map(self._counts))
        return not self._counts["failed"]

    def _still_to_do(self, rows: list[Row], journal: Journal) -> list[Shot]:
        reader, shots, wanted = ShotReader(self._listing.parent, self._folder, self._defaults), [], []
        for row in rows:
            with self._failing_alone(row.place):
                shots.append(reader.read(row))
        rigs = {shot.rig.resolve() for shot in shots}
        for shot in shots:
            with self._failing_alone(shot.place):
                if journal.is_done(shot) and not self._overwrite:
                    self._counts["kept"] += 1
                    continue
                self._check(shot, rigs, journal)
                wanted.append(shot)
        return sorted(wanted, key=lambda shot: shot.rig)  # those of one rig are sampled together

    def _check(self, shot: Shot, rigs: set[Path], journal: Journal) -> None:
        with blaming(shot.rig):
            shot.rig.open("rb").close()
        if shot.output.resolve() in rigs:
            raise FileError(f"{shot.output} is one of the list's rigs, which are never changed.")
        make_folder(shot.output.parent)
        check_output(shot.rig, shot.output)
        self._require_replaceable(shot, journal)

    def _require_replaceable(self, shot: Shot, journal: Journal) -> None:
        if not (self._overwrite or journal.may_replace(shot)):
            raise FileError(f"{shot.output} exists, and is not as a batch left it. Move it, or pass --overwrite.")

    def _make(self, model: "rigmate.Model", shots: list[Shot], journal: Journal, progress: Progress) -> None:
        from rigmate.network.together import run_together  # it imports torch

        opened = lru_cache(maxsize=1)(open_rig)
        for first in range(0, len(shots), AT_ONCE):
            progress("Animating", first / len(shots))
            ready, tasks = [], []
            for shot in shots[first : first + AT_ONCE]:
                with self._failing_alone(shot.place):
                    rig = opened(shot.rig, **shot.reading)
                    corrections = corrections_for(rig, shot.corrections)
                    tasks.append(partial(generate_take, model, rig.skeleton, shot.settings, silent, corrections))
                    ready.append((shot, rig))
            for (shot, rig), outcome in zip(ready, run_together(tasks), strict=True):
                with self._failing_alone(shot.place):
                    self._save(shot, rig, outcome.result(), journal)

    def _save(self, shot: Shot, rig: RigFile, take: "rigmate.Take", journal: Journal) -> None:
        for warning in take.warnings:
            console.warn(f"{shot.place}: {warning}")
        self._require_replaceable(shot, journal)  # hours may have passed since the first look
        with journal.writing(shot, take.seed):
            rig.save(shot.output, take.motion, clip_name(shot.settings, take.model))
        console.say(f"{shot.place}: wrote {shot.output}, {len(take.motion)} frames, seed {take.seed}.")
        self._counts["written"] += 1

    @contextmanager
    def _failing_alone(self, place: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            console.fail(f"{place}: {error if isinstance(error, RigmateError | OSError) else repr(error)}")
            self._counts["failed"] += 1


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise FileError(f"Another batch is writing to {folder}. Wait for it, or choose another folder.") from None
    with held:
        yield

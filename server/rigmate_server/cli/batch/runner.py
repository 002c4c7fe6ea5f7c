"""Works a list off, a few rows at a time. A row that fails leaves the others running."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

import rigmate
from rigmate.core.errors import FileError, RigmateError
from rigmate.core.progress import Progress, silent
from rigmate.formats import RigFile
from rigmate.formats.access import check_folders
from rigmate.formats.disk import make_folder

from ... import console
from ...generate import generate_take
from ...schemas import Settings
from ..animate import clip_name
from ..blender import corrections_for, open_rig
from ..blender.rig_file import BlenderFile
from ..outputs import Inputs, ask_to_replace
from .journal import Journal
from .manifest import COLUMNS, Row, Shot, ShotReader, read_rows
from .planning import Plan, make_request, plan_rows
from .records import hash_rig

AT_ONCE = 8
LOCK = ".rigmate-batch.lock"


@dataclass
class Batch:
    listing: Path
    folder: Path
    defaults: Settings
    model_name: str
    overwrite: bool = False
    encoding: str | None = None
    allow_folders: Sequence[Path] = ()
    _counts: Counter[str] = field(default_factory=Counter, init=False)
    _inputs: Inputs = field(default_factory=Inputs, init=False)
    _agreed: set[Path] = field(default_factory=set, init=False)  # the files that the user said may be replaced
    _opened: dict[tuple[Path, str], RigFile] = field(default_factory=dict, init=False)

    def run(self, load_model: Callable[[], "rigmate.Model"]) -> bool:
        """Whether every row now has its clip."""
        rows = read_rows(self.listing, self.encoding)
        check_folders(self.allow_folders)  # once, and not for every row
        if unknown := sorted({name for row in rows for name in row.cells} - set(COLUMNS)):
            console.warn(f"Passed over: {', '.join(map(repr, unknown))}. The columns are {', '.join(COLUMNS)}.")
        make_folder(self.folder)
        with _locked(self.folder):
            journal = Journal(self.folder, self.listing)
            if plans := self._still_to_do(self._plan(rows, journal), journal):
                with console.show_progress() as progress:
                    progress("Loading the model", 0)
                    (model := load_model()).prepare(progress)
                    self._make(model, plans, journal, progress)
        console.say("Written: {written}. Done before: {kept}. Failed: {failed}.".format_map(self._counts))
        return not self._counts["failed"]

    def _plan(self, rows: list[Row], journal: Journal) -> list[Plan]:
        reader, shots, rigs = ShotReader(self.listing.parent, self.folder, self.defaults), [], {}
        self._inputs.add(self.listing, "the list")
        for row in rows:
            with suppress(RigmateError, KeyError):  # even a faulty row's rig is an input
                rigs[row.place] = reader.locate_rig(row)
                self._inputs.add(rigs[row.place], "one of the list's rigs")
            with self._failing_alone(row.place):
                shots.append(reader.read(row))
        requests, digests = {}, {}
        for shot in sorted(shots, key=lambda shot: shot.rig):
            with self._failing_alone(shot.place):
                rig = self._open(shot)
                if (key := (shot.rig, shot.suffix)) not in digests:
                    self._inputs.add_files_of(rig)
                    digests[key] = hash_rig(rig, shot.suffix)
                requests[shot.place] = make_request(shot, digests[key], self.model_name, journal)
        for path in set(rigs.values()) - {shot.rig for shot in shots}:
            with suppress(RigmateError):
                self._inputs.add_files_of(open_rig(path, allow_folders=self.allow_folders))
        faulty = [path for place, path in rigs.items() if place not in requests]
        return plan_rows([(shot, requests[shot.place]) for shot in shots if shot.place in requests], journal, faulty)

    def _open(self, shot: Shot) -> RigFile:
        """Keeps the latest rig, and those from Blender, which are slow to open and small."""
        key = shot.rig, repr(shot.reading)
        if key not in self._opened:
            self._opened = {key: rig for key, rig in self._opened.items() if isinstance(rig, BlenderFile)}
            self._opened[key] = open_rig(shot.rig, **shot.reading, allow_folders=self.allow_folders)
        return self._opened[key]

    def _still_to_do(self, plans: list[Plan], journal: Journal) -> list[Plan]:
        wanted = []
        for plan in sorted(plans, key=lambda plan: plan.shot.rig):  # those of one rig are sampled together
            with self._failing_alone(plan.shot.place):
                if plan.is_done and not self.overwrite:
                    self._counts["kept"] += 1
                    continue
                self._check(plan, journal)
                wanted.append(plan)
        return wanted

    def _check(self, plan: Plan, journal: Journal) -> None:
        if plan.fault:
            raise FileError(plan.fault)
        self._inputs.refuse(plan.output)
        make_folder(plan.output.parent)
        self._open(plan.shot).check_output(plan.output)
        if not self._is_free(plan, journal) and ask_to_replace(plan.output):
            self._agreed.add(plan.output)
        self._require_free(plan, journal)

    def _is_free(self, plan: Plan, journal: Journal) -> bool:
        if self.overwrite or plan.output in self._agreed or not os.path.lexists(plan.output):
            return True
        return plan.entry is not None and journal.is_untouched(plan.output)

    def _require_free(self, plan: Plan, journal: Journal) -> None:
        if not self._is_free(plan, journal):
            raise FileError(f"{plan.output} exists, and is not as this row left it. Move it, or pass --overwrite.")

    def _make(self, model: "rigmate.Model", plans: list[Plan], journal: Journal, progress: Progress) -> None:
        from rigmate.network.dynamic_batching import run_together  # it imports torch

        for first in range(0, len(plans), AT_ONCE):
            progress("Animating", first / len(plans))
            ready, tasks = [], []
            for plan in plans[first : first + AT_ONCE]:
                with self._failing_alone(plan.shot.place):
                    rig, settings = self._open(plan.shot), plan.shot.settings.model_copy(update={"seed": plan.seed})
                    corrections = corrections_for(rig, plan.shot.corrections)
                    tasks.append(partial(generate_take, model, rig.skeleton, settings, silent, corrections))
                    ready.append((plan, rig))
            for (plan, rig), outcome in zip(ready, run_together(tasks), strict=True):
                with self._failing_alone(plan.shot.place):
                    self._save(plan, rig, outcome.result(), journal)

    def _save(self, plan: Plan, rig: RigFile, take: "rigmate.Take", journal: Journal) -> None:
        for warning in take.warnings:
            console.warn(f"{plan.shot.place}: {warning}")
        content = rig.encode(plan.output, take.motion, clip_name(plan.shot.settings, take.model))
        self._require_free(plan, journal)  # hours may have passed since the first look
        journal.write(plan.output, content, plan.request, take.seed)
        console.say(f"{plan.shot.place}: wrote {plan.output}, {len(take.motion)} frames, seed {take.seed}.")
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

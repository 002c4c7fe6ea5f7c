"""Generates a list's clips, a few rows at a time. A row that fails leaves the others running."""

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
from ...schemas.generate import Settings
from ..animate import name_clip
from ..armature_choice import choosing_with
from ..blender import open_rig, resolve_corrections
from ..blender.rig_file import BlenderFile
from ..doubts import Doubts
from ..outputs import InputFiles, ask_to_replace
from .clip_spec import COLUMNS, ClipSpec, ClipSpecReader
from .journal import Journal
from .manifest import Row, read_rows
from .planning import Plan, make_request, plan_rows
from .records import hash_rig

ROWS_AT_ONCE = 8
LOCK_FILE = ".rigmate-batch.lock"


@dataclass
class BatchRunner:
    manifest: Path
    folder: Path
    defaults: Settings
    model_name: str
    overwrite: bool = False
    encoding: str | None = None
    allow_folders: Sequence[Path] = ()
    _counts: Counter[str] = field(default_factory=Counter, init=False)
    _inputs: InputFiles = field(default_factory=InputFiles, init=False)
    _replaceable: set[Path] = field(default_factory=set, init=False)  # the files that the user said may be replaced
    _readings: dict[str, tuple["rigmate.Corrections", Doubts]] = field(default_factory=dict, init=False)  # by row
    _opened: dict[tuple[Path, str], RigFile] = field(default_factory=dict, init=False)

    def run(self, load_model: Callable[[], "rigmate.Model"]) -> bool:
        """Whether every row now has its clip."""
        rows = read_rows(self.manifest, self.encoding)
        check_folders(self.allow_folders)  # once, and not for every row
        if unknown := sorted({name for row in rows for name in row.cells} - set(COLUMNS)):
            console.warn(f"Passed over: {', '.join(map(repr, unknown))}. The columns are {', '.join(COLUMNS)}.")
        make_folder(self.folder)
        with _lock_folder(self.folder):
            journal = Journal(self.folder, self.manifest)
            if plans := self._select_pending(self._plan(rows, journal), journal):
                with console.show_progress() as progress:
                    progress("Loading the model", 0)
                    (model := load_model()).prepare(progress)
                    self._generate(model, plans, journal, progress)
        console.say("Written: {written}. Done before: {kept}. Failed: {failed}.".format_map(self._counts))
        return not self._counts["failed"]

    def _plan(self, rows: list[Row], journal: Journal) -> list[Plan]:
        reader, specs, rigs = ClipSpecReader(self.manifest.parent, self.folder, self.defaults), [], {}
        self._inputs.add(self.manifest, "the list")
        for row in rows:
            with suppress(RigmateError, KeyError):  # even a faulty row's rig is an input
                rigs[row.label] = reader.locate_rig(row)
                self._inputs.add(rigs[row.label], "one of the list's rigs")
            with self._catch_row_error(row.label):
                specs.append(reader.read(row))
        requests, digests = {}, {}
        for spec in sorted(specs, key=lambda spec: spec.rig):
            with self._catch_row_error(spec.label):
                rig = self._open(spec)
                if (key := (spec.rig, spec.suffix)) not in digests:
                    self._inputs.add_files_of(rig)
                    digests[key] = hash_rig(rig, spec.suffix)
                requests[spec.label] = make_request(spec, digests[key], self.model_name, journal)
        for path in set(rigs.values()) - {spec.rig for spec in specs}:
            with suppress(RigmateError):
                self._inputs.add_files_of(open_rig(path, allow_folders=self.allow_folders))
        faulty = [path for label, path in rigs.items() if label not in requests]
        return plan_rows([(spec, requests[spec.label]) for spec in specs if spec.label in requests], journal, faulty)

    def _open(self, spec: ClipSpec) -> RigFile:
        """Keeps the latest rig, and those from Blender, which are slow to open and small."""
        key = spec.rig, repr(spec.read_options)
        if key not in self._opened:
            self._opened = {key: rig for key, rig in self._opened.items() if isinstance(rig, BlenderFile)}
            with choosing_with("the armature column"):
                self._opened[key] = open_rig(spec.rig, **spec.read_options, allow_folders=self.allow_folders)
        return self._opened[key]

    def _select_pending(self, plans: list[Plan], journal: Journal) -> list[Plan]:
        pending = []
        for plan in sorted(plans, key=lambda plan: plan.spec.rig):  # those of one rig are sampled together
            with self._catch_row_error(plan.spec.label):
                if plan.is_done and not self.overwrite:
                    self._counts["kept"] += 1
                    continue
                self._check(plan, journal)
                self._read_rig(plan.spec)
                pending.append(plan)
        return pending

    def _read_rig(self, spec: ClipSpec) -> None:
        rig, doubts = self._open(spec), Doubts(f"{spec.label}: ")
        corrections = resolve_corrections(rig, spec.corrections)
        doubts.tell_of_rig(rig.skeleton, corrections)
        self._readings[spec.label] = corrections, doubts

    def _check(self, plan: Plan, journal: Journal) -> None:
        if plan.fault:
            raise FileError(plan.fault)
        self._inputs.check_not_input(plan.output)
        make_folder(plan.output.parent)
        self._open(plan.spec).check_output(plan.output)
        if not self._may_write(plan, journal) and ask_to_replace(plan.output):
            self._replaceable.add(plan.output)
        self._check_may_write(plan, journal)

    def _may_write(self, plan: Plan, journal: Journal) -> bool:
        if self.overwrite or plan.output in self._replaceable or not os.path.lexists(plan.output):
            return True
        return plan.entry is not None and journal.is_untouched(plan.output)

    def _check_may_write(self, plan: Plan, journal: Journal) -> None:
        if not self._may_write(plan, journal):
            raise FileError(f"{plan.output} exists, and is not as this row left it. Move it, or pass --overwrite.")

    def _generate(self, model: "rigmate.Model", plans: list[Plan], journal: Journal, progress: Progress) -> None:
        from rigmate.network.dynamic_batching import run_together  # it imports torch

        for first in range(0, len(plans), ROWS_AT_ONCE):
            progress("Animating", first / len(plans))
            ready, tasks = [], []
            for plan in plans[first : first + ROWS_AT_ONCE]:
                with self._catch_row_error(plan.spec.label):
                    rig, settings = self._open(plan.spec), plan.spec.settings.model_copy(update={"seed": plan.seed})
                    corrections, _ = self._readings[plan.spec.label]
                    tasks.append(partial(generate_take, model, rig.skeleton, settings, silent, corrections))
                    ready.append((plan, rig))
            for (plan, rig), outcome in zip(ready, run_together(tasks), strict=True):
                with self._catch_row_error(plan.spec.label):
                    self._save(plan, rig, outcome.result(), journal)

    def _save(self, plan: Plan, rig: RigFile, take: "rigmate.Take", journal: Journal) -> None:
        self._readings[plan.spec.label][1].warn(take.warnings)
        content = rig.encode(plan.output, take.motion, name_clip(plan.spec.settings, take.model))
        self._check_may_write(plan, journal)  # hours may have passed since the first look
        journal.write(plan.output, content, plan.request, take.seed)
        examples = f" Drew on {'; '.join(take.examples)}." if take.examples else ""
        console.say(f"{plan.spec.label}: wrote {plan.output}, {len(take.motion)} frames, seed {take.seed}.{examples}")
        self._counts["written"] += 1

    @contextmanager
    def _catch_row_error(self, label: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            console.fail(f"{label}: {error if isinstance(error, RigmateError | OSError) else repr(error)}")
            self._counts["failed"] += 1


@contextmanager
def _lock_folder(folder: Path) -> Iterator[None]:
    try:
        held = FileLock(folder / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise FileError(f"Another batch is writing to {folder}. Wait for it, or choose another folder.") from None
    with held:
        yield

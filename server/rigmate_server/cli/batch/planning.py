"""Which of the journal's clips each row stands for. A row's place in the list says nothing about that."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from .journal import Journal
from .manifest import Shot, fold_path
from .records import Entry, Request

NUMBER = re.compile(r"\.(\d+)(?=\.\w+$)")  # as in wolf-runs.2.glb


@dataclass
class Plan:
    """What is to become of one row."""

    shot: Shot
    request: Request
    output: Path
    seed: int | None  # None draws a new one
    entry: Entry | None = None  # the row's own clip so far
    fault: str | None = None

    @property
    def is_done(self) -> bool:
        """A clip that has been edited since still counts."""
        entry = self.entry
        is_same = entry and _content(entry.request) == _content(self.request) and entry.seed == self.seed
        return bool(entry and is_same and entry.is_finished and self.output.exists())


def make_request(shot: Shot, rig_sha256: str, model: str, journal: Journal) -> Request:
    settings = {"model": model} | shot.settings.model_dump(exclude={"seed"}) | vars(shot.corrections) | shot.reading
    return Request(rig=journal.to_key(shot.rig), rig_sha256=rig_sha256, seed=shot.settings.seed, settings=settings)


def plan_rows(rows: list[tuple[Shot, Request]], journal: Journal, faulty_rigs: Iterable[Path] = ()) -> list[Plan]:
    """In the rows' order. The journal learns which clips are still listed; those of `faulty_rigs` may be."""
    plans = [Plan(shot, request, shot.output, request.seed) for shot, request in rows]
    journal.identify_rigs({(plan.shot.rig, plan.shot.suffix): plan.request for plan in plans})
    planner = _Planner(plans, journal)
    planner.match(lambda request, _: (_content(request), request.rig, request.seed))  # nothing has changed
    planner.match(lambda request, _: (_content(request), request.seed))  # the rig was moved
    planner.match(lambda request, seed: (_content(request), seed))  # the row now states the seed that it drew
    planner.match(lambda request, _: (_settings(request), request.rig, request.seed), own_only=True)  # a new rig
    planner.claim_named_outputs()
    planner.match(lambda request, _: request.rig, own_only=True)  # the row was edited
    planner.name_new_outputs()
    planner.restore_seeds()
    for plan in plans:
        if plan.entry and plan.is_done:
            plan.entry.request = plan.request  # its rig may have moved
    journal.note_listed({journal.to_key(plan.output) for plan in plans if plan.entry}, faulty_rigs)
    return plans


class _Planner:
    def __init__(self, plans: list[Plan], journal: Journal) -> None:
        self._plans, self._waiting, self._journal = plans, list(plans), journal
        self._writers: dict[str, str] = {}  # the row that has each output
        paths = {key: journal.folder / key for key in journal.entries}
        # Of two alike clips, a row takes one that is still there, and the lower number.
        order = sorted(paths, key=lambda key: (not os.path.lexists(paths[key]), len(key), key))
        self._free = {key: fold_path(paths[key]) for key in order}
        self._firsts = {id(plan): fold_path(plan.output) for plan in plans}

    def match(self, signature: Callable[[Request, int | None], Hashable], own_only: bool = False) -> None:
        """Gives each waiting row the free clip of its name that has its signature, and is most like it."""
        candidates: dict[Hashable, list[str]] = defaultdict(list)
        for key, name in self._free.items():
            entry = self._journal.entries[key]
            if not own_only or self._is_own(entry):
                for names_output, series in ((True, name), (False, NUMBER.sub("", name))):
                    candidates[names_output, series, signature(entry.request, entry.seed)].append(key)
        for plan in sorted(self._waiting, key=lambda plan: not plan.shot.names_output):
            wanted = plan.shot.names_output, self._firsts[id(plan)], signature(plan.request, plan.seed)
            keys = [key for key in candidates[wanted] if key in self._free]
            if own_only:
                keys.sort(key=lambda key: -_likeness(plan.request, self._journal.entries[key].request))
            if keys:
                self._assign(plan, plan.output if plan.shot.names_output else self._journal.folder / keys[0], keys[0])
        self._waiting = [plan for plan in self._waiting if plan.entry is None]

    def claim_named_outputs(self) -> None:
        """A row that names its output may change in any way, and still replaces its own clip."""
        for plan in (plan for plan in self._waiting if plan.shot.names_output):
            key = self._journal.to_key(plan.output)
            if writer := self._writers.get(self._firsts[id(plan)]):
                plan.fault = f"{writer} already writes {plan.output}."
            else:
                is_own = key in self._free and self._is_own(self._journal.entries[key])
                self._assign(plan, plan.output, key if is_own else None)
        self._waiting = [plan for plan in self._waiting if not plan.shot.names_output]
        self._free = {key: name for key, name in self._free.items() if name not in self._writers}

    def name_new_outputs(self) -> None:
        taken = {*self._writers, *self._free.values()}
        series: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        for plan in self._waiting:
            names = (_numbered(plan.output, number) for number in series[self._firsts[id(plan)]])
            self._assign(plan, next(name for name in names if fold_path(name) not in taken), None)

    def restore_seeds(self) -> None:
        """A row keeps its clip's seed. One whose output or rig was renamed takes that of the clip that it left."""
        left: dict[Hashable, list[int]] = defaultdict(list)
        for entry in map(self._journal.entries.__getitem__, self._free):
            if entry.request.seed is None and self._is_own(entry):
                left[_content(entry.request)].append(entry.seed)
        for plan in (plan for plan in self._plans if plan.seed is None):
            if plan.entry:
                records = [plan.entry, *reversed(plan.entry.earlier)]
                same = (each for each in records if _content(each.request) == _content(plan.request))
                plan.seed = next(same, plan.entry).seed
            elif seeds := left[_content(plan.request)]:
                plan.seed = seeds.pop(0)

    def _is_own(self, entry: Entry) -> bool:
        """Not another list's clip, nor one whose row was deleted before an earlier run."""
        return entry.is_listed and entry.listing in (None, self._journal.listing)

    def _assign(self, plan: Plan, output: Path, key: str | None) -> None:
        plan.output, self._writers[fold_path(output)] = output, plan.shot.place
        if key:
            plan.entry = self._journal.entries[key]
            del self._free[key]


def _numbered(first: Path, number: int) -> Path:
    return first if number == 1 else first.with_suffix(f".{number}{first.suffix}")


def _settings(request: Request) -> str:
    return json.dumps(request.settings, sort_keys=True)


def _content(request: Request) -> tuple[str, str]:
    return request.rig_sha256, _settings(request)


def _likeness(first: Request, second: Request) -> int:
    same = sum(value == second.settings.get(name) for name, value in first.settings.items())
    return same + (first.seed == second.seed)

"""Matches each row with its clip in the journal. Rows are matched by content, so they can be moved or deleted."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from .clip_spec import ClipSpec, fold_path
from .journal import Journal
from .records import ClipRequest, Entry

NUMBER = re.compile(r"\.(\d+)(?=\.\w+$)")  # as in wolf-runs.2.glb


@dataclass
class Plan:
    """What is to become of one row."""

    spec: ClipSpec
    request: ClipRequest
    output: Path
    seed: int | None  # None draws a new one
    entry: Entry | None = None  # the row's own clip so far
    fault: str | None = None

    @property
    def is_done(self) -> bool:
        """A clip that has been edited since still counts."""
        entry = self.entry
        is_same = entry and _content_key(entry.request) == _content_key(self.request) and entry.seed == self.seed
        return bool(entry and is_same and entry.is_finished and self.output.exists())


def make_request(spec: ClipSpec, rig_sha256: str, model: str, journal: Journal) -> ClipRequest:
    settings = (
        {"model": model}
        | spec.settings.model_dump(exclude={"seed"})
        | spec.corrections.to_journal()
        | spec.read_options
    )
    return ClipRequest(rig=journal.to_key(spec.rig), rig_sha256=rig_sha256, seed=spec.settings.seed, settings=settings)


def plan_rows(
    rows: list[tuple[ClipSpec, ClipRequest]], journal: Journal, faulty_rigs: Iterable[Path] = ()
) -> list[Plan]:
    """In the rows' order. The journal learns which clips are still listed; those of `faulty_rigs` may be."""
    plans = [Plan(spec, request, spec.output, request.seed) for spec, request in rows]
    journal.identify_rigs({(plan.spec.rig, plan.spec.suffix): plan.request for plan in plans})
    planner = _Planner(plans, journal)
    planner.match(lambda request, _: (_content_key(request), request.rig, request.seed))  # nothing has changed
    planner.match(lambda request, _: (_content_key(request), request.seed))  # the rig was moved
    planner.match(lambda request, seed: (_content_key(request), seed))  # the row now states the seed that it drew
    planner.match(lambda request, _: (_settings_key(request), request.rig, request.seed), own_only=True)  # a new rig
    planner.claim_named_outputs()
    planner.match(lambda request, _: request.rig, own_only=True)  # the row was edited
    planner.name_new_outputs()
    planner.restore_seeds()
    for plan in plans:
        if plan.entry and plan.is_done:
            plan.entry.request = plan.request  # its rig may have moved
    journal.mark_listed({journal.to_key(plan.output) for plan in plans if plan.entry}, faulty_rigs)
    return plans


class _Planner:
    def __init__(self, plans: list[Plan], journal: Journal) -> None:
        self._plans, self._unmatched, self._journal = plans, list(plans), journal
        self._row_by_output: dict[str, str] = {}  # the row that has each output
        paths = {key: journal.folder / key for key in journal.entries}
        # Of two alike clips, a row takes one that is still there, and the lower number.
        sorted_keys = sorted(paths, key=lambda key: (not os.path.lexists(paths[key]), len(key), key))
        self._unclaimed = {key: fold_path(paths[key]) for key in sorted_keys}
        self._first_names = {id(plan): fold_path(plan.output) for plan in plans}

    def match(self, signature: Callable[[ClipRequest, int | None], Hashable], own_only: bool = False) -> None:
        """Gives each unmatched row the unclaimed clip of its name that has its signature, and is most like it."""
        candidates: dict[Hashable, list[str]] = defaultdict(list)
        for key, name in self._unclaimed.items():
            entry = self._journal.entries[key]
            if not own_only or self._is_own(entry):
                for has_named_output, series in ((True, name), (False, NUMBER.sub("", name))):
                    candidates[has_named_output, series, signature(entry.request, entry.seed)].append(key)
        for plan in sorted(self._unmatched, key=lambda plan: not plan.spec.has_named_output):
            wanted = plan.spec.has_named_output, self._first_names[id(plan)], signature(plan.request, plan.seed)
            keys = [key for key in candidates[wanted] if key in self._unclaimed]
            if own_only:
                keys.sort(key=lambda key: -_count_equal_settings(plan.request, self._journal.entries[key].request))
            if keys:
                self._assign(
                    plan, plan.output if plan.spec.has_named_output else self._journal.folder / keys[0], keys[0]
                )
        self._unmatched = [plan for plan in self._unmatched if plan.entry is None]

    def claim_named_outputs(self) -> None:
        """A row that names its output may change in any way, and still replaces its own clip."""
        for plan in (plan for plan in self._unmatched if plan.spec.has_named_output):
            key = self._journal.to_key(plan.output)
            if other_row := self._row_by_output.get(self._first_names[id(plan)]):
                plan.fault = f"{other_row} already writes {plan.output}."
            else:
                is_own = key in self._unclaimed and self._is_own(self._journal.entries[key])
                self._assign(plan, plan.output, key if is_own else None)
        self._unmatched = [plan for plan in self._unmatched if not plan.spec.has_named_output]
        self._unclaimed = {key: name for key, name in self._unclaimed.items() if name not in self._row_by_output}

    def name_new_outputs(self) -> None:
        taken = {*self._row_by_output, *self._unclaimed.values()}
        series: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        for plan in self._unmatched:
            names = (_add_number(plan.output, number) for number in series[self._first_names[id(plan)]])
            self._assign(plan, next(name for name in names if fold_path(name) not in taken), None)

    def restore_seeds(self) -> None:
        """A row keeps its clip's seed. One whose output or rig was renamed takes that of the clip that it left."""
        unused_seeds: dict[Hashable, list[int]] = defaultdict(list)
        for entry in map(self._journal.entries.__getitem__, self._unclaimed):
            if entry.request.seed is None and self._is_own(entry):
                unused_seeds[_content_key(entry.request)].append(entry.seed)
        for plan in (plan for plan in self._plans if plan.seed is None):
            if plan.entry:
                records = [plan.entry, *reversed(plan.entry.earlier)]
                same = (each for each in records if _content_key(each.request) == _content_key(plan.request))
                plan.seed = next(same, plan.entry).seed
            elif seeds := unused_seeds[_content_key(plan.request)]:
                plan.seed = seeds.pop(0)

    def _is_own(self, entry: Entry) -> bool:
        """Not another list's clip, nor one whose row was deleted before an earlier run."""
        return entry.is_listed and entry.listing in (None, self._journal.manifest_key)

    def _assign(self, plan: Plan, output: Path, key: str | None) -> None:
        plan.output, self._row_by_output[fold_path(output)] = output, plan.spec.label
        if key:
            plan.entry = self._journal.entries[key]
            del self._unclaimed[key]


def _add_number(first: Path, number: int) -> Path:
    return first if number == 1 else first.with_suffix(f".{number}{first.suffix}")


def _settings_key(request: ClipRequest) -> str:
    return json.dumps(request.settings, sort_keys=True)


def _content_key(request: ClipRequest) -> tuple[str, str]:
    return request.rig_sha256, _settings_key(request)


def _count_equal_settings(first: ClipRequest, second: ClipRequest) -> int:
    same = sum(value == second.settings.get(name) for name, value in first.settings.items())
    return same + (first.seed == second.seed)

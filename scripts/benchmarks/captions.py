"""Measure captions on the held-out clips, which are read from their files with their names hidden."""

import argparse
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

import rigmate
from rigmate.core.motion import Motion
from rigmate.formats import read_rig
from rigmate.models.captions.actions import GROUPS
from rigmate.models.features import FPS
from rigmate.models.library.clip import Clip
from rigmate.models.library.measures import Measures
from rigmate.training.data.catalogue import Action, Catalogue
from rigmate.training.data.corpus import load_corpus
from rigmate.training.data.sources import list_entries

TRAVELS = 1.0  # hip heights that an action which is no gait must go, to have a direction
SUBSET = 15  # of each kind, for the vision model


@dataclass(frozen=True)
class Case:
    path: Path
    animation: str
    start: float
    end: float | None
    is_captured: bool
    actions: tuple[str, ...]  # any of these is right
    direction: str | None


def list_cases(files: Path, prepared: Path) -> tuple[list[Case], int]:
    """Every keyframed clip of a held-out family, and the corpus's excerpts of the held-out captures.

    Also how many were left out, because their captions are no action of the catalogue.
    """
    catalogue, clips, cases, left_out = Catalogue(), defaultdict(list), [], 0
    for clip in load_corpus(prepared).held_out:
        clips[clip.source].append(clip)
    entries = [entry for entry in list_entries(files) if entry.held_out]
    paths = {f"{entry.path.parent.name}/{entry.path.name.partition('.')[0]}": entry.path for entry in entries}
    titles = {path: title for title, path in paths.items()}
    for entry in (each for each in entries if not each.captured):
        own = clips.get(f"{titles[entry.path]}, {entry.animation.strip()}", [])
        actions = [catalogue.named(clip.action) for clip in own[:1]]  # any others were only sought in it
        actions = actions or catalogue.candidates(entry.caption, entry.morphology)[:1]
        if actions and actions[0].match:
            direction = find_true_direction(actions[0], own[0] if own else None)
            cases.append(
                Case(entry.path, entry.animation, entry.start, entry.end, False, (actions[0].name,), direction)
            )
        else:
            left_out += 1
    for source, own in clips.items():
        if own[0].captured and (known := [clip for clip in own if clip.action in catalogue.actions]):
            title, start, end = re.split(r", |-(?=[\d.]+ s$)", source)
            names = tuple(clip.action for clip in known)
            direction = find_true_direction(catalogue.named(names[0]), known[0])
            cases.append(Case(paths[title], "", float(start), float(end[:-2]), True, names, direction))
        elif own[0].captured:
            left_out += 1
    return cases, left_out


def find_true_direction(action: Action, clip: Clip | None) -> str | None:
    """The catalogue's for a gait. For the others it is the hips' own, if they go far and the body does not fall."""
    if action.travel in ("forward", "backward") or clip is None:
        return action.travel if action.travel in ("forward", "backward") else None
    found = Measures.of(clip.body, clip.features.astype(float))
    if not action.travel and (found.speed * len(clip) / FPS < TRAVELS or action.end in ("down", "lying")):
        return None
    return ("forward", "left", "backward", "right")[round(found.direction / 90) % 4]


def caption_cases(cases: list[Case], vision_model: str | None) -> Iterator[dict]:
    rig = None
    for case in cases:
        rig = rig if rig and rig.path == case.path else read_rig(case.path)
        whole = rig.clip(next(name for name in rig.clip_names if name.strip() == case.animation.strip()))
        frames = slice(round(case.start * FPS), None if case.end is None else round(case.end * FPS) + 1)
        source = rigmate.Source(rig.skeleton, Motion(FPS, whole.rotations[frames], whole.positions[frames]))
        mesh, began = rig.mesh() if vision_model else None, time.process_time()
        found = rigmate.caption(source, vision_model=vision_model, mesh=mesh)
        yield {
            "clip": f"{case.path.name} {case.animation or case.start}",
            "case": case,
            "caption": found,
            "seconds": time.process_time() - began,
            "action": found.action in case.actions,
            "group": GROUPS.get(found.action, found.action) in [GROUPS.get(each, each) for each in case.actions],
            "direction": found.direction == case.direction,
        }


def report(title: str, results: list[dict]) -> None:
    def share(rows: list[dict], name: str) -> str:
        return f"{np.mean([row[name] for row in rows]):.1%} of {len(rows)}" if rows else "none"

    print(f"{title}: median {np.median([row['seconds'] for row in results]):.2f} processor seconds a clip")
    for kind, wanted in (("keyframed", [False]), ("captured", [True]), ("all", [False, True])):
        rows = [row for row in results if row["case"].is_captured in wanted]
        travelling = [row for row in rows if row["case"].direction]
        sure, unsure = ([row for row in rows if row["caption"].is_sure == each] for each in (True, False))
        print(
            f"  {kind}: exact action {share(rows, 'action')}, group {share(rows, 'group')}, "
            f"direction {share(rows, 'direction')}, of those that travel {share(travelling, 'direction')}; "
            f"group when sure {share(sure, 'group')}, when unsure {share(unsure, 'group')}"
        )


def choose_subset(cases: list[Case]) -> list[Case]:
    """Evenly spaced among the keyframed clips, and among the captures."""
    kinds = ([case for case in cases if case.is_captured == each] for each in (False, True))
    return [kind[number] for kind in kinds for number in np.linspace(0, len(kind) - 1, SUBSET).round().astype(int)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("prepared", type=Path, help="the folder that it wrote")
    parser.add_argument("--vision-model", help="compare with this one, on a subset")
    parser.add_argument("--output", type=Path, help="write each clip's result there, as lines of JSON")
    arguments = parser.parse_args()
    cases, left_out = list_cases(arguments.clips, arguments.prepared)
    print(f"{len(cases)} clips; {left_out} more show no action of the catalogue")
    cases = choose_subset(cases) if arguments.vision_model else cases
    results = []
    for model in dict.fromkeys([None, arguments.vision_model]):
        report(model or "From the motion", own := list(caption_cases(cases, model)))
        results += own
    if arguments.output:
        rows = (row | {name: asdict(row[name]) for name in ("case", "caption")} for row in results)
        arguments.output.write_text("".join(f"{json.dumps(row, default=str)}\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main()

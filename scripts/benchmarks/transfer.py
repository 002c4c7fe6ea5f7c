"""Move held-out clips between held-out rigs, and ask the judge's checks whether each still shows its action."""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import rigmate
from rigmate.anatomy.binding import Binding
from rigmate.anatomy.body import Part, Plan
from rigmate.anatomy.understand import understand
from rigmate.cleanup.collider import Collider
from rigmate.core.arrays import HORIZONTAL, length
from rigmate.core.rotations import about_y, from_quaternions, rotate, to_quaternions
from rigmate.evaluation.reconstruction import longest_path
from rigmate.formats import read_rig
from rigmate.formats.preview import contact_sheet
from rigmate.models.features import FPS, heading_of
from rigmate.retargeting.source_clip import SourceClip
from rigmate.training.data.catalogue import Catalogue
from rigmate.training.data.sources import ClipEntry, list_entries

from ..run import announce

ACTIONS = {"walk": "walk", "walk slowly": "walk", "run": "run", "jump": "jump", "jump forward": "jump", "die": "die"}
KINDS = {Plan.HUMANOID: "biped", Plan.FOUR_LEGS: "quadruped"}
TARGETS = ("mannequiny", "player", "Robot", "Fox", "Horse", "Pug")
GAIT_FRAMES, MOST_CAPTURES = 76, 3


@dataclass(frozen=True)
class Case:
    name: str
    action: str
    binding: Binding
    motion: rigmate.Motion


def seen_by(checks: ModuleType, binding: Binding, motion: rigmate.Motion) -> Any:
    """The paths of the rig's skinned joints, with the floor at zero and the rig facing +Z."""
    skeleton, core, body = binding.skeleton, binding.core, binding.body
    joints = [joint for joint in core.tree.parents if skeleton.weights[joint] != 0]
    ends = motion.positions + rotate(from_quaternions(motion.rotations), core.tree.tips - skeleton.positions)
    marks, tips = [0, (body.bones_of(Part.HEAD) or body.bones_of(Part.SPINE))[-1]], binding.to_body(motion).tips
    rest = binding.to_body_space(np.concatenate([skeleton.positions[joints], core.tree.tips[joints]]))
    if skeleton.floor is not None:  # a capture's zero pose hangs through the floor
        rest[:, 1] -= rest[:, 1].min()
    path = binding.to_body_space(np.concatenate([motion.positions[:, joints], ends[:, joints]], axis=1))
    return checks.Clip(KINDS[body.plan], np.vstack([body.tips[marks], rest]), np.hstack([tips[:, marks], path]), 0, 1)


def case_of(source: ClipEntry, action: str) -> Case:
    """From the origin, facing forward. A cycle that was made in place is repeated, at the pace of its feet."""
    rig = read_rig(source.path)
    binding, whole = understand(rig.skeleton), rig.clip(source.animation)
    frames = np.arange(len(whole))[round(source.start * FPS) : source.end and round(source.end * FPS) + 1]
    on_body = binding.to_body(whole)[frames]
    performance, shift = SourceClip.of(Collider.of_rig(binding), on_body, FPS), np.zeros((1, 3))
    if action in ("walk", "run") and performance.belt.any():
        frames = np.resize(frames[:-1], GAIT_FRAMES)
        shift = np.outer(np.arange(GAIT_FRAMES), binding.facing @ performance.belt * binding.unit)
    rotations, positions = from_quaternions(whole.rotations[frames]), whole.positions[frames] + shift[:, None]
    if source.captured:
        rotations, positions = rotations[: 2 * GAIT_FRAMES], positions[: 2 * GAIT_FRAMES]
        turn, start = about_y(-heading_of(on_body.rotations[:, 0])[0]), binding.to_rig_space(on_body.hips[0])
        rotations, positions = turn @ rotations, rotate(turn, positions - start * HORIZONTAL)
    name = f"{source.path.name.partition('.')[0]} {source.animation}".strip()
    return Case(name, action, binding, rigmate.Motion(FPS, to_quaternions(rotations), positions))


def held_out_cases(sources: list[ClipEntry]) -> list[Case]:
    catalogue, cases, captures = Catalogue(), [], defaultdict[str, int](int)
    for source in sources:
        named = catalogue.classify(source.caption, source.morphology)
        if named and (action := ACTIONS.get(named.name)) and source.morphology in KINDS.values():
            captures[action] += source.captured
            if not source.captured or captures[action] <= MOST_CAPTURES:
                cases.append(case_of(source, action))
    return cases


def round_trip_error(case: Case, method: str) -> float:
    """The mean distance of the skinned joints from where they were, over the body's longest path."""
    skeleton = case.binding.skeleton
    back = rigmate.transfer(rigmate.Source(skeleton, case.motion), skeleton, method=method).motion
    misses = length(back.positions - case.motion.positions)[:, skeleton.weights != 0]
    return float(misses.mean()) / case.binding.unit / longest_path(case.binding.body)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.transfer", description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with corpus/ and judge/")
    parser.add_argument("--method", default="auto", choices=["auto", "direct", "parts"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth pair")
    parser.add_argument("--sheets", type=Path, metavar="FOLDER", help="also draw each source with its transfers")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "judge"))
    checks = import_module("checks")
    sources = [each for each in list_entries(options.shared / "corpus") if each.held_out]
    paths = {each.path.stem: each.path for each in sources}
    targets = {name: understand(read_rig(paths[name]).skeleton) for name in TARGETS}
    cases = held_out_cases(sources)
    passing = [case for case in cases if checks.shows(case.action, seen_by(checks, case.binding, case.motion))]
    announce(f"{len(passing)} of {len(cases)} sources pass")

    results, sheets = defaultdict(list), defaultdict[str, list[tuple[str, rigmate.Skeleton, rigmate.Motion]]](list)
    pairs = [(case, name) for case in passing for name in TARGETS if not case.name.startswith(name)]
    for case, name in pairs[:: options.every]:
        target, source = targets[name], rigmate.Source(case.binding.skeleton, case.motion)
        take = rigmate.transfer(source, target.skeleton, method=options.method)
        clip = seen_by(checks, target, take.motion)
        skate = clip.skate(may_fly=case.action == "run") if case.action in ("walk", "run") else np.nan
        row = checks.shows(case.action, clip), skate, take.model == "parts"
        for group in (f"{KINDS[case.binding.body.plan]} to {KINDS[target.body.plan]}", case.action, "all"):
            results[group].append(row)
        if not row[0] or skate > 0.1:
            print(f"{case.name} on {name}: {'shown' if row[0] else 'not shown'}, skate {skate:.2f}")
        sheets[case.name] = sheets[case.name] or [(case.name, source.skeleton, case.motion)]
        sheets[case.name].append((f"on {name}, by {take.model}", target.skeleton, take.motion))

    print(f"{'':24}{'pairs':>6}{'shown':>7}{'skate':>7}{'by parts':>10}")
    for group, rows in sorted(results.items()):
        shown, skates, by_parts = np.array(rows).T
        skate = f"{np.nanmean(skates):.3f}" if np.isfinite(skates).any() else ""
        print(f"{group:24}{len(rows):6}{shown.mean():7.0%}{skate:>7}{by_parts.mean():10.0%}")
    errors = [round_trip_error(case, options.method) for case in cases[:: options.every]]
    print(f"Onto its own rig: mean error {np.mean(errors):.2%}, worst {max(errors):.2%}")
    for name, sheet in sheets.items() if options.sheets else ():
        options.sheets.mkdir(parents=True, exist_ok=True)
        contact_sheet(sheet, 10).save(options.sheets / f"{name}.png")


if __name__ == "__main__":
    main()

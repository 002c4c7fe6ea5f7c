"""Measures locomotion sets on the judge's rigs and the held-out meshes, as they are read back from an exported GLB.

    python -m scripts.benchmarks.locomotion ../shared [--directions 8] [--seeds 0 2]

Footfalls are found in the motion, and not taken from the markers. A blend is made as an engine makes it: each joint's
local rotation and place half way between two cycles, at equal shares of their lengths. Skate is the judge's.
"""

import argparse
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import cdist

import rigmate
from rigmate.anatomy.local_poses import blend_halfway
from rigmate.core.arrays import HORIZONTAL, Floats, find_runs, length
from rigmate.core.rotations import from_columns, from_quaternions, rotate, to_columns, to_quaternions
from rigmate.formats import RigFile, read_rig
from rigmate.formats.gltf.write import GlbBuilder, bare_document
from rigmate.training.data.sources import list_entries

from ..pictures.common import held_out_rigs
from .directing.rigs import FPS, headings, read_rigs, summarise

MESHES = ("mannequiny", "player", "Robot", "Fox", "Horse", "Pug")
LOW, STILL = 0.03, 0.25  # a planted foot, as the judge has it
LIMITS = {
    "footfall phase, within a gait": 0.05,
    "footfall phase, walk against run, bipeds": 0.05,
    "footfall phase, walk against run, others": 0.05,
    "marker against footfall, share of a cycle": 0.05,
    "skate of a blend, walk": 0.15,
    "skate of a blend, run": 0.15,
    "skate of a blend, walk with run": 0.15,
    "skate of a cycle": 0.03,
    "skate of another clip": 0.03,
    "speed": 0.05,
    "direction, degrees": 5.0,
    "turn, degrees": 5.0,
    "gap where two clips meet, hip heights": 0.01,
    "overlap of two shins, share of their distance at rest": 0.5,
}

Figures = dict[str, dict[str, float]]  # by measure, and then by clip


@dataclass(frozen=True, eq=False)
class Subject:
    """A rig that faces +Z."""

    name: str
    skeleton: rigmate.Skeleton
    file: RigFile

    @cached_property
    def understanding(self) -> rigmate.Understanding:
        return rigmate.inspect(self.skeleton)

    @property
    def legs(self) -> list[tuple[int, ...]]:
        return [limb.joints for limb in self.understanding.limbs if limb.kind == "leg"]

    @property
    def _skinned(self) -> list[int]:
        return np.flatnonzero(self.skeleton.weights != 0).tolist()

    def judge(self, motion: rigmate.Motion) -> Any:
        """The judge's `Clip`: the hips, and then both ends of every skinned bone."""
        rest, hips, skinned = self.skeleton.positions, [self.understanding.hips], self._skinned
        tips = np.where(np.isnan(self.skeleton.tips), rest, self.skeleton.tips)
        ends = motion.positions + rotate(from_quaternions(motion.rotations), tips - rest)
        points = np.concatenate([motion.positions[:, hips + skinned], ends[:, skinned]], axis=1)
        return import_module("checks").Clip(
            "biped", np.concatenate([rest[hips + skinned], tips[skinned]]), points, 0, 0
        )

    def find_footfalls(self, motion: rigmate.Motion) -> Floats:
        """(legs,): the phase at which each foot's longest stance begins; NaN if it has none."""
        clip, phases = self.judge(motion), []
        slides = length(np.diff(clip.path[:, clip.soles], axis=0) * HORIZONTAL) * FPS
        is_planted = (np.maximum(clip.clearance[1:], clip.clearance[:-1]) < LOW) & (slides < STILL)
        feet = (
            self.skeleton.positions[[leg[-1] for leg in self.legs]] - self.skeleton.positions[self.understanding.hips]
        )
        unit = self.skeleton.positions[self.understanding.hips, 1]
        owners = cdist(clip.rest[clip.soles] * HORIZONTAL, feet * HORIZONTAL / unit).argmin(axis=1)
        for leg in range(len(feet)):
            runs = find_runs(np.tile(is_planted[:, owners == leg].any(axis=1), 2))
            phases.append(max(runs, key=lambda run: run[1] - run[0])[0] / len(slides) % 1 if runs else np.nan)
        return np.array(phases)

    def measure_overlap(self, motion: rigmate.Motion) -> float:
        """0 if no two legs come nearer below the knees than they are at rest, and 1 if they pass through each other."""
        shares, worst = np.linspace(0, 1, 8)[:, None, None, None], 0.0
        poses = np.concatenate([self.skeleton.positions[None], motion.positions])
        poses = np.concatenate([poses, (poses[1:-1] + poses[2:]) / 2])
        shins = [poses[:, leg[max(1, len(leg) // 2 - 1) :]] for leg in self.legs if len(leg) > 2]
        points = [np.concatenate(each[:, :-1] + shares * np.diff(each, axis=1), axis=1) for each in shins]
        for one, other in zip(points[::2], points[1::2], strict=False):
            gaps = length(one[:, :, None] - other[:, None]).min(axis=(1, 2))
            worst = max(worst, 1 - gaps.min() / gaps[0])
        return worst


def stretch(motion: rigmate.Motion, frames: int) -> rigmate.Motion:
    """To so many frames, as an engine plays two cycles in step."""
    own, times = np.arange(len(motion)), np.linspace(0, len(motion) - 1, frames)
    rotations = from_columns(CubicSpline(own, to_columns(from_quaternions(motion.rotations)))(times))
    return rigmate.Motion(motion.fps, to_quaternions(rotations), CubicSpline(own, motion.positions)(times))


def measure_set(subject: Subject, made: rigmate.LocomotionSet, folder: Path, asked: dict[str, float]) -> Figures:
    made.save(subject.file, output := folder / "set.glb", overwrite=True)
    saved = read_rig(output)
    names = saved.clip_names[-len(made.clips) :]
    motions = {clip.name: saved.clip(name, FPS) for clip, name in zip(made.clips, names, strict=True)}
    figures: Figures = defaultdict(dict)
    for clip in made.clips:
        _measure_clip(subject, clip, motions[clip.name], asked.get(clip.name, clip.speed), figures)
    phases = {}
    for gait in ("walk", "run"):
        cycles = [clip for clip in made.clips if clip.kind == gait]
        phases[gait] = np.array([subject.find_footfalls(motions[clip.name]) for clip in cycles])
        figures["footfall phase, within a gait"][gait] = _apart(phases[gait][:, None], phases[gait])
        for clip, neighbour, found in zip(cycles, [*cycles[1:], cycles[0]], phases[gait], strict=True):
            mixed = subject.judge(blend_halfway(subject.skeleton, motions[clip.name], motions[neighbour.name]))
            figures[f"skate of a blend, {gait}"][f"{clip.name} + {neighbour.name}"] = mixed.skate(gait == "run")
            marked = np.array([each.frame for each in clip.footfalls]) / (len(clip.motion) - 1)
            figures["marker against footfall, share of a cycle"][clip.name] = max(
                min(_apart(mark, phase) for mark in marked) for phase in found
            )
    kind = "bipeds" if len(subject.legs) == 2 else "others"
    figures[f"footfall phase, walk against run, {kind}"][""] = _apart(phases["walk"][:, None], phases["run"])
    for way in (clip.name.removeprefix("Walk ") for clip in made.clips if clip.kind == "walk"):
        both = [motions[f"{gait} {way}"] for gait in ("Walk", "Run")]
        frames = round(np.mean([len(each) for each in both]))
        mixed = subject.judge(blend_halfway(subject.skeleton, *(stretch(each, frames) for each in both)))
        figures["skate of a blend, walk with run"][way] = mixed.skate(may_fly=True)
    for first, second in (("Walk Start", "Walk Forward"), ("Walk Forward", "Walk Stop"), ("Idle", "Walk Start")):
        figures["gap where two clips meet, hip heights"][f"{first}, {second}"] = _gap(subject, motions, first, second)
    for name in (clip.name for clip in made.clips if clip.kind in ("stop", "turn", "jump")):
        figures["gap where two clips meet, hip heights"][f"{name}, Idle"] = _gap(subject, motions, name, "Idle")
    return figures


def _measure_clip(
    subject: Subject, clip: rigmate.LocomotionClip, motion: rigmate.Motion, speed: float, figures: Figures
) -> None:
    hips, is_cycle = subject.understanding.hips, clip.kind in ("walk", "run", "gallop")
    skate = subject.judge(motion).skate(may_fly=clip.kind in ("run", "gallop", "jump"))
    figures["skate of a cycle" if is_cycle else "skate of another clip"][clip.name] = skate
    facing, travel = headings(motion, hips), motion.positions[-1, hips] - motion.positions[0, hips]
    if clip.kind not in ("start", "stop"):  # at the walk's first pose, the hips sway
        figures["turn, degrees"][clip.name] = abs(np.degrees(facing[-1] - facing[0]) - clip.turn)
    if is_cycle:
        figures["speed"][clip.name] = abs(float(length(travel)) / motion.seconds / speed - 1)
        bearing = np.degrees(np.arctan2(travel[0], travel[2]) - facing[:-1].mean())
        figures["direction, degrees"][clip.name] = 360 * _apart(bearing / 360, clip.direction / 360)
    if clip.direction % 180 or clip.turn:
        figures["overlap of two shins, share of their distance at rest"][clip.name] = subject.measure_overlap(motion)


def _apart(one: Any, other: Any) -> float:
    """The most that phases differ. A foot that was not found counts as far off as can be."""
    return float(np.nan_to_num(np.abs((one - other + 0.5) % 1 - 0.5), nan=0.5).max())


def _gap(subject: Subject, motions: dict[str, rigmate.Motion], first: str, second: str) -> float:
    """Between the shapes of one's last pose and the other's first."""
    last, then = subject.judge(motions[first]).path[-1], subject.judge(motions[second]).path[0]
    return float(max(np.abs(cdist(last, last) - cdist(then, then)).max(), np.abs(last - then)[:, 1].max()))


def list_subjects(shared: Path, folder: Path) -> list[Subject]:
    """The judge's skeletons have no files, so each is given a bare one to be exported with."""
    subjects = []
    for rig in read_rigs(shared / "judge"):
        (file := folder / f"{rig.name}.glb").write_bytes(GlbBuilder(bare_document(rig.skeleton)).to_bytes())
        subjects.append(Subject(rig.name, rig.skeleton, read_rig(file, armature="*")))
    for entry in held_out_rigs(list_entries(shared / "corpus"), list(MESHES)):
        mesh = read_rig(entry.path)
        subjects.append(Subject(entry.path.name, mesh.skeleton, mesh))
    return subjects


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    parser.add_argument("--rigs", nargs="+", help="default: all")
    parser.add_argument("--directions", type=int, default=4, choices=(4, 8))
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 1), metavar=("FIRST", "STOP"))
    parser.add_argument("--speeds", type=float, nargs=2, metavar=("WALK", "RUN"), help="in hip heights a second")
    parser.add_argument("--style", default="")
    options = parser.parse_args()
    model, totals = rigmate.load_model(options.model), defaultdict[str, list[float]](list)
    model.prepare()
    with TemporaryDirectory(prefix="rigmate-") as folder:
        subjects = [
            s for s in list_subjects(options.shared, Path(folder)) if not options.rigs or s.name in options.rigs
        ]
        for subject, seed in ((subject, seed) for subject in subjects for seed in range(*options.seeds)):
            walk, run = [each * subject.understanding.scale for each in options.speeds or ()] or (None, None)
            settings: dict[str, Any] = {"directions": options.directions, "walk_speed": walk, "run_speed": run}
            started = time.process_time()
            made = rigmate.locomotion_set(model, subject.skeleton, options.style, seed=seed, **settings)
            print(f"{subject.name}, seed {seed}: {time.process_time() - started:.1f} s of CPU.", *made.warnings)
            asked = {"Walk Forward": walk, "Run Forward": run} if walk and run else {}
            for measure, by_clip in measure_set(subject, made, Path(folder), asked).items():
                totals[measure] += by_clip.values()
                if over := [f"{name} {value:.3f}" for name, value in by_clip.items() if value > LIMITS[measure]]:
                    print(f"  {measure}: {', '.join(over)}")
            sys.stdout.flush()
    for measure in (each for each in LIMITS if totals[each]):
        summarise(measure, totals[measure], LIMITS[measure])


if __name__ == "__main__":
    main()

"""Redo one part of held-out walks: whether a gesture shows, whether new legs keep time, and whether the rest stays."""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, product
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

import rigmate
from rigmate.anatomy.body import Body, BodyMotion, Part
from rigmate.anatomy.local_poses import to_local
from rigmate.anatomy.named_parts import find_joints_of_part
from rigmate.cleanup.collider import Collider
from rigmate.core.arrays import HORIZONTAL, Floats, length, unit
from rigmate.core.rotations import about_y, from_quaternions, inverse, rotate, to_vectors
from rigmate.models.features import FPS, heading_of
from rigmate.retargeting.source_clip import estimate_belt_step
from rigmate.training.data.sources import ClipEntry, list_entries

from .transfer import Case, case_of

# A file's stem, its animation, and whether the walk is played in place.
PEOPLE = (
    ("mannequiny", "walk", False),
    ("Robot", "Robot_Walking", False),
    ("07_07", "", False),
    ("35_07", "", False),
    ("mannequiny", "walk", True),
)
ANIMALS = (("Fox", "Walk", False), ("Horse", "WalkSlow", False), ("Pig", "WalkSlow", False), ("Fox", "Walk", True))
SIDES = {"left": 1, "right": -1}
ARM_PROMPTS = {
    "wave": ("waves", "waves with the {} hand"),
    "punch": ("punches", "punches with the {} fist"),
    "raised arm": ("raises an arm", "raises the {} arm"),
}
GAITS = {"people": ("walks", "limps", "marches", ""), "animals": ("walks", "sneaks", "")}
# Real clips that must pass the checks. No model is given them, so they need not be held out.
REAL = (
    ("wave", "113_27", ""),
    ("wave", "Robot", "Robot_Wave"),
    ("punch", "13_17", ""),
    ("punch", "mannequiny", "fight_punch"),
    ("punch", "Robot", "Robot_Punch"),
    ("raised arm", "14_07", ""),
    ("nod", "Robot", "Robot_Yes"),
    ("shake", "Robot", "Robot_No"),
    ("wag", "Husky", "Idle"),
)
SOME_FRAMES = range(15, 60)  # to which every second edit of an arm is confined


@dataclass(frozen=True)
class Walk:
    case: Case
    belt: Floats  # (F, 3) in the body's space: the travel that was taken out, if it is played in place

    @property
    def body(self) -> Body:
        return self.case.binding.body

    def on_body(self, motion: rigmate.Motion) -> BodyMotion:
        return self.case.binding.to_body(motion).translate(self.belt)


def find_entry(entries: list[ClipEntry], stem: str, animation: str) -> ClipEntry:
    return next(each for each in entries if (each.path.name.partition(".")[0], each.animation) == (stem, animation))


def load_walk(entries: list[ClipEntry], stem: str, animation: str, in_place: bool) -> Walk:
    case = case_of(find_entry(entries, stem, animation), "walk")
    binding, motion = case.binding, case.motion
    hips = binding.to_body(motion).hips
    belt = np.linspace(0, 1, len(motion))[:, None] * (hips[-1] - hips[0]) * HORIZONTAL * in_place
    positions = motion.positions - (binding.to_rig_space(belt) - binding.origin)[:, None]
    name = case.name + " in place" * in_place
    return Walk(replace(case, name=name, motion=rigmate.Motion(FPS, motion.rotations, positions)), belt)


def to_heading(motion: BodyMotion, vectors: Floats) -> Floats:
    """(F, 3) as left, up and ahead."""
    return rotate(about_y(-heading_of(motion.rotations[:, 0], blur=10)), vectors)


def trace_arm(body: Body, motion: BodyMotion, side: int) -> Floats:
    """(F, 3): from the shoulder to the wrist, in arm lengths."""
    arm = list(body.bones_of(Part.ARM, side))
    reach = motion.tips[:, arm[-1]] - body.locate_heads(motion, arm[0])
    return to_heading(motion, reach) / length(body.vectors[arm]).sum()


def count_reversals(values: Floats, size: float) -> int:
    """How often they go at least so far, and come back as far."""
    return sum(len(find_peaks(way * values, prominence=size)[0]) for way in (1, -1))


def shows_wave(body: Body, motion: BodyMotion, side: int) -> bool:
    """For half a second the forearm points up, with the wrist about as high as the shoulder, and goes to and fro."""
    last = (body.bones_of(Part.HAND, side) or body.bones_of(Part.ARM, side))[-1]
    arm = body.bones_of(Part.ARM, side)
    forearm = unit(motion.tips[:, last] - body.locate_heads(motion, arm[-1]))
    is_up = (trace_arm(body, motion, side)[:, 1] > -0.3) & (forearm[:, 1] > 0.3)
    if is_up.sum() < FPS / 2:
        return False
    # Against the chest, so that the sway of a walk is no wave.
    own = rotate(inverse(motion.rotations[:, body.parents[arm[0]]]), forearm)[is_up]
    return max(count_reversals(own[:, axis], 0.12) for axis in (0, 2)) >= 2


def shows_punch(body: Body, motion: BodyMotion, side: int) -> bool:
    """The wrist gets far ahead, near the shoulder's height, and has come a third of an arm in the last 0.3 s."""
    reach, frames = trace_arm(body, motion, side), round(0.3 * FPS)
    before = np.array([reach[max(0, frame - frames) : frame + 1, 2].min() for frame in range(len(reach))])
    return bool(((reach[:, 2] > 0.65) & (np.abs(reach[:, 1]) < 0.5) & (reach[:, 2] - before > 1 / 3)).any())


def shows_raised_arm(body: Body, motion: BodyMotion, side: int) -> bool:
    """The wrist is half an arm above the shoulder for a fifth of a second."""
    return bool((trace_arm(body, motion, side)[:, 1] > 0.5).sum() >= FPS / 5)


def trace_head(body: Body, motion: BodyMotion) -> Floats:
    """(F, 3): its pitch, yaw and roll against the body's heading, in degrees."""
    unturn = about_y(-heading_of(motion.rotations[:, 0], blur=10))
    return np.degrees(to_vectors(unturn @ motion.rotations[:, body.bones_of(Part.HEAD)[-1]]))


def shows_nod(body: Body, motion: BodyMotion, _side: int = 0) -> bool:
    pitch, yaw, _ = trace_head(body, motion).T
    return count_reversals(pitch, 12) >= 1 and np.ptp(pitch) > np.ptp(yaw)


def shows_shake(body: Body, motion: BodyMotion, _side: int = 0) -> bool:
    pitch, yaw, _ = trace_head(body, motion).T
    return count_reversals(yaw, 15) >= 2 and np.ptp(yaw) > np.ptp(pitch)


def shows_wag(body: Body, motion: BodyMotion, _side: int = 0) -> bool:
    """The tail's tip swings sideways by a fifth of its length, and turns back at least once a second."""
    tail = list(body.bones_of(Part.TAIL))
    tip = rotate(inverse(motion.rotations[:, 0]), motion.tips[:, tail[-1]] - body.locate_heads(motion, tail[0]))
    return count_reversals(tip[:, 0] / length(body.vectors[tail]).sum(), 0.2) >= max(2, len(motion) / FPS)


CHECKS: dict[str, Callable[[Body, BodyMotion, int], bool]] = {
    "wave": shows_wave,
    "punch": shows_punch,
    "raised arm": shows_raised_arm,
    "nod": shows_nod,
    "shake": shows_shake,
    "wag": shows_wag,
}


def check_the_checks(entries: list[ClipEntry], people: list[Walk], animals: list[Walk]) -> None:
    for gesture, stem, animation in REAL:
        case = case_of(find_entry(entries, stem, animation), gesture)
        motion = case.binding.to_body(case.motion)
        if not any(CHECKS[gesture](case.binding.body, motion, side) for side in SIDES.values()):
            raise SystemExit(f"The real clip {case.name} fails the check of a {gesture}.")
    plain = [*product(people, CHECKS.keys() - {"wag"}), *product(animals, ["wag"])]
    for walk, gesture in plain:
        if any(CHECKS[gesture](walk.body, walk.on_body(walk.case.motion), side) for side in SIDES.values()):
            raise SystemExit(f"The unedited {walk.case.name} passes the check of a {gesture}.")


def measure_swing(body: Body, motion: BodyMotion, pair: int) -> Floats:
    """(F,): how far the left ankle of a pair of legs is ahead of the right."""
    left, right = (body.bones_of(Part.LEG, side, pair)[-1] for side in SIDES.values())
    swing = to_heading(motion, motion.tips[:, left] - motion.tips[:, right])[:, 2]
    return swing - swing.mean()


def find_cadence(swing: Floats) -> float:
    """Cycles a frame, of the sine that fits best."""
    rates, frames = np.geomspace(0.25, 4, 400) / FPS, np.arange(len(swing))
    waves = [np.column_stack([np.sin(at), np.cos(at), 1 + 0 * at]) for at in 2 * np.pi * np.outer(rates, frames)]
    return float(rates[np.argmin([np.linalg.lstsq(each, swing, rcond=None)[1].sum() for each in waves])])


def compare_timing(old: Floats, new: Floats) -> tuple[float, float]:
    """The mean error of phase, as a share of a cycle, where chance gives 0.25; and the ratio of the cadences."""
    rate = find_cadence(old)
    carrier = np.exp(-2j * np.pi * rate * np.arange(len(old)))
    first, second = (gaussian_filter1d(each * carrier, 0.4 / rate, mode="constant") for each in (old, new))
    return float(np.abs(np.angle(second * first.conj())).mean() / (2 * np.pi)), find_cadence(new) / rate


def measure_skating(walk: Walk, motion: BodyMotion, legs: list[int]) -> float:
    """The speed of those feet in the slowest third of their frames, hovering or not, as a share of the body's."""
    collider = Collider.of_rig(walk.case.binding)
    if walk.belt.any() and len(legs) == len(walk.body.legs):  # in place, new legs are free to set another speed
        in_place = motion.translate(-walk.belt)
        if (step := estimate_belt_step(collider, in_place, FPS)).any():
            motion = in_place.translate(np.outer(range(len(motion)), step))
    speeds = length(collider.slides(motion)[:, legs] * HORIZONTAL)
    pace = length((motion.hips[-1] - motion.hips[0]) * HORIZONTAL) / len(speeds)
    return float(np.sort(speeds, axis=0)[: len(speeds) // 3].mean() / pace)


def measure_height(walk: Walk, motion: BodyMotion, legs: list[int]) -> float:
    """How far the worst of those feet is from the floor, in the lowest third of its frames."""
    heights = np.sort(Collider.of_rig(walk.case.binding).clearances(motion)[:, legs], axis=0)
    return float(np.abs(heights[: len(heights) // 3]).mean(axis=0).max())


def measure_change(walk: Walk, part: str, motion: rigmate.Motion) -> float:
    """The largest change of a kept joint against the one that it moves with, in radians or hip heights."""
    binding = walk.case.binding
    old, new = (
        to_local(binding.links, from_quaternions(each.rotations), each.positions) for each in (walk.case.motion, motion)
    )
    changes = np.maximum(length(to_vectors(inverse(old[0]) @ new[0])), length(new[1] - old[1]) / binding.unit)
    return float(np.delete(changes, find_joints_of_part(binding, part), axis=1).max())


@dataclass
class Editor:
    model: rigmate.Model
    seeds: Iterator[int]  # each edit has its own, so that they draw different examples
    verbose: bool
    largest_change: float = 0.0
    takes: int = 0
    warned: int = 0

    def redo(self, walk: Walk, part: str, prompt: str, frames: range | None = None) -> BodyMotion:
        case, seed = walk.case, next(self.seeds)
        take = rigmate.edit(self.model, case.binding.skeleton, case.motion, prompt, part=part, frames=frames, seed=seed)
        self.largest_change = max(self.largest_change, measure_change(walk, part, take.motion))
        self.takes += 1
        self.warned += len(take.warnings) > len(take.understanding.warnings)
        if self.verbose:
            print(f"\n{case.name}, {part}, {prompt!r}, {frames}, seed {seed}:", *take.examples, *take.warnings, end=" ")
        return walk.on_body(take.motion)

    def note(self, figures: list[float], value: float) -> None:
        figures.append(value)
        if self.verbose:
            print(f"[{value:.2f}]", end=" ")


def measure_gestures(editor: Editor, people: list[Walk], animals: list[Walk], shown: dict[str, list[float]]) -> None:
    for (number, walk), (name, side), (gesture, prompts) in product(
        enumerate(people), SIDES.items(), ARM_PROMPTS.items()
    ):
        for is_sided, prompt in enumerate(prompts):
            is_ranged = (number + is_sided + (side > 0)) % 2
            frames = SOME_FRAMES if is_ranged else None
            motion = editor.redo(walk, f"{name} arm", prompt.format(name), frames)
            wording = "side named" if is_sided else "no side named"
            editor.note(shown[f"{gesture}, {wording}"], CHECKS[gesture](walk.body, motion, side))
    others = [
        *product(people, [("head", "nod", "nods"), ("head", "shake", "shakes the head")]),
        *product(animals, [("tail", "wag", "wags its tail")]),
    ]
    for walk, (part, gesture, prompt) in others:
        editor.note(shown[f"{gesture} of the {part}"], CHECKS[gesture](walk.body, editor.redo(walk, part, prompt), 0))


def measure_legs(editor: Editor, walks: list[Walk], kind: str, figures: dict[str, list[list[float]]]) -> None:
    """An animal's trunk may show little of its steps. So its legs are also redone as Blender does, from a kept pose."""
    edits = [("legs", 0)] if kind == "people" else [("legs", 0), ("legs", 1), ("hind legs", 0)]
    for walk, (part, first) in product(walks, edits):
        name = f"{kind}, {part}{' after a kept frame' * first}"
        body, old = walk.body, walk.on_body(walk.case.motion)
        legs = list(range(len(body.legs) if part == "legs" else 2))
        own = [0, 1, measure_skating(walk, old, legs), measure_height(walk, old, legs)]
        figures[f"{name}, unedited"].append(own)
        for prompt in GAITS[kind]:
            new = editor.redo(walk, part, prompt, range(first, len(old)))
            timing = compare_timing(measure_swing(body, old, 0), measure_swing(body, new, 0))
            figures[f"{name}, {prompt!r}"].append(row := list[float]())
            for value in (*timing, measure_skating(walk, new, legs), measure_height(walk, new, legs)):
                editor.note(row, value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="?", default=Path("../shared/corpus"))
    parser.add_argument("--model", help="a name or a folder (default: the built-in model)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="each makes 130 edits")
    parser.add_argument("--only", choices=("gestures", "legs"))
    parser.add_argument("--verbose", action="store_true", help="print each take's figures")
    options = parser.parse_args()
    entries = list_entries(options.corpus)
    held_out = [each for each in entries if each.held_out]
    people, animals = ([load_walk(held_out, *each) for each in kind] for kind in (PEOPLE, ANIMALS))
    check_the_checks(entries, people, animals)

    editor = Editor(rigmate.load_model(options.model), count(), options.verbose)
    shown, figures = defaultdict[str, list[float]](list), defaultdict[str, list[list[float]]](list)
    began = time.process_time()
    for seed in options.seeds:
        if options.only != "legs":
            editor.seeds = count(1000 * seed)
            measure_gestures(editor, people, animals, shown)
        if options.only != "gestures":
            editor.seeds = count(1000 * seed + 500)
            measure_legs(editor, people, "people", figures)
            measure_legs(editor, animals, "animals", figures)

    print()
    for name, results in shown.items():
        print(f"{name}: shows in {sum(results)} of {len(results)}")
    if arms := [each for name, results in shown.items() if name.endswith("named") for each in results]:
        print(f"all gestures of one arm: {np.mean(arms):.0%} of {len(arms)}")
    for name, rows in figures.items():
        phase, cadence, skating, height = np.array(rows).T
        print(
            f"{name}: phase error {phase.mean():.3f} (worst {phase.max():.3f}), cadence {cadence.min():.2f} to "
            f"{cadence.max():.2f}, skating {skating.mean():.2f} of the speed, feet {height.mean():.3f} off the floor"
        )
    print(f"largest change of a kept joint: {editor.largest_change:.1e}")
    print(f"{editor.takes} takes, {editor.warned} with a warning, in {time.process_time() - began:.0f} s of processor")


if __name__ == "__main__":
    main()

"""Pins and gaze."""

from collections.abc import Iterator

import numpy as np

import rigmate
from rigmate.core.arrays import Floats, length, unit

from .rigs import HeldOutRig, forwards, summarise

FRAMES, SECONDS = (50, 85), 4
POP = 0.02  # hip heights a frame, each frame; a brisk reach stays under it


def list_pins(rig: HeldOutRig) -> Iterator[tuple[str, str, list[rigmate.Pin]]]:
    rest, size = rig.skeleton.positions, rig.unit

    def pin(joint: int, *shift: float, start: Floats | None = None) -> rigmate.Pin:
        return rigmate.Pin(joint, (rest[joint] if start is None else start) + size * np.array(shift), FRAMES)

    foot, zero = rig.find_end("leg", "left"), np.zeros(3)
    yield "a foot on a box", "stands", [pin(foot, 0, 0.2, 0.25)]
    yield "the head, lower", "stands", [pin(rig.head, 0.1, -0.12, 0.08)]
    yield "the hips, lower", "stands", [pin(rig.hips, 0.04, -0.15, 0)]
    if not rig.is_biped:
        yield "a paw on a far mark", "walks", [pin(foot, 0.5, 0, 1.6)]
        return
    left, right = rig.find_end("arm", "left"), rig.find_end("arm", "right")
    yield "a hand on a table", "stands", [pin(right, -0.25, 0.85, 0.45, start=zero)]
    yield (
        "both hands on it",
        "stands",
        [pin(right, -0.25, 0.85, 0.55, start=zero), pin(left, 0.25, 0.85, 0.55, start=zero)],
    )
    yield "a hand near the floor", "stands", [pin(left, 0.3, 0.3, 0.45, start=zero)]
    yield "a hand on a far wall", "stands", [pin(right, -0.8, 1.3, 1.6, start=zero)]
    yield "a hand on a door", "walks forward", [pin(left, 0.3, 1.1, 2.0, start=zero)]
    yield "one hand held as the other waves", "waves the right hand", [pin(left, 0.4, 1.0, 0.3, start=zero)]
    turns = np.linspace(0, np.pi, FRAMES[1] - FRAMES[0] + 1)
    circle = np.stack([-0.25 + 0.12 * np.cos(turns), 1.2 + 0.12 * np.sin(turns), 0.4 + 0 * turns], axis=1)
    yield "a hand on a crank", "stands", [rigmate.Pin(right, size * circle, FRAMES)]


def measure_pop(rig: HeldOutRig, take: rigmate.Take, joints: list[int]) -> float:
    """The largest acceleration of those joints, within five frames of the range's ends."""
    sizes = length(np.diff(take.motion.positions[:, joints], 2, axis=0)).max(axis=1) / rig.unit
    return float(max(sizes[frame - 6 : frame + 5].max() for frame in FRAMES))


def measure_pins(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    misses, pops, skates, unreached = [], [], [], 0
    for rig, (name, prompt, pins), seed in ((r, case, seed) for r in rigs for case in list_pins(r) for seed in seeds):
        take = rigmate.generate(model, rig.skeleton, prompt, seconds=SECONDS, seed=seed, pins=pins)
        held = take.motion.positions[FRAMES[0] : FRAMES[1] + 1]
        miss = max(length(held[:, pin.joint] - pin.track).max() for pin in pins) / rig.unit
        pops.append(
            measure_pop(rig, take, [joint for pin in pins for joint in (pin.joint, rig.skeleton.parents[pin.joint])])
        )
        skates.append(rig.judge(take.motion).skate(may_fly=False))
        if is_warned := any("out of reach" in each for each in take.warnings):
            unreached += 1
        misses += [] if is_warned else [miss]
        if verbose:
            print(f"{rig.name}, {name}: miss {miss:.4f}, pop {pops[-1]:.4f}, skate {skates[-1]:.3f}", *take.warnings)
    summarise("pins' misses", misses, 0.005)
    print(f"reported as out of reach: {unreached} of {len(pops)}")
    summarise("acceleration at their ends", pops, POP)
    summarise("skate with pins", skates, 0.03)


def measure_gaze(model: rigmate.Model, rigs: list[HeldOutRig], seeds: range, verbose: bool) -> None:
    passing = np.linspace([-2, 1.5, 4], [2.5, 2, 3], FRAMES[1] - FRAMES[0] + 1)
    cases = [("stands", [3, 1.5, 2]), ("stands", [-3, 0.2, 2]), ("stands", [1, 4, 4]), ("stands", passing)]
    cases += [("walks forward", [-4, 1.5, 7]), ("sits down", [3, 2, 3])]
    errors, pops = [], []
    for rig, (prompt, place), seed in ((rig, case, seed) for rig in rigs for case in cases for seed in seeds):
        look = rigmate.LookAt(rig.unit * np.array(place), FRAMES)
        take = rigmate.generate(model, rig.skeleton, prompt, seconds=SECONDS, seed=seed, look_at=[look])
        own, ahead = slice(FRAMES[0], FRAMES[1] + 1), forwards(take.motion, rig.head)
        cosines = (unit(look.track - take.motion.positions[own, rig.head]) * ahead[own]).sum(axis=1)
        errors.append(float(np.degrees(np.arccos(cosines.min().clip(-1, 1)))))
        jolts = np.degrees(length(np.diff(ahead, 2, axis=0)))
        pops.append(float(max(jolts[frame - 6 : frame + 5].max() for frame in FRAMES)))
        if verbose:
            print(f"{rig.name}, {prompt}: off by {errors[-1]:.1f}, pop {pops[-1]:.2f}", *take.warnings)
    summarise("gaze, degrees", errors, 10)
    summarise("its acceleration at the ends, degrees a frame each frame", pops, 3)

"""How smooth keys, joins and seams are, how well a path is kept, and how cost grows with a clip's length."""

import argparse
import time
import tracemalloc
from collections.abc import Iterator, Sequence

import numpy as np
import torch

import rigmate
from rigmate import Key, Model, Skeleton
from rigmate.anatomy.understand import understand
from rigmate.cleanup import contacts
from rigmate.cleanup.collider import Collider
from rigmate.core.arrays import HORIZONTAL, Floats, length
from rigmate.models.sampling.windows import plan_windows

from ..demo.bodies import HUMAN, QUADRUPED
from ..demo.skeletons import skeleton_of

PROMPTS = ("walks", "runs", "jumps")


def jolt(positions: Floats, frames: Sequence[int]) -> float:
    """The joints' mean acceleration: its worst at those frames, against its 95th percentile at the others."""
    sizes = length(np.diff(positions, 2, axis=0)).mean(axis=1)
    is_at = np.isin(np.arange(1, len(positions) - 1), frames)
    return float(sizes[is_at].max() / np.percentile(sizes[~is_at], 95))


def jolts(model: Model, rig: Skeleton, prompt: str) -> Iterator[tuple[str, float]]:
    sizes = model.sampler(understand(rig).body, torch.Generator()).window_sizes
    source = rigmate.generate(model, rig, prompt, seconds=max(7, 2 * sizes.longest / model.fps), seed=0).motion
    windows = list(plan_windows(np.zeros((len(source), 1), bool), [0], sizes))[1:]
    yield "window joins", jolt(source.positions, [each.first + step for each in windows for step in (-1, 0)])

    for name, frames, edges in (
        ("lone keys", [0, 20, 32, 60], [20, 32]),
        ("ends of gaps", [*range(10), *range(25, 35), *range(40, 61)], [9, 25, 34, 40]),
    ):
        keys = list(map(Key, frames, source.rotations[frames], source.positions[frames]))
        yield name, jolt(rigmate.generate(model, rig, seconds=2, keys=keys, seed=0).motion.positions, edges)

    lap = rigmate.generate(model, rig, prompt, seconds=2, loop=True, in_place=True, seed=0).motion.positions
    yield "loop seams", jolt(np.concatenate([lap, lap[1:]]), [len(lap) - 1])


def along_an_s(model: Model, rig: Skeleton, seed: int) -> tuple[float, float]:
    """How far the hips stray from an S that is 8 hip heights long and 2.4 wide, and how the feet skate."""
    understanding, shares = rigmate.inspect(rig), np.linspace(0, 1, 800)
    curve = understanding.scale * np.stack([1.2 * np.sin(2 * np.pi * shares), 0 * shares, 8 * shares], axis=1)
    motion = rigmate.generate(model, rig, "walks", path=rigmate.Path(curve, own_pace=True), seed=seed).motion
    gaps = length((motion.positions[:, [understanding.hips]] - curve) * HORIZONTAL)
    binding = understand(rig)
    skating = contacts.measure_skating(Collider.of_body(binding.body), binding.to_body(motion), motion.fps)
    return float(gaps.min(axis=1).max() / understanding.scale), skating


def cost(model: Model, rig: Skeleton, seconds: float) -> Floats:
    """Processor time, and the peak of the arrays' memory. The network's own is that of one window at any length."""
    began = time.process_time()
    rigmate.generate(model, rig, "walks", seconds=seconds, seed=0)
    spent = time.process_time() - began
    tracemalloc.start()
    rigmate.generate(model, rig, "walks", seconds=seconds, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([spent, peak])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model folder")
    model, rigs = rigmate.load_model(parser.parse_args().model), [skeleton_of(body) for body in (HUMAN, QUADRUPED)]
    found = [dict(jolts(model, rig, prompt)) for rig in rigs for prompt in PROMPTS]
    for name in found[0]:
        ratios = [each[name] for each in found]
        print(f"acceleration at {name}: median {np.median(ratios):.2f}, worst {max(ratios):.2f}", flush=True)
    strayed, skating = np.max([along_an_s(model, rig, seed) for rig in rigs for seed in (0, 1)], axis=0)
    print(f"off an S-curve: {strayed:.3f} hip heights; feet on the floor move at {skating:.2f} a second")
    times, memory = cost(model, rigs[0], 60) / cost(model, rigs[0], 6)
    print(f"60 s against 6 s: {times:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    main()

"""Teach three clips of a held-out creature, and compare the takes before and after."""

import argparse
import sys
import time
from importlib import import_module
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rigmate
from rigmate.anatomy.binding import Binding
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import HORIZONTAL, Floats, length
from rigmate.formats import read_rig
from rigmate.formats.preview import contact_sheet
from rigmate.retargeting.source_clip import is_cycle

from .transfer import seen_by

CREATURES = {
    "fox": ("khronos_fox/Fox.glb", {"Walk": "walk", "Run": "run", "Survey": "look around"}),
    "robot": (
        "quaternius_robots/Robot.glb",
        {"Robot_Dance": "dance", "Robot_ThumbsUp": "thumbs up", "Robot_Walking": "walk"},
    ),
}
OTHERS = {
    "fox": {"jump": "leaps", "idle": "waits", "die": "drops dead", "eat": "grazes"},
    "robot": {"run": "runs", "jump": "jumps", "idle": "waits", "die": "drops dead", "crouch": "crouches"},
}
SEEDS, SECONDS = 3, 2.0


def poses_of(binding: Binding, motion: rigmate.Motion) -> Floats:
    """In hip heights, without travel: the clips were made in place."""
    on_body = binding.to_body(motion)
    return on_body.translate(-on_body.hips * HORIZONTAL).tips


def distance(binding: Binding, take: rigmate.Motion, clip: rigmate.Motion) -> float:
    """The mean distance of the bones' tips, frame by frame, with the clip shifted in time to where it fits best."""
    made, real = poses_of(binding, take), poses_of(binding, clip)
    if is_cycle(binding.to_body(clip)):
        frames = (np.arange(len(real) - 1)[:, None] + np.arange(len(made))) % (len(real) - 1)
    else:
        frames = (np.arange(-10, max(len(real) - len(made), 10))[:, None] + np.arange(len(made))).clip(0, len(real) - 1)
    return float(length(real[frames] - made).mean(axis=(1, 2)).min())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.finetune", description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with corpus/ and judge/")
    parser.add_argument("--creature", choices=CREATURES, default="fox")
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="also draw each clip, with a take before and after")
    options = parser.parse_args()
    sys.path.append(str(options.shared / "judge"))
    checks, (file, prompts) = import_module("checks"), CREATURES[options.creature]
    rig = read_rig(options.shared / "corpus" / file)
    skeleton, binding, began = rig.skeleton, understand(rig.skeleton), time.monotonic()
    lessons = [rigmate.Lesson(rigmate.Source(skeleton, rig.clip(name)), name, text) for name, text in prompts.items()]
    with TemporaryDirectory(prefix="rigmate-") as folder:
        taught = rigmate.finetune(lessons, Path(folder))
        size = sum(each.stat().st_size for each in taught.folder.iterdir())
        print(f"Learned in {time.monotonic() - began:.1f} s; {size / 1e6:.2f} MB.", *taught.warnings)
        models = rigmate.load_model(), rigmate.load_model(taught.folder)

    def takes(model: rigmate.Model, prompt: str) -> list[rigmate.Motion]:
        return [rigmate.generate(model, skeleton, prompt, seconds=SECONDS, seed=seed).motion for seed in range(SEEDS)]

    rows = []
    print(f"{'In hip heights':16}{'before':>8}{'after':>8}{'ratio':>8}{'between seeds: before':>24}{'after':>8}")
    for lesson in lessons:
        both = [takes(model, lesson.prompt) for model in models]
        before, after = (np.mean([distance(binding, take, lesson.source.motion) for take in each]) for each in both)
        pairs = (combinations([poses_of(binding, take) for take in each], 2) for each in both)
        spreads = [np.mean([length(one - other).mean() for one, other in each]) for each in pairs]
        print(f"{lesson.prompt:16}{before:8.3f}{after:8.3f}{after / before:8.2f}{spreads[0]:24.3f}{spreads[1]:8.3f}")
        rows += [(lesson.name, lesson.source.motion), ("before", both[0][0]), ("after", both[1][0])]
    for title, model in zip(("before", "after"), models, strict=True):
        others = OTHERS[options.creature].items()
        shown = [
            checks.shows(action, seen_by(checks, binding, take))
            for action, text in others
            for take in takes(model, text)
        ]
        print(f"Other prompts shown {title}: {sum(shown)} of {len(shown)}")
    if options.sheet:
        contact_sheet([(label, skeleton, motion) for label, motion in rows], 10).save(options.sheet)


if __name__ == "__main__":
    main()

"""Measure pops, reversed knees and twisted limbs on the held-out rigs: in the model's takes, and in their own clips."""

import argparse
import re
from itertools import pairwise, product
from pathlib import Path

import numpy as np

import rigmate
from rigmate.anatomy.body import Body, BodyMotion, Part, Plan
from rigmate.anatomy.leg_ik import CLEAR_BEND
from rigmate.anatomy.understand import understand
from rigmate.core.arrays import length, unit
from rigmate.core.rotations import inverse, roll_about, rotate, to_vectors
from rigmate.formats import read_rig
from rigmate.training.data.sources import list_entries

from ..pictures.common import held_out_rigs, run
from ..pictures.skinned import PROMPTS, SECONDS

SAME_ACTIONS = re.compile("walk|run|jump|attack|punch|death|die", re.IGNORECASE)
FOLDED_OVER = np.radians(140)
FURTHEST_SWING = np.radians(120)  # beyond this, a roll has little meaning


def pop(body: Body, motion: BodyMotion) -> float:
    """The greatest change of a bone's turning from one frame to the next."""
    turns = to_vectors(motion.rotations[1:] @ inverse(motion.rotations[:-1]))
    return float(length(np.diff(turns, axis=0)).max())


def reversed_knee(body: Body, motion: BodyMotion) -> float:
    """The furthest past straight, of people's knees and of leg joints that were built with a clear bend."""
    furthest, directions = 0.0, rotate(motion.rotations, unit(body.vectors))
    for above, below in (pair for leg in body.legs for pair in pairwise(leg.upper)):
        hinge = np.eye(3)[0] if body.plan == Plan.HUMANOID else np.cross(*unit(body.vectors[[above, below]]))
        if length(hinge) > CLEAR_BEND:
            upper, lower, axes = directions[:, above], directions[:, below], motion.rotations[:, above] @ unit(hinge)
            backward = np.arctan2((np.cross(lower, upper) * axes).sum(-1), (upper * lower).sum(-1))
            furthest = max(furthest, backward[backward < FOLDED_OVER].max(initial=0))
    return furthest


def twist(body: Body, motion: BodyMotion) -> float:
    """The furthest roll of a limb's bone against its parent, from the neutral stance."""
    limbs = (chain for chain in body.chains if chain.part in (Part.ARM, Part.HAND, Part.LEG, Part.FOOT))
    furthest = 0.0
    for bone in (bone for chain in limbs for bone in chain.bones):
        axis, bends = (
            unit(body.vectors[bone]),
            inverse(motion.rotations[:, body.parents[bone]]) @ motion.rotations[:, bone],
        )
        rolls = roll_about(axis, bends)[bends @ axis @ axis > np.cos(FURTHEST_SWING)]
        furthest = max(furthest, np.abs(rolls).max(initial=0))
    return furthest


def report(title: str, clips: dict[str, tuple[Body, BodyMotion]]) -> None:
    print(f"{title}, {len(clips)} clips; degrees in each one's worst frame")
    for measure in (pop, reversed_knee, twist):
        found = {name: np.degrees(measure(*clip)) for name, clip in clips.items()}
        median, ninth, worst = np.percentile(list(found.values()), [50, 90, 100])
        where = max(found, key=found.__getitem__)
        print(f"  {measure.__name__}: median {median:.0f}, 90th percentile {ninth:.0f}, worst {worst:.0f} ({where})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.limbs", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: the built-in model")
    options = parser.parse_args()
    rigs = held_out_rigs(list_entries(options.corpus), None)
    model, made, own = rigmate.load_model(options.model), {}, {}
    for path in (source.path for source in rigs):
        rig = read_rig(path)
        binding = understand(rig.skeleton)
        for prompt, seed in product(PROMPTS, (0, 1)):
            take = rigmate.generate(model, rig.skeleton, prompt, seconds=SECONDS, seed=seed)
            made[f"{path.stem} {prompt}, seed {seed}"] = binding.body, binding.to_body(take.motion)
        for name in filter(SAME_ACTIONS.search, rig.clip_names):
            if len(clip := rig.clip(name)) > 2:
                own[f"{path.stem} {name}"] = binding.body, binding.to_body(clip)
    report("Generated", made)
    report("The rigs' own", own)


if __name__ == "__main__":
    run(main)

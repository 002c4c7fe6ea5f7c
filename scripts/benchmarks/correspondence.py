"""Match the joints of held-out rigs whose names are removed, and check each match against the names."""

import argparse
import re
from itertools import permutations
from pathlib import Path

import numpy as np

import rigmate
from rigmate.formats import read_rig
from rigmate.training.data.sources import list_entries

# The first that fits. Arms, wings, flippers and front legs are one limb.
LIMBS = {
    "fore": "front|arm|hand|palm|clavicle|shoulder\\b|wing|flipper",
    "hind": "leg|thigh|calf|foot|ball|toe",
    "head": "head|neck",
    "tail": "tail",
    "trunk": "hip|pelvis|body|spine|torso|chest|waist|abdomen|back|shoulders",
}

Label = tuple[str, int]


def labels_of(skeleton: rigmate.Skeleton) -> list[Label]:
    """Sides go by place, since one rig's names are as its viewer sees them. All of these rigs face +Z."""
    limbs = (
        next((limb for limb, words in LIMBS.items() if re.search(words, name.lower())), "") for name in skeleton.names
    )
    sides = np.sign(skeleton.positions[:, 0] - skeleton.positions[:, 0].mean()).astype(int).tolist()
    return [(limb, side * (limb in ("fore", "hind"))) for limb, side in zip(limbs, sides, strict=True)]


def nameless(skeleton: rigmate.Skeleton) -> rigmate.Skeleton:
    fields = skeleton.parents, skeleton.positions, skeleton.tips, skeleton.weights, skeleton.can_translate
    return rigmate.Skeleton([""] * len(skeleton), *fields)


def verdicts(source: rigmate.Skeleton, target: rigmate.Skeleton) -> list[bool]:
    """For the joints of the target's body whose limb the source has too."""
    theirs, ours = (labels_of(each) for each in (source, target))
    pairs = rigmate.match(nameless(source), nameless(target), features_only=True)
    return [
        pair.source is not None and theirs[pair.source] == ours[pair.target]
        for pair in pairs
        if ours[pair.target][0] and ours[pair.target] in theirs
    ]


def held_out_skeletons(corpus: Path) -> list[rigmate.Skeleton]:
    """One of each family."""
    paths = {each.family: each.path for each in list_entries(corpus) if each.held_out and not each.captured}
    return [read_rig(path).skeleton for path in paths.values()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmarks.correspondence", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `rigmate corpus` reads")
    skeletons = held_out_skeletons(parser.parse_args().corpus)
    found = [each for pair in permutations(skeletons, 2) for each in verdicts(*pair)]
    print(f"{np.mean(found):.1%} of {len(found)} joints are on the right limb and side")


if __name__ == "__main__":
    main()

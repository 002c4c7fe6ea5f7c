"""The corpus's rigs with their labels, which `labels.toml` holds."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from ...anatomy.body import MIRROR
from ...anatomy.kinds import Kind
from ...anatomy.pruning import prune
from ...core.arrays import length
from ...core.rotations import about_y
from ...core.skeleton import Skeleton
from ...formats import read_rig
from .labelled import Bone, LabelledRig, transform

LABELS = Path(__file__).with_name("labels.toml")
LETTERS = dict(zip(".x-SHTLAWF", Kind, strict=True))


def load_families(corpus: Path, held_out: bool) -> dict[str, list[LabelledRig]]:
    labels = tomllib.loads(LABELS.read_text(encoding="utf-8"))
    return {
        family: [label_rig(read_rig(corpus / file).skeleton, entry) for file, entry in entries.items()]
        for family, entries in labels["rigs"].items()
        if (family in labels["held_out"]) == held_out
    }


def label_rig(skeleton: Skeleton, entry: dict[str, Any]) -> LabelledRig:
    tips = prune(skeleton, np.zeros(len(skeleton), bool), []).tips
    kinds = [LETTERS[letter] for letter in entry["kinds"]]
    bones = list(map(Bone, skeleton.names, kinds, skeleton.positions, tips, skeleton.weights.tolist()))
    holders = dict(entry.get("holders", []))
    for joint, bone in enumerate(bones):
        parent, holder = skeleton.parents[joint], holders.get(joint, skeleton.parents[joint])
        bone.parent = bones[parent] if parent >= 0 else None
        bone.holder = bones[holder] if holder >= 0 and Kind.HELPER not in (bone.kind, kinds[holder]) else None

    transform(bones, about_y(-np.radians(entry.get("facing", 0))), np.zeros(3))
    body = np.array([(bone.head, bone.tip) for bone in bones if bone.kind >= Kind.TRUNK]).reshape(-1, 3)
    middle = np.median([bone.head[0] for bone in bones if bone.kind in (Kind.TRUNK, Kind.HEAD)])
    centre = np.array([middle, body[:, 1].min(), np.median(body[:, 2])])
    transform(bones, np.eye(3) / np.ptp(body, axis=0).max(), centre, -centre)
    _find_twins(bones)
    return LabelledRig(bones, entry.get("fixed", False))


def _find_twins(bones: list[Bone]) -> None:
    ends = np.array([(bone.head, bone.tip) for bone in bones])
    kinds = np.array([bone.kind for bone in bones])
    misses = length(ends[:, None] * MIRROR - ends).sum(axis=-1) + 9 * (kinds[:, None] != kinds)
    nearest = misses.argmin(axis=1)
    for joint, twin in enumerate(nearest):
        if twin != joint and nearest[twin] == joint:
            bones[joint].twin = bones[twin]

"""How well corrupted rigs of held-out families are read: `python -m scripts.benchmarks.corrupted_rigs CORPUS`."""

import argparse
import os
import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from rigmate.anatomy.kinds import FORELIMBS, Kind
from rigmate.anatomy.orientation import stand_up
from rigmate.core.rotations import about_y
from rigmate.core.skeleton import Skeleton
from rigmate.training.rigs import extras, poses, rigging
from rigmate.training.rigs.corpus import load_families
from rigmate.training.rigs.labelled import Bone, Dice, LabelledRig
from rigmate.training.rigs.samples import Change

# In the order in which they are applied.
CORRUPTIONS: dict[str, Change] = {
    "hair": extras.add_hair,
    "antlers": extras.add_antlers,
    "ears": extras.add_ears,
    "cape": extras.add_cape,
    "weapon": extras.add_weapon,
    "legs in the air": poses.lift_legs,
    "mid-stride": poses.stride,
    "missing arm": poses.remove_arm,
    "missing hand": poses.remove_hand,
    "paws under targets": rigging.hang_paws_from_targets,
    "deform only": rigging.keep_deform_bones,
    "flattened": rigging.flatten,
    "helper under the floor": rigging.add_helper_under_floor,
    "far helpers": rigging.add_far_helpers,
    "upside down": poses.turn_upside_down,
    "along own axes": poses.lay_along_own_axes,
}
NOT_IN_CAPTURES = {"deform only", "flattened", "paws under targets", "upside down"}
HIPS_TOLERANCE, FACING_TOLERANCE = 0.1, np.cos(np.radians(15))
Inspection = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Case:
    family: str
    corruptions: list[str]
    rig: LabelledRig

    def to_fields(self, named: bool) -> dict[str, Any]:
        skeleton = self.rig.to_skeleton()
        fields = {name: getattr(skeleton, name) for name in signature(Skeleton).parameters}
        return fields if named else fields | {"names": [f"Bone.{joint:03}" for joint in range(len(skeleton))]}


def draw_case(families: dict[str, list[LabelledRig]], dice: Dice) -> Case:
    """One to three corruptions. Half of the rigs do not face +Z."""
    family = dice.choice(sorted(families))
    rig = dice.choice(families[family]).copy()
    needs = {"missing arm": FORELIMBS, "missing hand": [Kind.ARM]}
    needs |= {name: [Kind.LEG] for name in ("legs in the air", "paws under targets")}
    possible = [name for name in CORRUPTIONS if name not in needs or rig.of_kind(*needs[name])]
    chosen = set(dice.sample(possible, dice.randint(1, 3)))
    chosen -= NOT_IN_CAPTURES if "along own axes" in chosen else set()
    quarters = 0 if "along own axes" in chosen else dice.choice([0, 0, 0, 1, 2, 3])
    for name in (name for name in CORRUPTIONS if name in chosen):
        CORRUPTIONS[name](rig, dice)
    poses.turn_whole(rig, about_y(quarters * np.pi / 2).round())
    if np.isfinite([bone.weight for bone in rig.bones]).all():
        rigging.take_tips_from_skin(rig, dice)
    else:
        for bone in rig.bones:
            bone.weight = np.nan
    return Case(family, sorted(chosen), rig)


def list_faults(rig: LabelledRig, found: Inspection) -> list[str]:
    """Which of the legs, the arms, the hips and the facing are wrong. Wings and fins count as arms."""
    faults = []
    for noun, kinds in (("legs", [Kind.LEG]), ("arms", FORELIMBS)):
        names = {kind.name.lower() for kind in kinds}
        limbs = [{rig.bones[joint] for joint in limb["joints"]} for limb in found["limbs"] if limb["kind"] in names]
        true = rig.limbs(*kinds)
        if len(limbs) != len(true) or not all(any(_are_one_limb(own, limb) for own in limbs) for limb in true):
            faults.append(noun)
    if not _are_the_hips(rig, rig.bones[found["hips"]]):
        faults.append("hips")
    if rig.is_fixed:  # it may hang or stand, and has no front
        return faults
    _, up, forward = rig.axes.T
    if (
        up @ found.get("up", (0, 1, 0)) < FACING_TOLERANCE
        or stand_up(up) @ forward @ found["forward"] < FACING_TOLERANCE
    ):
        faults.append("facing")
    return faults


def _are_one_limb(found: set[Bone], true: list[Bone]) -> bool:
    """It has at least half of the true one's joints, and nothing that the body wears or holds."""
    return 2 * len(found & set(true)) >= len(true) and all(bone.kind != Kind.ACCESSORY for bone in found)


def _are_the_hips(rig: LabelledRig, hips: Bone) -> bool:
    """On the trunk, and at the hind legs: it holds them, or lies near their sockets or near what holds them."""
    if not (legs := rig.limbs(Kind.LEG)):
        return hips.kind in (Kind.TRUNK, Kind.TAIL, Kind.HEAD)
    rest = rig.poses.positions[0] if rig.poses else np.array([bone.head for bone in rig.bones])
    places = dict(zip(rig.bones, rest, strict=True))
    thighs = sorted((leg[0] for leg in legs), key=lambda bone: places[bone] @ rig.axes[:, 2])[:2]
    holders = [thigh.holder for thigh in thighs if thigh.holder]
    holders += [bone.holder for bone in holders if bone.holder and bone.kind != Kind.TRUNK]
    spots = [np.mean([places[thigh] for thigh in thighs], axis=0), *(places[holder] for holder in holders)]
    is_near = min(np.linalg.norm(places[hips] - spot) for spot in spots) < HIPS_TOLERANCE
    return hips in holders or (hips.kind in (Kind.TRUNK, Kind.TAIL) and bool(is_near))


def inspect_all(cases: list[Case], named: bool, checkout: Path) -> list[Inspection]:
    fields = [case.to_fields(named) for case in cases]
    environment = os.environ | {"PYTHONPATH": str(checkout / "model")}
    script = Path(__file__).with_name("inspect_skeletons.py")
    run = subprocess.run(
        [sys.executable, script], input=pickle.dumps(fields), stdout=subprocess.PIPE, env=environment, check=True
    )
    inspections: list[Inspection] = pickle.loads(run.stdout)
    return inspections


def report(label: str, cases: list[Case], inspections: list[Inspection]) -> None:
    faults = [list_faults(case.rig, found) for case, found in zip(cases, inspections, strict=True)]
    is_wrong, warns = np.array(list(map(bool, faults))), np.array([bool(found["warnings"]) for found in inspections])
    print(
        f"{label}: {1 - is_wrong.mean():.1%} right; warnings on {warns[is_wrong].sum()} of {is_wrong.sum()} wrong "
        f"readings and on {warns[~is_wrong].mean():.1%} of the right ones; "
        f"{1000 * np.median([found['seconds'] for found in inspections]):.0f} ms each"
    )
    wrong = [case for case, own in zip(cases, faults, strict=True) if own]
    for counts in (
        Counter(fault for own in faults for fault in own),
        Counter(case.family for case in wrong),
        Counter(name for case in wrong for name in case.corruptions),
    ):
        print("  wrong:", ", ".join(f"{name} {count}" for name, count in counts.most_common(6)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--beside", type=Path, help="another checkout, whose figures are given too")
    parser.add_argument("--rigs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    families, dice = load_families(arguments.corpus, held_out=True), Dice(arguments.seed)
    cases = [draw_case(families, dice) for _ in range(arguments.rigs)]
    for checkout in filter(None, [Path(__file__).parents[2], arguments.beside]):
        for named in (True, False):
            report(
                f"{checkout.name}, {'with' if named else 'without'} names", cases, inspect_all(cases, named, checkout)
            )


if __name__ == "__main__":
    main()

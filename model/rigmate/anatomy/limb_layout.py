"""Cuts a pair of limbs into their parts, alike on both sides. What one side lacks is mirrored from the other."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..core.arrays import HORIZONTAL, Floats, unit
from ..core.rotations import rotation_between
from .body import MIRROR, Part
from .joint_runs import MISSING, JointRun
from .kinds import Kind
from .limbs import LimbPair
from .name_hints import Hint
from .tree import Tree

AHEAD = np.array([0.0, 0.0, 1.0])
Parts = list[tuple[Part, JointRun]]


def split_pair(tree: Tree, pair: LimbPair) -> Iterator[tuple[int, Parts]]:
    """The left limb and then the right, each with its side. The model knows limbs only in pairs."""
    middle = float(np.mean([run.points[0, 0] for run in pair.sides.values()]))
    middle = middle if len(pair.sides) > 1 else tree.heads[pair.socket, 0]

    def split(run: JointRun) -> Parts:
        return [
            each for each in (_split_leg(run) if pair.kind == Kind.LEG else _split_arm(run, middle)) if len(each[1])
        ]

    # A leg that stands shows its foot better than one that is lifted.
    model = max(pair.sides.values(), key=lambda run: (len(run), -round(run.points[:, 1].min() / tree.size, 2)))
    mirrored = (model.points - [middle, 0, 0]) * MIRROR + [middle, 0, 0]
    by_place = split(JointRun(list(range(len(model))), model.points))
    for side in (1, -1):
        run = (
            _complete(pair.sides[side], mirrored) if side in pair.sides else JointRun([MISSING] * len(model), mirrored)
        )
        parts = _cut_like(run, by_place) if len(run) == len(model) else split(run)
        yield side, _guess_tips(tree, parts)


def _complete(run: JointRun, twin: Floats) -> JointRun:
    """With the rest of its twin's mirror image, if it has the same bones but stops short."""
    count, bones = len(run), JointRun([], twin)
    if count >= len(twin) - 1 or not np.allclose(
        run.lengths[:-1], bones.lengths[: count - 1], 0.15, 0.01 * bones.length
    ):
        return run
    last = count - 1 if run.lengths[-1] > 0.3 * bones.lengths[count - 1] else max(count - 2, 0)
    onward = (twin[count:] - twin[count - 1]) @ rotation_between(bones.vectors[last], run.vectors[last]).T
    return JointRun(
        run.joints + [MISSING] * (len(twin) - 1 - count), np.vstack([run.points[:-1], run.points[-2] + onward])
    )


def _cut_like(run: JointRun, by_place: Parts) -> Parts:
    stops = [*(places.joints[0] for _, places in by_place[1:]), len(run)]
    return [
        (part, JointRun([run.joints[place] for place in places.joints], run.points[[*places.joints, stop]]))
        for (part, places), stop in zip(by_place, stops, strict=True)
    ]


def _guess_tips(tree: Tree, parts: Parts) -> Parts:
    """A hand, foot or toe whose tip is unknown gets a likely one."""
    guessed = [(parts[0][0], parts[0][1].drop_empty_bones())]
    for (_, before), (part, run) in pairwise(parts):
        is_marker = run.joints[-1] != MISSING and Hint.END in tree.hints[run.joints[-1]]
        if part == Part.FOOT and len(run) == 2 and not run.lengths[1] and not is_marker:
            run = JointRun(run.joints, np.stack([*run.points[:2], run.points[1] + 0.4 * run.chord * HORIZONTAL]))
        run = run.drop_empty_bones()
        if part in (Part.HAND, Part.FOOT) and run.length <= 1e-3 * tree.size:
            run = run.point_along(0.06 * tree.size * (AHEAD if part == Part.FOOT else unit(before.vectors[-1])))
        guessed.append((part, run))
    return guessed


def _only_places_the_socket(leg: JointRun) -> bool:
    """As a short level first bone does; or, on a wide body, a longer one out to the side of a whole upright leg."""
    share = leg.lengths[0] / leg.length
    if share < 0.22 and leg[:1].descent < 0.72 and leg[1:].descent > 0.6:
        return True
    is_sideways = abs(leg.vectors[0, 0]) > 0.9 * leg.lengths[0]
    return bool(len(leg) > 3 and share < 0.35 and is_sideways and leg[1:3].descent > 0.9)


def _split_leg(leg: JointRun) -> Parts:
    """Into the leg proper and the foot, whose bones start near the floor. Bones above the thigh are dropped."""
    while len(leg) > 2 and leg.length and _only_places_the_socket(leg):
        leg = leg[1:]
    heights = leg.points[:, 1] - leg.points[:, 1].min()
    ankle = len(leg)
    while ankle > 1 and ankle > min(2, len(leg) - 1):
        lies_flat = leg[ankle - 1 :].descent < 0.7 and heights[ankle - 1] < 0.4 * heights.max()
        if heights[ankle - 1] > 0.2 * heights.max() and not lies_flat:
            break
        ankle -= 1
    return [(Part.LEG, leg[:ankle]), (Part.FOOT, leg[ankle:])]


def _split_arm(arm: JointRun, middle: float) -> Parts:
    arm = arm.only(np.append(arm.lengths[:-1] > 1e-3 * arm.length, True))
    out = np.abs(arm.points[:, 0] - middle)
    leaves_an_arm = len(arm) > 2 and arm.lengths[2] > 0.4 * arm.lengths[1]
    is_short = arm.lengths[0] < (0.36 if len(arm) > 3 else 0.3) * arm.length
    collar = int(leaves_an_arm and is_short and (out[0] < 0.7 * out[1] or arm.lengths[0] < 0.45 * arm.lengths[1]))
    wrist = len(arm) - (len(arm) - collar > 2)
    while wrist - collar > 2 and arm[wrist - 1 :].length < 0.33 * arm[collar:].length:
        wrist -= 1
    return [(Part.COLLAR, arm[:collar]), (Part.ARM, arm[collar:wrist]), (Part.HAND, arm[wrist:])]

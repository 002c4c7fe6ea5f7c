"""How many bones each part of the body gets. Each costs the network a column of tokens."""

import numpy as np

from .body import Part, Plan
from .body_layout import LabelledRun
from .joint_runs import JointRun

USUAL = {Part.SPINE: 3, Part.NECK: 2, Part.TAIL: 3, Part.LEG: 3, Part.ARM: 3}  # and 1 for any other part
BY_PLAN = {
    Plan.HUMANOID: {Part.SPINE: 2, Part.NECK: 1, Part.TAIL: 2, Part.LEG: 2, Part.FOOT: 2, Part.ARM: 2},
    Plan.MANY_LEGS: {Part.SPINE: 2, Part.NECK: 1, Part.TAIL: 2, Part.LEG: 2},
    Plan.LEGLESS: {Part.SPINE: 4, Part.TAIL: 7},
}
MOST_IN_A_ROW = 8


def cut_into_segments(labelled: LabelledRun, plan: Plan, size: float) -> list[JointRun]:
    """The stretches of the run that become one bone each."""
    part, run = labelled.part, labelled.run
    most = (USUAL | BY_PLAN.get(plan, {})).get(part, 1)
    if part in (Part.SPINE, Part.NECK, Part.TAIL):  # a dinosaur's tail, a swan's neck or a tentacle needs more
        return run.cut(max(most, min(int(9 * run.length / size), MOST_IN_A_ROW)))
    if part == Part.LEG and plan == Plan.FOUR_LEGS and len(run) == most + 1:
        return [run[:2], *run[2:].cut(most - 1)]  # the eye follows the lower joints, not the shoulder's
    if part == Part.LEG and plan == Plan.HUMANOID and (run.alignments < np.cos(np.radians(35))).sum() > 1:
        most += 1  # a knee and a hock, as on a faun
    return run.cut(most, at_bends=True)

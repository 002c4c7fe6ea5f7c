"""How well a library's examples suit a body."""

from functools import lru_cache

import numpy as np

from ...anatomy.body import SOLE_HEIGHT, Body, Part, Plan
from ...core.arrays import Floats, length, unit
from .editing import gesture_bones
from .library import Entry, Library
from .measures import is_blocky, measure_build
from .traits import Traits

BUILD_TOLERANCE, MOST_UNLIKE = 0.3, 2.5
BORROWED = 2.5  # the cost of an example from another plan of body
STOUTER = (0.06, 0.25), (0, 1.5)  # how much wider a source's hips are, and the cost: a mech moves unlike a person
MACHINE = 2.5  # a walking turret looks round with all its legs
BLOCKY, MISSING_PART, OTHER_LEGS = 1.5, 0.7, 1.0
HOCKS = 1.0  # a source whose hind feet begin at the hocks makes other paws land on their heels, and drag in a gallop


@lru_cache(maxsize=16)
def measure_misfits(library: Library, body: Body) -> Floats:
    """For each entry: 0 on the body that it was made for, about 1 on a rather different one, infinite if useless."""
    by_body = {each: _compare(each, body) for each in dict.fromkeys(entry.clip.body for entry in library.entries)}
    lends = [_can_be_borrowed(action, body) for action in library.actions]
    misfits = []
    for entry, action in zip(library.entries, library.action_of, strict=True):
        source, traits = entry.clip.body, library.actions[action]
        if _walks_on_its_wings(entry) or (traits.signal == "wings beating" and not body.bones_of(Part.ARM, 1)):
            misfits.append(np.inf)
        elif source.plan == body.plan:
            is_machine = entry.clip.morphology == "rigid" and body.plan == Plan.FOUR_LEGS and not entry.is_own
            misfits.append(by_body[source] + MACHINE * is_machine)
        elif entry.is_own or (lends[action] and _can_lend(source, entry)) or _is_a_torso_of(source, body, traits):
            misfits.append(by_body[source] + BORROWED)
        else:
            misfits.append(np.inf)
    return np.array(misfits)


def _walks_on_its_wings(entry: Entry) -> bool:
    """A bird whose wings were read as front legs. Its hops would throw a dog into the air."""
    body = entry.clip.body
    is_misread = entry.clip.morphology == "avian" and body.plan == Plan.FOUR_LEGS and not body.bones_of(Part.ARM, 1)
    return is_misread and not entry.is_own


def _can_be_borrowed(action: Traits, body: Body) -> bool:
    """A dog can nod as a person does, and anything with wings can beat them."""
    is_gesture = action.bones in ("head", "tail") and gesture_bones(body, action.bones).any()
    return bool(is_gesture or action.signal == "wings beating")


def _can_lend(source: Body, entry: Entry) -> bool:
    """A blob nods with its whole body. But wings that measure as beating are wings, with legs or without."""
    return bool(source.legs or (entry.clip.action == "hover" and entry.measures.count))


def _is_a_torso_of(source: Body, body: Body, action: Traits) -> bool:
    """A ghost or a lamp does what a person does above the hips."""
    is_upright = not body.legs and np.ptp(body.tips[:, 1]) > 0.7 * np.ptp(body.tips[:, 2])
    has_bones = action.bones is None or gesture_bones(body, action.bones).any()
    return bool(
        source.plan == Plan.HUMANOID and is_upright and has_bones and not (action.travel or action.is_transition)
    )


def _compare(source: Body, body: Body) -> float:
    cost = min(MOST_UNLIKE, float(length(measure_build(source) - measure_build(body))) / BUILD_TOLERANCE)
    cost += BLOCKY * (is_blocky(source) and not is_blocky(body)) + OTHER_LEGS * (len(source.legs) != len(body.legs))
    if source.plan == body.plan == Plan.HUMANOID:
        wide, narrow = (abs(each.heads[each.legs[0].upper[0], 0]) for each in (source, body))
        cost += float(np.interp(wide - narrow, *STOUTER))
    if source.plan == body.plan == Plan.FOUR_LEGS:
        cost += HOCKS * (source.tips[source.ankles[0], 1] > 1.5 * SOLE_HEIGHT > body.tips[body.ankles[0], 1])
    for part, side in ((Part.ARM, 1), (Part.TAIL, 0)):
        theirs, ours = (list(each.bones_of(part, side)) for each in (source, body))
        cost += MISSING_PART * (bool(ours) and not theirs) + MISSING_PART / 2 * (bool(theirs) and not ours)
        if (
            theirs and ours and part == Part.ARM
        ):  # a folded wing turns much further than a spread one, to the same place
            cost += float(length(unit(source.vectors[theirs].sum(axis=0)) - unit(body.vectors[ours].sum(axis=0))))
    return cost

"""Reads the fingers that artists keyed in the corpus's game rigs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion, Plan
from ...anatomy.fingers import POSES, Hand, Shape
from ...anatomy.understand import understand
from ...core.arrays import Floats, Ints
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, rotate
from ...formats import read_rig
from ...models.features import FPS
from ..data.catalogue import Catalogue
from ..data.sources import ClipEntry, list_entries
from .labels import SHAPES

BY_CURL = (
    Shape.OPEN,
    Shape.RELAXED,
    Shape.LOOSE,
    Shape.GRIP,
    Shape.FIST,
    Shape.POINT,
)  # the others differ by the thumb
FEWEST_JOINTS = 30  # of a rig with fingers; understanding every rig would take long


@dataclass(frozen=True, eq=False)
class KeyedClip:
    """At `FPS`."""

    entry: ClipEntry
    action: str
    binding: Binding
    motion: BodyMotion
    curls: Floats  # as `measure_curls` gives them


def read_keyed_clips(folder: Path, held_out: bool) -> Iterator[list[KeyedClip]]:
    """Those of each person who has several fingers."""
    by_file, catalogue = defaultdict(list), Catalogue()
    for entry in list_entries(folder):
        if not entry.captured and entry.morphology == "biped" and bool(entry.held_out) == held_out:
            by_file[entry.path].append(entry)
    for path, entries in by_file.items():
        if len((rig := read_rig(path, allow_folders=[folder])).skeleton) < FEWEST_JOINTS:
            continue
        binding, names = understand(rig.skeleton), {name.strip(): name for name in rig.clip_names}
        if binding.body.plan != Plan.HUMANOID or min((len(hand.fingers) for hand in binding.hands), default=0) < 2:
            continue
        clips = []
        for entry in entries:
            if action := catalogue.classify(entry.caption, entry.morphology):
                given = binding.stance.from_rig(rig.clip(names[entry.animation], FPS))
                curls = measure_curls(binding, given)
                clips.append(KeyedClip(entry, action.name, binding, binding.to_body(given), curls))
        yield clips


def measure_curls(binding: Binding, motion: Motion) -> Floats:
    """(hands, F, 2): the degrees from the palm to the last bone, of the index and on average of the other fingers."""
    rotations, found = from_quaternions(motion.rotations), []
    for hand in binding.hands:
        to_palm = inverse(rotations[:, [binding.leaders[hand.fingers[0].joints[0]]]])
        bones = (rotate(to_palm @ rotations[:, finger.joints], finger.vectors) for finger in hand.fingers)
        curls = [hand.measure_bends(each).sum(axis=1) for each in bones]
        found.append(np.stack([curls[0], np.mean(curls[1:] or curls, axis=0)], axis=1))
    return np.degrees(found)


def find_nearest_shapes(binding: Binding, curls: Floats) -> Ints:
    """(hands, F), by their numbers in `Shape`."""
    centres = np.array([[_list_curls(hand, shape) for shape in BY_CURL] for hand in binding.hands])
    nearest = np.abs(curls[:, :, None] - centres[:, None]).sum(axis=-1).argmin(axis=-1)
    return np.array([SHAPES.index(shape) for shape in BY_CURL])[nearest]


def _list_curls(hand: Hand, shape: Shape) -> list[float]:
    return [sum(POSES[shape].index[len(hand.fingers[0])]), sum(POSES[shape].others[len(hand.fingers[-1])])]

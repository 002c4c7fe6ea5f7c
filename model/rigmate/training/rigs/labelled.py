"""A rig whose right reading is known, in a form that is easy to alter."""

import random
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...anatomy.body import MIRROR
from ...anatomy.kinds import Kind
from ...core.arrays import Floats
from ...core.motion import Motion
from ...core.skeleton import Skeleton

NO_TIP = np.full(3, np.nan)
SUFFIXES = {1: ".L", -1: ".R", 0: ""}


class Dice(random.Random):
    """Python's generator, which draws single numbers far faster than NumPy's."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def vector(self, spread: float = 1.0) -> Floats:
        return np.array([self.gauss(0, spread) for _ in range(3)])

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.random())

    def words(self, choices: str) -> str:
        """One of the alternatives that `|` parts."""
        return self.choice(choices.split("|"))


@dataclass(eq=False)
class Bone:
    """Its `parent` is the rig's, and its `holder` the one that it hangs from in the body."""

    name: str
    kind: Kind
    head: Floats
    tip: Floats
    weight: float = 1.0
    parent: "Bone | None" = None
    holder: "Bone | None" = None
    twin: "Bone | None" = None

    @property
    def vector(self) -> Floats:
        return self.tip - self.head

    @property
    def length(self) -> float:
        return float(self.vector @ self.vector) ** 0.5


@dataclass(eq=False)
class LabelledRig:
    """Made at a size of about 1, on the floor at 0, facing +Z. `axes` has its left, up and forward as columns."""

    bones: list[Bone] = field(default_factory=list)
    is_fixed: bool = False
    axes: Floats = field(default_factory=lambda: np.eye(3))
    poses: Motion | None = None

    def copy(self) -> "LabelledRig":
        copies = {bone: copy(bone) for bone in self.bones}
        for bone in copies.values():
            bone.parent, bone.holder, bone.twin = (
                each and copies[each] for each in (bone.parent, bone.holder, bone.twin)
            )
        return LabelledRig(list(copies.values()), self.is_fixed, self.axes)

    def add(self, kind: Kind, words: str, holder: Bone | None, points: ArrayLike, side: int = 0) -> list[Bone]:
        """A chain through the points. Its last word is numbered for the bones that have none of their own."""
        line, names = np.asarray(points, float), words.split()
        for place in range(len(line) - 1):
            name = names[place] if place < len(names) - 1 else f"{names[-1]}{place - len(names) + 2}"
            holder = Bone(name + SUFFIXES[side], kind, line[place], line[place + 1], 1.0, holder, holder)
            self.bones.append(holder)
        return self.bones[len(self.bones) - len(line) + 1 :]

    def add_pair(self, kind: Kind, words: str, holder: Bone, points: ArrayLike) -> list[Bone]:
        """The chain on the left, and its mirror image on the holder's twin. It returns the left one."""
        other = holder.twin or holder
        mirrored = other.head + (np.asarray(points) - holder.head) * MIRROR
        left, right = self.add(kind, words, holder, points, 1), self.add(kind, words, other, mirrored, -1)
        for own, twin in zip(left, right, strict=True):
            own.twin, twin.twin = twin, own
        return left

    def remove(self, bones: Iterable[Bone]) -> None:
        """What hung from them moves up."""
        gone = set(bones)
        self.bones = [bone for bone in self.bones if bone not in gone]
        for bone in self.bones:
            while bone.parent and bone.parent in gone:
                bone.parent = bone.parent.parent
            while bone.holder and bone.holder in gone:
                bone.holder = bone.holder.holder
            bone.twin = None if bone.twin in gone else bone.twin

    def of_kind(self, *kinds: Kind) -> list[Bone]:
        return [bone for bone in self.bones if bone.kind in kinds]

    def held_by(self, holder: Bone) -> list[Bone]:
        return [bone for bone in self.bones if bone.holder is holder]

    def branch(self, start: Bone) -> list[Bone]:
        """The bone and all that it holds."""
        held: dict[Bone | None, list[Bone]] = {}
        for bone in self.bones:
            held.setdefault(bone.holder, []).append(bone)
        found = [start]
        for bone in found:
            found += held.get(bone, [])
        return found

    def limbs(self, *kinds: Kind) -> list[list[Bone]]:
        onward = {bone.holder: bone for bone in self.of_kind(*kinds) if bone.holder and bone.holder.kind == bone.kind}
        limbs = [[bone] for bone in self.of_kind(*kinds) if not (bone.holder and bone.holder.kind == bone.kind)]
        for limb in limbs:
            while limb[-1] in onward:
                limb.append(onward[limb[-1]])
        return limbs

    def left_limbs(self, *kinds: Kind) -> list[list[Bone]]:
        return [limb for limb in self.limbs(*kinds) if limb[-1].twin and limb[-1].tip[0] > limb[-1].twin.tip[0]]

    def to_skeleton(self) -> Skeleton:
        indices: dict[Bone | None, int] = {bone: index for index, bone in enumerate(self.bones)}
        return Skeleton(
            [bone.name for bone in self.bones],
            [indices.get(bone.parent, -1) for bone in self.bones],
            [bone.head for bone in self.bones],
            [bone.tip for bone in self.bones],
            [bone.weight for bone in self.bones],
            poses=self.poses,
        )


def xyz(x: float, y: float, z: float) -> Floats:
    return np.array([x, y, z], float)


def transform(bones: Sequence[Bone], matrix: Floats, centre: Floats, shift: Floats | float = 0.0) -> None:
    points = (np.array([(bone.head, bone.tip) for bone in bones]) - centre) @ matrix.T + centre + shift
    for bone, (head, tip) in zip(bones, points, strict=True):
        bone.head, bone.tip = head, tip


def curve(start: ArrayLike, direction: ArrayLike, lengths: Sequence[float], bend: ArrayLike = (0, 0, 0)) -> Floats:
    """The points of a chain whose direction changes by `bend` from its first bone to its last."""
    way = np.asarray(direction, float)
    ways = way / (np.sqrt(way @ way) + 1e-9) + np.arange(len(lengths))[:, None] / max(len(lengths) - 1, 1) * bend
    steps = ways * (np.asarray(lengths) / np.sqrt((ways * ways).sum(axis=1) + 1e-12))[:, None]
    return np.concatenate([[np.zeros(3)], steps.cumsum(axis=0)]) + start


def divide(total: float, count: int, dice: Dice, unevenness: float = 0.25) -> list[float]:
    """Lengths that add up to the total. Artists often cut a chain into equal parts."""
    spread = unevenness * dice.chance(0.75)
    shares = [dice.lognormvariate(0, spread) for _ in range(count)]
    return [total * share / sum(shares) for share in shares]

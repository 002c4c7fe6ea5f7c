"""A tree of joints as the released models see one: in their order, size, place and facing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import HORIZONTAL, UP, Floats, Ints, length
from ...core.rotations import about_y, rotate

LONGEST_PATH = 2.0
FACING_PARTS = ("Thigh", "Shoulder", "Upper Arm", "Front Leg", "Hind Leg", "Middle Leg", "Wing", "Pectoral Fin")


@dataclass(frozen=True, eq=False)
class JointTree:
    """J joints, breadth first. At rest they face +Z, with the root over the origin and the lowest of them at y = 0.

    order    (J,) each joint's number as it was given
    pair     the joints that show the facing: right and left; or, if `is_axial`, head and tail
    turn     (3, 3), `scale` and `ground` take the given rest pose to `rest`, in that order
    """

    order: Ints
    parents: Ints
    labels: tuple[str, ...]
    rest: Floats
    pair: tuple[int, int] | None
    is_axial: bool
    turn: Floats
    scale: float
    ground: float

    def __len__(self) -> int:
        return len(self.parents)

    @classmethod
    def of(cls, parents: Ints, positions: Floats, labels: Sequence[str]) -> "JointTree":
        lengths = length(positions - positions[parents]) * (parents >= 0)
        order = _breadth_first(parents, lengths)
        numbers = np.argsort(order)
        new_parents = np.append(-1, numbers[parents[order[1:]]])
        given_pair, is_axial = _facing_pair(labels)
        turn, scale = facing_of(positions, given_pair, is_axial), LONGEST_PATH / _diameter(new_parents, lengths[order])
        rest = scale * rotate(turn, positions[order] - positions[order[0]] * HORIZONTAL)
        pair = None if given_pair is None else (int(numbers[given_pair[0]]), int(numbers[given_pair[1]]))
        ground, names = float(rest[:, 1].min()), tuple(labels[joint] for joint in order)
        return cls(order, new_parents, names, rest - ground * UP, pair, is_axial, turn, scale, ground)

    def forward_kinematics(self, rotations: Floats, root: Floats) -> Floats:
        """(F, J, 3), from each joint's change from rest in world axes (F, J, 3, 3), and the root's path."""
        positions = np.repeat(root[:, None], len(self), axis=1)
        for joint, parent in enumerate(self.parents[1:], 1):
            offset = self.rest[joint] - self.rest[parent]
            positions[:, joint] = positions[:, parent] + rotate(rotations[:, parent], offset)
        return positions


def facing_of(positions: Floats, pair: tuple[int, int] | None, is_axial: bool) -> Floats:
    """(..., 3, 3): the turn about Y that makes the poses (..., J, 3) face +Z."""
    if pair is None:
        return about_y(np.zeros(positions.shape[:-2]))
    x, _, z = np.moveaxis(positions[..., pair[0], :] - positions[..., pair[1], :], -1, 0)
    return about_y(-np.arctan2(x, z) if is_axial else -np.arctan2(z, -x))


def _facing_pair(labels: Sequence[str]) -> tuple[tuple[int, int] | None, bool]:
    for part in FACING_PARTS:
        if f"Right {part}" in labels and f"Left {part}" in labels:
            return (labels.index(f"Right {part}"), labels.index(f"Left {part}")), False
    heads, tails = ([j for j, label in enumerate(labels) if label.startswith(part)] for part in ("Head", "Tail"))
    return ((heads[-1], tails[-1]), True) if heads and tails else (None, False)


def _breadth_first(parents: Ints, lengths: Floats) -> Ints:
    """Of siblings, the one that carries most goes first; then the nearest."""
    sizes = np.zeros(len(parents), int)
    for joint in range(len(parents)):
        while joint >= 0:
            sizes[joint], joint = sizes[joint] + 1, parents[joint]
    order = [int(parents.argmin())]
    for joint in order:
        order += sorted(np.flatnonzero(parents == joint).tolist(), key=lambda child: (-sizes[child], lengths[child]))
    return np.array(order)


def _diameter(parents: Ints, lengths: Floats) -> float:
    reach, longest = np.zeros(len(parents)), 1e-9
    for joint in range(len(parents) - 1, 0, -1):
        parent, way = parents[joint], reach[joint] + lengths[joint]
        longest, reach[parent] = max(longest, reach[parent] + way), max(reach[parent], way)
    return longest

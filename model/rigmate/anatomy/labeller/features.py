"""What the labeller sees of a rig. Nothing depends on its unit, its place or the order of its joints."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ...core.arrays import Bools, Floats, length, unit
from ..body import MIRROR
from ..name_hints import Hint
from ..tree import NO_PARENT, Tree

JOINT_SIZE, PAIR_SIZE = 54 + len(Hint), 24
MEETINGS = [14, 16]  # the relations of a head to a tip, and of a tip to a head
_HINT_BITS = np.array([hint.value for hint in Hint])


@dataclass(frozen=True, eq=False)
class Features:
    """Of a tree's N joints.

    joints    (N) their indices in the skeleton, parents first
    by_joint  (N, JOINT_SIZE)
    by_pair   (N, N, PAIR_SIZE) how the column's joint stands to the row's
    """

    joints: list[int]
    by_joint: Floats
    by_pair: Floats

    @classmethod
    def of(cls, tree: Tree) -> "Features":
        shape = _Shape(tree)
        by_pair = np.stack(shape.list_relations(), axis=-1, dtype=np.float32)
        by_joint = [*shape.list_bone_measures(), *shape.list_branch_measures(), *shape.list_skin_measures()]
        others = ~np.eye(len(by_pair), dtype=bool)
        meetings = (by_pair[..., MEETINGS] * others[..., None]).max(axis=1)
        best_twins = (by_pair[..., -4:] * others[..., None]).max(axis=1)
        hints = (np.array([tree.hints[joint].value for joint in shape.joints])[:, None] & _HINT_BITS) > 0
        columns = [2 * meetings, *by_joint, best_twins, 2.0 * hints]
        return cls(shape.joints, np.column_stack(columns).astype(np.float32), by_pair)


class _Shape:
    """A tree as arrays. Medians set the centre and the unit, so that a stray bone does not shrink the body."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.joints = tree, tree.descendants(NO_PARENT)[1:]
        rows = {joint: row for row, joint in enumerate(self.joints)}
        self.parents = np.array([rows.get(tree.parents[joint], row) for joint, row in rows.items()])
        self.is_root = self.parents == np.arange(len(rows))
        self.above: Bools = np.eye(len(rows), dtype=bool)  # each row marks itself and its ancestors
        for row, parent in enumerate(self.parents):
            self.above[row] |= self.above[parent]

        points = tree.points(self.joints)
        centre = np.array([_middle(points[:, axis], share) for axis, share in enumerate((0.5, 0.1, 0.1))])
        scale = max(_quantile(length(points - centre), 0.85), 1e-3 * tree.size)
        self.heads, self.tips = np.split((points - centre) / scale, 2)
        self.bones = self.tips - self.heads
        self.lengths = length(self.bones)
        self.reaches = np.array([tree.reach[joint] for joint in self.joints]) / scale

    def list_bone_measures(self) -> list[Floats]:
        heads, tips, parents = self.heads, self.tips, self.parents
        from_parent = heads - heads[parents]
        heights = np.minimum(heads[:, 1], tips[:, 1])
        return [
            *(np.arcsinh(2 * each) for each in (heads, tips, np.abs(heads[:, 0]), np.abs(tips[:, 0]))),
            unit(self.bones),
            unit(from_parent),
            *map(_log, (self.lengths, length(from_parent), length(heads - tips[parents]), self.lengths[parents])),
            (unit(self.bones) * unit(self.bones[parents])).sum(axis=1),
            _log(heights - heights.min()),
            np.arcsinh(4 * (heights - _quantile(heights, 0.1))),
            2 * np.tanh(20 * (tips[:, None] - tips)).mean(axis=1),  # its rank along each axis
        ]

    def list_branch_measures(self) -> list[Floats]:
        below = self.above.T
        lows, highs = np.minimum(self.heads, self.tips), np.maximum(self.heads, self.tips)
        low = np.where(below[..., None], lows, np.inf).min(axis=1)
        high = np.where(below[..., None], highs, -np.inf).max(axis=1)
        children = np.bincount(self.parents[~self.is_root], minlength=len(below))
        return [
            np.arcsinh(2 * low),
            np.arcsinh(2 * high),
            np.arcsinh(2 * below @ self.tips / below.sum(axis=1, keepdims=True)),
            _log(low[:, 1] - low[:, 1].min()),
            _log(self.reaches),
            np.log(below.sum(axis=1)) / 2,
            2 * below.mean(axis=1),
            np.log(self.above.sum(axis=1)) / 2,
            np.minimum(children, 3)[:, None] == np.arange(4),
            2.0 * self.is_root,
            np.full(len(below), 2 * self.is_root.mean()),
        ]

    def list_skin_measures(self) -> list[Floats]:
        weights = self.tree.weights[self.joints]
        shares = np.nan_to_num(weights)
        return [np.isnan(weights), 2.0 * (weights == 0), np.log1p(shares * len(shares)), 2 * self.above.T @ shares]

    def list_relations(self) -> list[Floats | Bools]:
        """The last four tell twins."""
        heads, tips, above, own = self.heads, self.tips, self.above, np.eye(len(self.heads), dtype=bool)
        is_parent = own[self.parents] & ~own
        shared = above.astype(np.float32) @ above.T.astype(np.float32)
        hops = above.sum(axis=1) + above.sum(axis=1)[:, None] - 2 * shared
        offsets, apart, to_tips = heads - heads[:, None], cdist(heads, heads), cdist(heads, tips)
        along = (-(offsets * self.bones).sum(axis=-1) / np.maximum(self.lengths**2, 1e-12)).clip(0, 1)
        to_bones = length(offsets + along[..., None] * self.bones)
        chain_stems, twin_stems = (
            np.unique(stems, return_inverse=True)[1]
            for stems in zip(*(self.tree.stems[joint] for joint in self.joints), strict=True)
        )
        # Where bones have lost their parents, the nearest tip says more than how near it is.
        to_other_tips = to_tips + 1e3 * own
        is_nearest_tip = _near(to_other_tips - to_other_tips.min(axis=1, keepdims=True), 0.02)
        return [
            is_nearest_tip,
            is_nearest_tip.T,
            own,
            is_parent,
            is_parent.T,
            (self.parents == self.parents[:, None]) & (self.is_root == self.is_root[:, None]),
            above,
            above.T,
            (shared > 0) * 3 / (3 + hops),
            *np.moveaxis(offsets / (apart[..., None] + 0.05), -1, 0),
            _near(apart, 0.05),
            _near(apart, 0.5),
            _near(to_tips, 0.03),
            _near(to_tips / (self.lengths + 1e-3), 0.4),
            _near(to_tips.T, 0.06),
            _near(to_bones, 0.12),
            unit(self.bones) @ unit(self.bones).T,
            chain_stems == chain_stems[:, None],
            twin_stems == twin_stems[:, None],
            _near(cdist(heads, heads * MIRROR) + cdist(tips, tips * MIRROR), 0.1),
            _near(_contrast(self.lengths) + _contrast(self.reaches), 0.02),
            _near(cdist(heads, heads * MIRROR), 0.03),
        ]


def _quantile(values: Floats, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])


def _middle(values: Floats, share: float) -> float:
    """Of what is left without that share at either end."""
    return (_quantile(values, share) - _quantile(-values, share)) / 2


def _log(lengths: Floats) -> Floats:
    return np.log(lengths + 0.01) / 1.5 + 1


def _near(distances: Floats, scale: float) -> Floats:
    return scale / (scale + distances)


def _contrast(values: Floats) -> Floats:
    return np.abs(values - values[:, None]) / (values + values[:, None] + 1e-6)

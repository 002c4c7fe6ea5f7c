"""Makes one body of a rig whose parts hang from helpers, or from nothing."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from .kinds import Kind
from .labeller.network import Prediction
from .tree import NO_PARENT, Tree

FALSE_LINK = 0.03  # the rig's own hierarchy stands unless the labeller gives a link less than this
LEAST_LINK = 0.01
NEAR = 0.01  # of the rig's size
OWN_BODY = 0.05  # a piece that is so likely to be a top, and has a head, does not join another that has one


@dataclass(frozen=True, eq=False)
class Linked:
    """
    body     has one root
    others   the joints of each piece that hangs from nothing in it, and is a body of its own
    guesses  the joints that it hangs from another than their own parent, each with the chance of that link
    """

    body: Tree
    others: list[list[int]]
    guesses: dict[int, float]


def link(tree: Tree, prediction: Prediction, needed: Collection[int], hips: int | None) -> Linked:
    """Drops the helpers, and hangs each loose piece from its likeliest holder.

    The `hips` are in the body. So are the other `needed` joints, unless they are in another that has its own head.
    """
    joints, holders, kinds = np.array(prediction.joints), np.exp(prediction.holders), np.exp(prediction.kinds)
    is_kept = (kinds[:, Kind.HELPER] < 0.5) | np.isin(joints, list(needed))
    is_kept |= (holders[is_kept] > 0.5).any(axis=0)
    if is_kept.sum() < 2:  # a lever or a fan needs its root to move against
        is_kept[:] = True
        holders = 1.0 * (np.array([tree.parents[joint] for joint in joints])[:, None] == joints)
    rows = {joint: row for row, joint in enumerate(joints[is_kept].tolist())}
    holders, kinds = holders[is_kept][:, is_kept], kinds[is_kept]
    holders[np.ix_(kinds[:, Kind.TRUNK :].sum(axis=1) > 0.5, kinds[:, Kind.ACCESSORY] > 0.9)] = 0
    _favour_near_hips(tree, list(rows), holders, kinds)

    parents = dict.fromkeys(rows, NO_PARENT)
    for joint, row in rows.items():
        if (parent := tree.parents[joint]) in rows and holders[row, rows[parent]] > FALSE_LINK:
            parents[joint] = parent
    heads = {joint for joint, row in rows.items() if kinds[row, Kind.HEAD] > 0.5}
    _hang_loose_pieces(parents, holders, heads)
    _put_back_headless_pieces(tree, parents, heads)

    def count_main_joints(piece: list[int]) -> float:
        return float(kinds[[rows[joint] for joint in piece], Kind.TRUNK :].sum())

    def rank(piece: list[int]) -> tuple[bool, int, float, int]:
        return hips in piece, len(set(piece) & set(needed)), round(count_main_joints(piece)), -piece[0]

    forest = replace(tree, parents=parents)
    body, *others = sorted(map(forest.descendants, forest.children[NO_PARENT]), key=rank, reverse=True)
    for piece in [piece for piece in others if not set(piece).isdisjoint(needed)]:
        if heads.isdisjoint(piece) or heads.isdisjoint(body):
            parents[piece[0]] = body[int(holders[rows[piece[0]], [rows[joint] for joint in body]].argmax())]
            body += piece
            others.remove(piece)
    others = [piece for piece in others if count_main_joints(piece) > 1.5]
    moved = [joint for joint in body[1:] if parents[joint] != tree.parents[joint]]
    guesses = {joint: float(holders[rows[joint], rows[parents[joint]]]) for joint in moved}
    return Linked(replace(tree, parents={joint: parents[joint] for joint in body}), others, guesses)


def _favour_near_hips(tree: Tree, joints: list[int], holders: Floats, kinds: Floats) -> None:
    """Where a leg may hang from several bones of the trunk, the one that it is level with gains."""
    trunk = np.flatnonzero(kinds[:, Kind.TRUNK] > 0.5)
    bones = [joints[column] for column in trunk]
    for row in np.flatnonzero((kinds[:, Kind.LEG] > 0.5) & (holders[:, trunk].sum(axis=1) > 0.5)):
        socket = np.array(
            [tree.heads[bones, 0] @ holders[row, trunk] / holders[row, trunk].sum(), *tree.heads[joints[row], 1:]]
        )
        chances = holders[row, trunk] / (tree.gaps(bones, socket) + NEAR * tree.size)
        holders[row, trunk] = chances * holders[row, trunk].sum() / chances.sum()


def _hang_loose_pieces(parents: dict[int, int], holders: Floats, heads: set[int]) -> None:
    """The likeliest links first. `holders` is in the order of `parents`."""
    joints = list(parents)
    is_loose = np.array(list(parents.values())) == NO_PARENT
    choices = np.argwhere(is_loose[:, None] & (holders >= LEAST_LINK))
    for row, column in choices[np.argsort(-holders[tuple(choices.T)], kind="stable")]:
        if parents[joint := joints[row]] == NO_PARENT and (top := _find_top(parents, joints[column])) != joint:
            is_a_body = holders[row, row] > OWN_BODY and {joint, top} <= {_find_top(parents, head) for head in heads}
            parents[joint] = NO_PARENT if is_a_body else joints[column]


def _put_back_headless_pieces(tree: Tree, parents: dict[int, int], heads: set[int]) -> None:
    """One that was cut from its parent, and has found no other holder, is no body of its own."""
    for joint in [joint for joint, parent in parents.items() if parent == NO_PARENT and tree.parents[joint] in parents]:
        if joint not in {_find_top(parents, each) for each in (tree.parents[joint], *heads)}:
            parents[joint] = tree.parents[joint]


def _find_top(parents: dict[int, int], joint: int) -> int:
    while parents[joint] != NO_PARENT:
        joint = parents[joint]
    return joint

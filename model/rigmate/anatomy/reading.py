"""Reads an upright rig as a whole: its one tree, its facing, its limbs and trunk, and what is unsure about them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ..core.arrays import Ints
from ..core.rotations import about_y
from ..core.skeleton import Skeleton
from .beliefs import Beliefs, gather_beliefs
from .corrections import Corrections, Declared
from .doubts import (
    Doubt,
    doubt_declarations,
    doubt_links,
    doubt_orientation,
    doubt_other_bodies,
    doubt_parts,
    doubt_rest_pose,
)
from .kinds import Kind
from .labeller.features import Features
from .labeller.network import predict
from .limbs import Limbs, find_limbs
from .links import link
from .orientation import Up, View, face_along_z, face_forward
from .skew import measure_skew
from .symmetry import snap_to_axis
from .tree import Tree
from .trunk import Trunk, find_axial_joints, find_head, find_trunk

SKEWED = np.radians(15)  # a rig whose limbs show it to have been turned by more is read again


@dataclass(frozen=True, eq=False)
class Reading:
    """
    tree         the body, turned by -`yaw` to face +Z, without helpers and accessories
    accessories  the joint that each joint of hair, cloth or a prop hangs from
    kinds        (J,) the likeliest `Kind` of each joint
    """

    tree: Tree
    yaw: float
    limbs: Limbs
    trunk: Trunk
    neck: frozenset[int]
    accessories: dict[int, int]
    kinds: Ints
    is_fixed: bool
    doubts: tuple[Doubt, ...]


def read(skeleton: Skeleton, first_view: View, corrections: Corrections, up: Up) -> Reading:
    view = face_along_z(first_view) if corrections.yaw is None else first_view.turn(corrections.yaw - first_view.yaw)
    reading = _read_view(skeleton, view, corrections, up)
    skew = snap_to_axis(reading.yaw) - view.yaw
    if corrections.yaw is None and abs(np.sin(skew)) > np.sin(SKEWED):
        return _read_view(skeleton, view.turn(skew), corrections, up)
    return reading


def _read_view(skeleton: Skeleton, view: View, corrections: Corrections, up: Up) -> Reading:
    declared = [joint for joint in corrections.named_joints if corrections.limbs.get(joint) != Declared.NONE]
    linked, whole = link(view.tree, view.prediction, declared, corrections.hips), view.prediction
    if linked.body.parents != view.tree.parents:  # without its helpers, and with its links, the body shows better
        view = replace(View.of(linked.body, 0.0), yaw=view.yaw)
    view, facing_is_sure = face_forward(view) if corrections.yaw is None else (view, 1.0)
    predictions = [view.prediction, predict(Features.of(view.tree.mirror()))]
    beliefs = gather_beliefs(view.tree, predictions, skeleton.aliases, corrections.limbs)

    tree, head = view.tree, find_head(view.tree, beliefs)
    axial = find_axial_joints(tree, beliefs, head, corrections.hips)
    limbs, skew = find_limbs(tree, beliefs, axial), 0.0
    if corrections.yaw is None:
        skew = measure_skew(tree, view.yaw, beliefs, limbs)
        tree = tree.rotate(about_y(-skew))
        limbs = find_limbs(tree, beliefs, axial) if skew else limbs

    on_a_base = 0.0 if limbs.legs else float(expit(np.mean([each.fixed for each in predictions])))
    if len(tree.parents) == 2 and beliefs.of(Kind.HELPER)[list(tree.parents)].max() > 0.5:  # one part on a root
        on_a_base = 1.0
    is_fixed = on_a_base > 0.5 if corrections.fixed is None else corrections.fixed
    base_is_sure = max(on_a_base, 1 - on_a_base) if corrections.fixed is None else 1.0
    trunk = find_trunk(tree, beliefs, limbs, head, corrections.hips, is_fixed)
    up_is_sure = up.chance if is_fixed else up.reconsider(predictions)
    at_first = gather_beliefs(tree, [whole], skeleton.aliases, corrections.limbs)
    is_settled = beliefs.is_declared | (corrections.hips is not None)
    guesses = {joint: chance for joint, chance in linked.guesses.items() if not is_settled[joint]}
    doubts = (
        *doubt_declarations(tree, corrections.limbs, limbs, trunk, skeleton.names),
        *doubt_other_bodies(linked.others, trunk.hips, skeleton.names),
        *doubt_rest_pose(float(expit(whole.unposed))),
        *doubt_orientation(up_is_sure, facing_is_sure, base_is_sure, is_fixed),
        *doubt_parts(tree, beliefs, at_first, limbs, trunk, skeleton.names),
        *doubt_links(tree, guesses, limbs, trunk, skeleton.names),
    )
    bare = tree.without(_find_accessories(tree, beliefs, limbs, trunk))
    accessories = {joint: parent for joint, parent in tree.parents.items() if joint not in bare.parents}
    kinds = beliefs.kinds.argmax(axis=1)
    return Reading(bare, view.yaw + skew, limbs, trunk, beliefs.neck, accessories, kinds, is_fixed, doubts)


def _find_accessories(tree: Tree, beliefs: Beliefs, limbs: Limbs, trunk: Trunk) -> list[int]:
    ends = [*trunk.to_head, *trunk.to_tail, *(joint for pair in limbs.pairs for joint in pair.joints)]
    bearing = {joint for end in ends for joint in tree.ancestors(end)}
    chances = beliefs.of(Kind.ACCESSORY)
    return [
        joint
        for joint in tree.parents
        if joint not in bearing and chances[tree.descendants(joint)].mean() > 0.5 < chances[joint]
    ]

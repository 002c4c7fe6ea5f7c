"""A body as a tree of joints that a released model has room for, and motion from one to the other."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.body import Body, BodyMotion, Chain, Part, Plan
from ...core.arrays import UP, Floats, Ints, length
from ...core.rotations import from_columns, inverse, rotate, rotation_between, to_columns
from .joint_labels import labels_of
from .tree import JointTree

SPINE_JOINTS = 3  # of a person: the only skeleton that the Mixamo model saw has so many
DISPENSABLE = (Part.HAND, Part.FOOT, Part.COLLAR, Part.NECK)


@dataclass(frozen=True, eq=False)
class BodyMapping:
    """A body and its tree.

    bones    (J,) the bone that each joint turns with
    shares   (B, J) how much each joint says of each bone's rotation
    to_rest  (B, 3, 3) from the body's neutral stance to the tree's rest pose, in which people hold their arms out
    """

    body: Body
    tree: JointTree
    bones: Ints
    shares: Floats
    to_rest: Floats

    @classmethod
    def of(cls, body: Body, room: int) -> "BodyMapping":
        to_rest, names = _t_pose_rotations(body), labels_of(body)
        tips = body.forward_kinematics(to_rest[None], body.tips[:1]).tips[0]
        heads = tips - rotate(to_rest, body.vectors)
        kept = _choose_bones(body, room)
        joints: list[tuple[int, int, Floats, str]] = []  # its parent, its bone, its position and its label
        last = {-1: -1}
        spine = body.bones_of(Part.SPINE)
        is_short = body.plan == Plan.HUMANOID and len(spine) == SPINE_JOINTS - 1 and len(kept) < room
        for bone, parent in enumerate(body.parents):
            last[bone] = last[parent]
            points = [heads[bone], (heads[bone] + tips[bone]) / 2] if is_short and bone == spine[0] else [heads[bone]]
            for point in points if bone in kept else ():
                joints.append((last[bone], bone, point, names[bone]))
                last[bone] = len(joints) - 1
        shares = np.array([[joint[1] == joints[last[bone]][1] for joint in joints] for bone in range(len(body))], float)

        # The models never turn a leaf, so each gets a joint beyond it, if there is room for all.
        leaves = sorted(set(range(len(joints))) - {joint[0] for joint in joints})
        if len(joints) + len(leaves) <= room:
            joints += [(leaf, bone := joints[leaf][1], tips[bone], f"{names[bone]} End") for leaf in leaves]
        parents, bones, positions, labels = zip(*joints, strict=True)
        tree = JointTree.of(np.array(parents), np.array(positions), labels)
        shares = np.pad(shares / shares.sum(axis=1, keepdims=True), [(0, 0), (0, len(joints) - shares.shape[1])])
        return cls(body, tree, np.array(bones)[tree.order], shares[:, tree.order], to_rest)

    def to_tree(self, motion: BodyMotion) -> tuple[Floats, Floats]:
        tree = self.tree
        rotations = (motion.rotations @ inverse(self.to_rest))[:, self.bones] @ tree.turn.T
        return rotations, tree.scale * motion.hips - tree.ground * UP

    def to_body(self, rotations: Floats, root: Floats) -> BodyMotion:
        tree = self.tree
        blended = from_columns(self.shares @ to_columns(rotations @ tree.turn))
        return self.body.forward_kinematics(blended @ self.to_rest, (root + tree.ground * UP) / tree.scale)


def _t_pose_rotations(body: Body) -> Floats:
    turns = np.tile(np.eye(3), (len(body), 1, 1))
    for arm in (chain for chain in body.chains if chain.part == Part.ARM and body.plan == Plan.HUMANOID):
        bones = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
        turns[bones] = rotation_between(body.vectors[list(arm.bones)].sum(axis=0), np.array([arm.side, 0.0, 0.0]))
    return turns


def _choose_bones(body: Body, room: int) -> set[int]:
    """Long chains lose their shortest bones first, alike on both sides; then hands, feet, collars and necks go."""
    chains = {chain: list(chain.bones) for chain in body.chains}
    lengths = length(body.vectors)

    def spare(chain: Chain) -> float:
        count = len(chains[chain])
        return count - (2 if chain.part in (Part.LEG, Part.ARM) else 1) + 0.5 * (chain.part in DISPENSABLE)

    while sum(map(len, chains.values())) > room and spare(longest := max(chains, key=spare)) > 0:
        bones = chains[longest]
        place = 1 + int(lengths[bones[1:]].argmin()) if len(bones) > 1 else 0
        for chain, own in chains.items():
            if (chain.part, chain.rank) == (longest.part, longest.rank):
                del own[place : place + 1]
    return {bone for bones in chains.values() for bone in bones}

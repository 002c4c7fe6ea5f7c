"""Which of a rig's joints stand behind each bone of its body."""

from dataclasses import dataclass
from functools import cached_property

from ..core.arrays import Bools
from ..core.skeleton import Skeleton
from .body import Body, Chain, Part
from .joint_runs import JointRun
from .kinds import Kind
from .reading import Reading
from .tree import NO_PARENT, Tree


@dataclass(frozen=True, eq=False)
class CoreBones:
    """The points of `tree` and `segments` are in the skeleton's space."""

    skeleton: Skeleton
    tree: Tree  # the hierarchy as the body has it: IK feet on their legs, helpers left out
    body: Body
    segments: tuple[JointRun, ...]  # for each bone of the body; without joints where a limb lacks what its twin has
    excluded: Bools
    reading: Reading

    @property
    def hips(self) -> int:
        return self.segments[0].joints[0]

    @cached_property
    def bone_of(self) -> dict[int, int]:
        """For the core joints: those of the segments."""
        return {joint: bone for bone, segment in enumerate(self.segments) for joint in segment.joints}

    @cached_property
    def chain_of(self) -> dict[int, Chain]:
        return {bone: chain for chain in self.body.chains for bone in chain.bones}

    @cached_property
    def hosts(self) -> dict[int, int]:
        """For each joint that is on the body, the nearest core joint on the way to the hips."""
        hosts, reached = {self.hips: self.hips}, [self.hips]
        for joint in reached:
            if joint in self.tree.parents:
                outside = [child for child in self.skeleton.children[joint] if child not in self.tree.parents]
                neighbours = [self.tree.parents[joint], *self.tree.children[joint], *outside]
            else:
                neighbours = [child for child in self.skeleton.children[joint] if child not in self.tree.parents]
            for neighbour in neighbours:
                if neighbour != NO_PARENT and neighbour not in hosts:
                    hosts[neighbour] = neighbour if neighbour in self.bone_of else hosts[joint]
                    reached.append(neighbour)
        return hosts

    def joints_of(self, *bones: int) -> list[int]:
        return [joint for bone in bones for joint in self.segments[bone].joints]

    def bones_of_limb(self, chain: Chain) -> list[int]:
        """Of the whole leg or arm that the chain is a part of."""
        parts = (Part.LEG, Part.FOOT) if chain.part in (Part.LEG, Part.FOOT) else (Part.COLLAR, Part.ARM, Part.HAND)
        return [bone for part in parts for bone in self.body.bones_of(part, chain.side, chain.rank)]

    def palm_of(self, arm: Chain) -> list[int]:
        """The joints at the wrist: the hand's, and beside it the first of any fingers that start there too."""
        tree, hand = self.tree, self.body.bones_of(Part.HAND, arm.side, arm.rank)
        if not self.joints_of(*hand):
            return []
        wrist = self.segments[hand[0]].joints[0]
        beside = [joint for joint in tree.children[tree.parents[wrist]] if joint != wrist and tree.children[joint]]
        return [wrist, *(joint for joint in beside if tree.distance(joint, wrist) < 0.02 * tree.size)]

    def kind_of_arm(self, chain: Chain) -> Kind:
        """ARM, WING or FIN."""
        return self.reading.limbs.arms[chain.rank].kind

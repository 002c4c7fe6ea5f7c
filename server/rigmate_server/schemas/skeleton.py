"""A rig, and what the animator says about it."""

import math
from typing import Annotated, Literal

from pydantic import Field

from rigmate.anatomy.corrections import Corrections
from rigmate.core import limits
from rigmate.core.errors import InputError
from rigmate.core.hulls import MAX_HULL_POINTS, stack_hulls
from rigmate.core.motion import Motion
from rigmate.core.parsing import parse_numbers
from rigmate.core.skeleton import Skeleton
from rigmate.formats.sample_poses import SAMPLE_FPS

from .base import MAX_NAME_CHARACTERS, ByJoint, JointIndex, Quaternion, StrictModel, T, Vector

MAX_SKELETON_POSES = 32
LimbKind = Literal["leg", "arm", "wing", "fin", "tail", "neck", "head", "none"]
Alias = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]
Hull = Annotated[list[Vector], Field(max_length=MAX_HULL_POINTS, fail_fast=True)]
ByPose = Annotated[list[T], Field(min_length=1, max_length=MAX_SKELETON_POSES, fail_fast=True)]


class JointBody(StrictModel):
    name: str = Field(default="", max_length=MAX_NAME_CHARACTERS)
    parent: JointIndex | None = Field(default=None, description="Index of the parent; null for a root.")
    position: Vector = Field(description="The joint at rest.")
    tip: Vector | None = Field(default=None, description="Where the bone ends.")
    weight: float | None = Field(default=None, ge=0, description="The bone's total skin weight.")
    can_translate: bool = Field(default=True, description="False for a connected bone.")
    hull: Hull | None = Field(default=None, description="The outermost vertices of the bone's skin, at rest.")
    can_swing: bool = Field(default=True, description="False keeps overlap off a chain that the model does not move.")


class PosesBody(StrictModel):
    """Each is like one frame of a reply."""

    rotations: ByPose[ByJoint[Quaternion]]
    positions: ByPose[ByJoint[Vector]]

    def to_motion(self) -> Motion:
        arrays = (parse_numbers(each, "The skeleton's poses") for each in (self.rotations, self.positions))
        return Motion(SAMPLE_FPS, *arrays)


class BindPoseBody(StrictModel):
    """Like one frame of a reply."""

    rotations: ByJoint[Quaternion]
    positions: ByJoint[Vector]

    def to_motion(self) -> Motion:
        arrays = (parse_numbers([each], "The skeleton's bind pose") for each in (self.rotations, self.positions))
        return Motion(SAMPLE_FPS, *arrays)


class SkeletonBody(StrictModel):
    """Joints in any order, in world space: right-handed, Y up, any unit, any facing."""

    joints: ByJoint[JointBody]
    floor: float | None = Field(default=None, description="Height of the floor; null for under the feet.")
    aliases: ByJoint[Alias] | None = Field(default=None, description="Each joint's name in a VRM's humanoid map.")
    poses: PosesBody | None = Field(default=None, description="A few from the rig's own clips, to show how it stands.")
    bind_pose: BindPoseBody | None = Field(default=None, description="How it was modelled, if it rests otherwise.")

    def to_skeleton(self) -> Skeleton:
        """Raises SkeletonError if the joints, each valid alone, do not form a skeleton."""
        return Skeleton(
            names=[joint.name for joint in self.joints],
            parents=[-1 if joint.parent is None else joint.parent for joint in self.joints],
            positions=[joint.position for joint in self.joints],
            tips=[joint.tip or [math.nan] * 3 for joint in self.joints],
            weights=[math.nan if joint.weight is None else joint.weight for joint in self.joints],
            can_translate=[joint.can_translate for joint in self.joints],
            floor=self.floor,
            aliases=self.aliases,
            poses=self.poses.to_motion() if self.poses else None,
            bind_pose=self.bind_pose.to_motion() if self.bind_pose else None,
            hulls=stack_hulls([joint.hull for joint in self.joints]),
            can_swing=[joint.can_swing for joint in self.joints],
        )


class LimbBody(StrictModel):
    joint: JointIndex = Field(description="One alone stands for its chain from there on.")
    kind: LimbKind


class CorrectionsBody(StrictModel):
    """What the animator says about the rig. Null leaves the matter to Rigmate."""

    forward: Vector | None = Field(default=None, description="The direction in which the rig faces, once upright.")
    hips: JointIndex | None = None
    excluded: list[JointIndex] = Field(
        default=[], max_length=limits.MAX_JOINTS, description="No part of the body, nor is anything below them."
    )
    fixed: bool | None = Field(default=None, description="True for an object whose base stays where it is.")
    limbs: ByJoint[LimbBody] = Field(default=[])
    up: Vector | None = Field(default=None, description="The direction in which the rest pose is upright.")
    floor: float | None = Field(default=None, description="Height of the floor. It overrules the skeleton's.")

    def to_corrections(self, skeleton: Skeleton) -> Corrections:
        limbs: dict[int, str] = {}
        for limb in self.limbs:
            if limbs.setdefault(limb.joint, limb.kind) != limb.kind:
                raise InputError(f"Joint {limb.joint} cannot be declared both {limbs[limb.joint]} and {limb.kind}.")
        corrections = Corrections(**self.model_dump(exclude={"limbs"}), limbs=limbs)
        corrections.check(skeleton)
        return corrections


class InspectRequest(StrictModel):
    skeleton: SkeletonBody
    corrections: CorrectionsBody = CorrectionsBody()

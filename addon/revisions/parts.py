"""Which joints get new motion, and which curves move the body."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from bpy.types import Object

from ..controls.body import Body
from ..controls.graph import reach
from ..controls.limbs import limbs_of
from ..controls.links import Takes
from ..controls.wiring import Wiring
from ..curves.data_paths import bone_named_in
from ..errors import RigmateError
from ..server.messages import Understanding
from ..takes.stance import ANIMATORS_OWN
from ..takes.travel import roots_of

PLACING = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")


@dataclass(frozen=True)
class Parts:
    followed: set[int]  # joints that take the reply's motion
    held: list[int]  # joints that an edit of some bones holds on every frame
    roots: list[int]  # helpers above the hips
    movers: frozenset[str]  # bones whose keys are poses of the body

    @classmethod
    def of(cls, rig: Object, wiring: Wiring, body: Body, understanding: Understanding, only: Collection[str]) -> Self:
        """`only` names the selected bones, if the rest are to stay."""
        roles, animated, rides = understanding.roles, understanding.animated, body.pairing.rides
        lines = [body.ancestry(joint) for joint in range(len(roles))]
        roots = roots_of(body, understanding)
        own = {joint for joint, role in enumerate(roles) if role in ANIMATORS_OWN or role == "finger"}
        core = {each for line in lines if animated[line[0]] and line[0] not in own for each in line} - set(roots)
        # A bone that controls steer, such as a twist segment, needs keys to stay with its parent.
        steered = {joint for joint, bone in enumerate(body.bones) if rides.get(bone) != bone}
        passengers = {
            line[0] for line in lines if line[0] in steered and own.isdisjoint(line) and not core.isdisjoint(line)
        }
        followed = core | passengers
        movers = reach([body.bones[joint] for joint in followed], wiring.influences)
        names = frozenset(wiring.rest.names[bone] for bone in movers)
        if not only:
            return cls(followed, [], roots, names)

        chosen = _chosen(rig, wiring, body, only) & followed
        if not chosen:
            raise RigmateError("None of the selected bones is a part of the body that Rigmate animates.")
        below = {line[0] for line in lines if not chosen.isdisjoint(line)}
        between = below.intersection(each for joint in chosen for each in lines[joint])
        segments = {line[0] for line in lines if _owner(line, wiring, body, animated) in between} & followed & steered
        return cls(between | segments, sorted(set(range(len(roles))) - below), roots, names)

    def moves_the_body(self, data_path: str) -> bool:
        return data_path in PLACING or bone_named_in(data_path) in self.movers


def _owner(line: list[int], wiring: Wiring, body: Body, animated: list[bool]) -> int | None:
    """The nearest joint that is a bone in its own right. Rigify splits a limb's into `name` and `name.001`."""
    names = [wiring.rest.names[body.bones[joint]] for joint in line]
    pairs = zip(line, names, [*names[1:], ""], strict=True)
    return next((joint for joint, name, parent in pairs if animated[joint] and name != f"{parent}.001"), None)


def _chosen(rig: Object, wiring: Wiring, body: Body, names: Collection[str]) -> set[int]:
    """A control stands for the joint that it rides on, and an IK target or a pole for its whole limb."""
    selected = {bone for bone, name in enumerate(wiring.rest.names) if name in names}
    bones = set(selected)
    limbs = {limb.thigh: limb for limb in limbs_of(rig, wiring, body.pairing.rides)}
    for link in wiring.all_links:
        is_handle = link.takes & (Takes.REACH | Takes.POLE) and wiring.chains.get(link.owner)
        if is_handle and (limb := limbs.get(wiring.chains[link.owner][0])):
            joint = body.joint_of(limb.riding[0])
            holders = [each for each in wiring.holders(link.target) if each in wiring.controls]
            # Further up are the torso and the root, which hold more than this limb.
            handles = [each for each in holders if joint in body.ancestry(body.joint_of(each)) or each == link.target]
            if selected.intersection(handles):
                bones |= {*limb.riding, *handles}
    return {joint for joint in map(body.joint_of, bones) if joint is not None}

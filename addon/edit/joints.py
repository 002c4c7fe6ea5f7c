"""Which joints get new motion, and which curves move the body."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from bpy.types import Object

from ..client.messages.replies import Understanding
from ..controls.body import Body
from ..controls.graph import reach
from ..controls.ik_limbs import limbs_of
from ..controls.links import Effect
from ..controls.rig_graph import RigGraph
from ..curves.data_paths import bone_named_in
from ..errors import RigError, RigmateError, ServerError
from ..generate.placement import roots_of
from ..generate.start_pose import ANIMATORS_OWN
from .scope import Scope

PLACING = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle")


@dataclass(frozen=True)
class AffectedJoints:
    followed: set[int]  # joints that take the reply's motion
    held: list[int]  # joints that an edit of some bones holds on every frame
    roots: list[int]  # helpers above the hips
    movers: frozenset[str]  # bones whose keys are poses of the body

    @classmethod
    def of(cls, rig: Object, graph: RigGraph, body: Body, understanding: Understanding, scope: Scope) -> Self:
        roles, animated, paired = understanding.roles, understanding.animated, body.pairing.paired
        lines = [body.ancestry(joint) for joint in range(len(roles))]
        roots = roots_of(body, understanding)
        own = {joint for joint, role in enumerate(roles) if role in ANIMATORS_OWN or role == "finger"}
        core = {each for line in lines if animated[line[0]] and line[0] not in own for each in line} - set(roots)
        # A bone that controls steer, such as a twist segment, needs keys to stay with its parent.
        steered = {joint for joint, bone in enumerate(body.bones) if paired.get(bone) != bone}
        carried = {
            line[0] for line in lines if line[0] in steered and own.isdisjoint(line) and not core.isdisjoint(line)
        }
        followed = core | carried
        movers = reach([body.bones[joint] for joint in followed], graph.influences)
        names = frozenset(graph.rest.names[bone] for bone in movers)
        if not scope.is_partial:
            return cls(followed, [], roots, names)

        asked = _find_part(rig, understanding, scope.part) if scope.part else _chosen(rig, graph, body, scope.bones)
        if not (chosen := asked & followed):
            raise RigmateError("None of the selected bones is a part of the body that Rigmate animates.")
        below = {line[0] for line in lines if not chosen.isdisjoint(line)}
        between = below.intersection(each for joint in chosen for each in lines[joint])
        segments = {line[0] for line in lines if _owner(line, graph, body, animated) in between} & followed & steered
        return cls(between | segments, sorted(set(range(len(roles))) - below), roots, names)

    def moves_the_body(self, data_path: str) -> bool:
        return data_path in PLACING or bone_named_in(data_path) in self.movers


def _owner(line: list[int], graph: RigGraph, body: Body, animated: list[bool]) -> int | None:
    """The nearest joint that is a bone in its own right. Rigify splits a limb's into `name` and `name.001`."""
    names = [graph.rest.names[body.bones[joint]] for joint in line]
    pairs = zip(line, names, [*names[1:], ""], strict=True)
    return next((joint for joint, name, parent in pairs if animated[joint] and name != f"{parent}.001"), None)


def _find_part(rig: Object, understanding: Understanding, name: str) -> set[int]:
    if (parts := understanding.parts) is None:
        raise ServerError("This server is too old to find a part. Update it, or use Only Selected Bones.")
    if name not in parts:
        advice = f" It has: {', '.join(parts)}." if parts else ""
        raise RigError(f"'{rig.name}' has no {name}.{advice} If that is wrong, correct it in the Rig panel.")
    return set(parts[name])


def _chosen(rig: Object, graph: RigGraph, body: Body, names: Collection[str]) -> set[int]:
    """A control stands for the joint that it is paired with, and an IK target or a pole for its whole limb."""
    selected = {bone for bone, name in enumerate(graph.rest.names) if name in names}
    bones = set(selected)
    limbs = {limb.thigh: limb for limb in limbs_of(rig, graph, body.pairing.paired)}
    for link in graph.all_links:
        is_handle = link.takes & (Effect.REACH | Effect.POLE) and graph.chains.get(link.owner)
        if is_handle and (limb := limbs.get(graph.chains[link.owner][0])):
            joint = body.joint_of(limb.deforming[0])
            holders = [each for each in graph.holders(link.target) if each in graph.controls]
            # Further up are the torso and the root, which hold more than this limb.
            handles = [each for each in holders if joint in body.ancestry(body.joint_of(each)) or each == link.target]
            if selected.intersection(handles):
                bones |= {*limb.deforming, *handles}
    return {joint for joint in map(body.joint_of, bones) if joint is not None}

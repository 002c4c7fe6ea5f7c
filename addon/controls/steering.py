"""Which joint an animator means by a bone."""

from bpy.types import Object

from ..errors import RigError
from .body import Body
from .links import Effect
from .rig_graph import RigGraph


def steered_joint(rig: Object, graph: RigGraph, body: Body, name: str) -> int:
    """The joint that the bone is, that it controls in IK or in FK, or that it moves with."""
    if name not in graph.rest.names:
        raise RigError(f"'{rig.name}' has no bone named '{name}' to pin." if name else "Choose a bone for each pin.")
    bone = graph.rest.names.index(name)
    joint = body.joint_of(bone)
    if joint is None:
        joint = _ik_joint(graph, body, bone)
    if joint is None and bone not in graph.controls:
        joint = body.carrying_joint(rig, graph, bone)
    if joint is None or body.bones[joint] == body.pairing.root:
        raise RigError(f"'{name}' does not steer one part of the body, so it cannot be pinned. Choose another bone.")
    return joint


def _ik_joint(graph: RigGraph, body: Body, bone: int) -> int | None:
    """A pole steers the knee. An IK target steers the joint after its chain, even if it does not turn that."""
    for link in graph.all_links:
        chain = graph.chains.get(link.owner)
        if not chain or bone not in (link.target, graph.first_control(link.target)):
            continue
        if link.takes is Effect.POLE:
            return body.joint_of(chain[min(1, len(chain) - 1)])
        if link.takes is Effect.REACH and (last := body.joint_of(chain[-1])) is not None:
            return next((joint for joint, parent in enumerate(body.parents) if parent == last), None)
    return None

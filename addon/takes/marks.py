"""Which joints the animator means by the bones marked as hips or as excluded."""

from bpy.types import Object

from ..controls.body import Body
from ..controls.graph import reach
from ..controls.wiring import Wiring
from ..rig.rest import RestPose
from ..rig.skin import Skin


def marked_hips(rig: Object, wiring: Wiring, body: Body) -> int | None:
    bone = next(iter(_marked(rig, "rigmate_hips")), None)
    return None if bone is None or _carries_the_body(wiring, body, bone) else body.joint_of(bone)


def marked_excluded(rig: Object, body: Body) -> list[int]:
    return sorted({joint for joint in map(body.joint_of, _marked(rig, "rigmate_excluded")) if joint is not None})


def names_without_joint(rig: Object) -> set[str]:
    """The bones on which a mark would mean nothing, such as poles and holders of settings."""
    rest = RestPose.of(rig)
    body = Body.of(rig, Wiring(rig, rest), Skin.of(rig).weights)
    return {name for bone, name in enumerate(rest.names) if body.joint_of(bone) is None}


def _marked(rig: Object, mark: str) -> list[int]:
    return [number for number, bone in enumerate(rig.pose.bones) if getattr(bone, mark)]


def _carries_the_body(wiring: Wiring, body: Body, control: int) -> bool:
    """A torso control rides on whichever bone of the spine it is nearest to, which says nothing of the hips."""
    if control in body.bones:
        return control == body.pairing.root
    line = [body.bones[joint] for joint in body.ancestry(body.joint_of(control))]
    above = [bone for bone in line[1:] if bone != body.pairing.root]
    carried = {bone for bone in body.bones if control in reach([bone], wiring.sources.__getitem__)}
    return bool(above) and above[-1] in carried and 2 * len(carried) > len(body.bones)

"""An armature as the arguments of a `Skeleton`."""

import math
from typing import Any

from bpy.types import Bone, Object, Scene
from mathutils import Matrix

from .refusal import Refusal
from .scene import evaluated
from .skin import flesh_by_bone, shows_the_body

Y_UP = Matrix([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)])  # from Blender's world to Rigmate's
SAME_PLACE = 0.01  # in bone lengths


def placement_of(rig: Object, stage: Scene) -> Matrix:
    """From the armature's space to Rigmate's world."""
    matrix = evaluated(rig, stage).matrix_world  # the object's own is stale if the file hides it
    if not abs(matrix.determinant()) > 1e-30:
        raise Refusal(f"the armature {rig.name!r} has a scale of zero")
    return Y_UP @ matrix


def skeleton_of(rig: Object, placement: Matrix, has_true_tails: bool) -> dict[str, Any]:
    """All bones of a plain armature; of a control rig, those that deform."""
    flesh, bones = flesh_by_bone(rig), list(rig.data.bones)
    deforming = [bone for bone in bones if bone.use_deform or bone.name in flesh]
    steered, are_weights_known = steered_bones(rig), shows_the_body(rig, flesh)
    if any(link.name in steered for bone in deforming for link in (bone, *bone.parent_recursive)):
        bones, parents = deforming, _deforming_parents(deforming)
    else:
        parents = {bone: bone.parent for bone in bones}

    def tip(bone: Bone) -> list[float]:
        if has_true_tails:
            return list(placement @ bone.tail_local)
        if bone.children or not (moved := flesh.get(bone.name)):
            return [math.nan] * 3
        return list(2 * (Y_UP @ (moved.moment / moved.weight)) - placement @ bone.head_local)

    def weight(bone: Bone) -> float:
        if are_weights_known:
            return flesh[bone.name].weight if bone.name in flesh else 0.0
        return math.nan if bone.use_deform or bone.name in flesh else 0.0

    joint_of = {bone: joint for joint, bone in enumerate(bones)}
    return {
        "names": [bone.name for bone in bones],
        "parents": [joint_of.get(parents[bone], -1) for bone in bones],
        "positions": [list(placement @ bone.head_local) for bone in bones],
        "tips": [tip(bone) for bone in bones],
        "weights": [weight(bone) for bone in bones],
        "can_translate": [not (bone.use_connect and bone.parent and parents[bone]) for bone in bones],
    }


def steered_bones(rig: Object) -> set[str]:
    """The bones that have a working constraint or a driver."""
    curves = rig.animation_data.drivers if rig.animation_data else []
    driven = {curve.data_path.rpartition(".")[0] for curve in curves if not curve.mute}
    return {
        bone.name
        for bone in rig.pose.bones
        if bone.path_from_id() in driven or any(constraint.enabled for constraint in bone.constraints)
    }


def _deforming_parents(deforming: list[Bone]) -> dict[Bone, Bone | None]:
    """A control rig hangs its deforming bones from helpers. A helper counts as the deforming bone that it lies on."""
    parents: dict[Bone, Bone | None] = {}

    def descends_from(bone: Bone | None, ancestor: Bone) -> bool:
        while bone is not None and bone != ancestor:
            bone = parents.get(bone)
        return bone is not None

    for bone in deforming:
        if bone.parent in deforming:
            parents[bone] = bone.parent
    for bone in deforming:
        candidates = (
            twin
            for above in bone.parent_recursive
            for twin in ([above] if above in deforming else _lying_on(above, deforming))
        )
        if bone not in parents:
            parents[bone] = next((twin for twin in candidates if not descends_from(twin, bone)), None)
    return parents


def _lying_on(helper: Bone, deforming: list[Bone]) -> list[Bone]:
    """Those that end where the helper ends and run the same way: of a limb cut into twist bones, the last."""
    direction = (helper.tail_local - helper.head_local).normalized()
    return [
        bone
        for bone in deforming
        if (bone.tail_local - helper.tail_local).length < SAME_PLACE * helper.length
        and (bone.tail_local - bone.head_local).normalized().dot(direction) > 0.99
    ]

"""A copy of the rig to try poses on. Blender evaluates it, so every constraint acts as it will in the clip."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ..arrays import Floats
from ..curves.data_paths import bone_named_in, custom_property_at
from ..rig.rest import read_matrices
from ..rig.scratch_scene import scene_with_only
from .links import Setting, is_from_ik
from .rig_graph import RigGraph

ON_AND_OFF = ("influence", "mute", "weight")
LARGEST_SWITCH_VALUE = 100  # beyond it, a property simply has no limits


class Sandbox:
    def __init__(self, original: Object, rig: Object, scratch: Scene) -> None:
        self._rig, self._view_layer = rig, scratch.view_layers[0]
        self._holders = {original: rig, original.data: rig.data}

    def evaluate(self, bases: Floats) -> Floats:
        """Every bone's matrix in armature space, from its `matrix_basis`. Both are (bones, frames, 4, 4)."""
        poses = np.empty_like(bases)
        for frame, basis in enumerate(np.ascontiguousarray(bases.transpose(1, 0, 3, 2), dtype=np.float32)):
            self._rig.pose.bones.foreach_set("matrix_basis", basis.ravel())
            poses[:, frame] = read_matrices(self._evaluated().pose.bones, "matrix")
        return poses

    def keep_only(self, bones: Collection[int]) -> None:
        """Drop the constraints and drivers of all others, and drivers whose value is settled: a third of the work."""
        names = {self._rig.pose.bones[number].name for number in bones}
        evaluated = self._evaluated()
        drivers = self._rig.animation_data.drivers if self._rig.animation_data else []
        driven = {curve.data_path for curve in drivers}
        for curve in list(drivers):
            name, (path, _, attribute) = bone_named_in(curve.data_path), curve.data_path.rpartition(".")
            if name in names and attribute in ON_AND_OFF and curve.is_valid and _is_constant(curve, driven):
                setattr(self._rig.path_resolve(path), attribute, evaluated.path_resolve(curve.data_path))
                drivers.remove(curve)
            elif name and name not in names and not curve.data_path.endswith('"]'):
                drivers.remove(curve)
        for bone in self._rig.pose.bones:
            for constraint in list(bone.constraints) if bone.name not in names else ():
                bone.constraints.remove(constraint)

    def switch_to_ik(self, graph: RigGraph, switches: Iterable[Setting]) -> RigGraph:
        """Rigs differ on which end of a switch is IK, so both are tried. The other switches stay as they are."""
        switches = [switch for switch in switches if switch.holder in self._holders]
        amounts = [ik_amounts(self._with_ends(graph, dict.fromkeys(switches, end))) for end in ("min", "max")]
        ends = {switch: "min" if amounts[0][switch] > amounts[1][switch] else "max" for switch in switches}
        return self._with_ends(graph, ends)

    def with_settings(self, graph: RigGraph, values: dict[str, float]) -> RigGraph:
        """Set custom properties, by their data paths from the object."""
        for path, value in values.items():
            with suppress(KeyError, TypeError, ValueError):  # a curve may outlive its property
                owner, name = custom_property_at(self._rig, path)
                owner[name] = type(owner[name])(value)
        return graph.with_influences_of(self._evaluated())

    def _with_ends(self, graph: RigGraph, ends: dict[Setting, str]) -> RigGraph:
        for switch, end in ends.items():
            owner, name = custom_property_at(self._holders[switch.holder], switch.path)
            limits = owner.id_properties_ui(name).as_dict()
            if not 0 < limits.get("max", 0) <= LARGEST_SWITCH_VALUE:
                limits = {"min": 0, "max": 1}
            owner[name] = type(owner[name])(limits[end])
        self._rig.data.update_tag()
        return graph.with_influences_of(self._evaluated())

    def _evaluated(self) -> Object:
        self._rig.update_tag(refresh={"DATA"})
        self._view_layer.update()
        return self._rig.evaluated_get(self._view_layer.depsgraph)


def _is_constant(curve: FCurve, driven: set[str]) -> bool:
    """Does the driver read only custom properties that nothing drives?"""
    paths = [each.targets[0].data_path if each.type == "SINGLE_PROP" else "" for each in curve.driver.variables]
    return all(path.endswith('"]') and path not in driven for path in paths)


def ik_amounts(graph: RigGraph) -> dict[Setting, float]:
    """How far each switch is towards IK, from 0 to 1."""
    return {link.switch: link.influence for link in graph.all_links if link.switch and is_from_ik(link, graph.chained)}


@contextmanager
def sandbox_of(original: Object, like: Scene) -> Iterator[Sandbox]:
    rig, armature = original.copy(), original.data.copy()  # copying points constraints and drivers at the copy
    try:
        for copy in (rig, armature):
            copy.make_local(clear_liboverride=True)  # an override ignores most changes
        rig.data = armature
        armature.animation_data_clear()
        armature.pose_position = "POSE"
        for bone in rig.pose.bones:
            bone.custom_shape = None  # a third of the cost of an evaluation
        if animation := rig.animation_data:
            animation.use_tweak_mode = animation.use_nla = False
            animation.action = None
            for target in (t for curve in animation.drivers for each in curve.driver.variables for t in each.targets):
                if target.id == original.data:
                    target.id = armature
        with scene_with_only(rig, like=like) as scratch:
            yield Sandbox(original, rig, scratch)
    finally:
        bpy.data.objects.remove(rig)
        bpy.data.armatures.remove(armature)

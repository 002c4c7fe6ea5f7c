"""Notes the bind pose on an imported armature that rests otherwise. The import itself is left as it is.

Blender's glTF importer leaves a root bone as the file's nodes pose it, and bends the mesh to fit. The rig then rests
turned, tilted or sunk, and nothing in the .blend file says by how much.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion

from ..arrays import Floats, angle_between, length, rigid
from ..rig.bind_pose import store_bind_pose
from ..rig.skin import Skin
from .gltf_binds import WORLD, FileSkin, Nodes, find_bound_joints

NOTICEABLE_SLIDE, NOTICEABLE_TURN = 2e-3, np.radians(1)  # the first is a share of the rig's size
SAME_SCALE = 0.05
TRANSFORMS = "translation", "rotation", "scale"


class GltfImportHook:
    """`gltf` is the importer's own state. The importer logs what a hook raises, and goes on."""

    def gather_import_scene_after_nodes_hook(self, _gltf_scene: Any, _scene: Any, gltf: Any) -> None:
        if gltf.data.skins and gltf.import_settings["guess_original_bind_pose"]:
            nodes = _read_nodes(gltf, {})
            for key in [key for key, vnode in gltf.vnodes.items() if vnode.is_arma]:
                _note_bind_pose(gltf, nodes, key)


def _note_bind_pose(gltf: Any, nodes: Nodes, key: int | str) -> None:
    rig = gltf.vnodes[key].blender_object
    bones = {node: gltf.vnodes[node] for node in nodes.parents if getattr(gltf.vnodes[node], "bone_arma", None) == key}
    skins = [_read_skin(gltf, index) for index, skin in enumerate(gltf.data.skins) if skin.joints[0] in bones]

    def find_frames(weighted: set[int], holders: Nodes) -> Floats:
        """Of the bones in their bind pose, in the space of the armature as those nodes hold it."""
        worlds = nodes.worlds(find_bound_joints(nodes, skins, weighted))
        to_armature = np.linalg.pinv(holders.worlds({})[key if isinstance(key, int) else WORLD])
        return np.array([gltf.matrix_gltf_to_blender((to_armature @ worlds[node]).T.ravel()) for node in bones])

    at_rest = np.array([vnode.bind_arma_mat for vnode in bones.values()])
    if not _differ(find_frames(set(), nodes), at_rest):  # so most files are spared the summing of their weights
        return
    weights = dict(zip(rig.pose.bones.keys(), Skin.of(rig).weights, strict=True))
    weighted = {node for node, vnode in bones.items() if weights[vnode.blender_bone_name] != 0}
    # The importer also starts the first clip, which may hold the armature otherwise than the file stores it.
    bound = find_frames(weighted, _read_nodes(gltf, _read_first_keys(gltf)))
    scales = np.cbrt(np.linalg.det(bound[:, :3, :3]))
    # A stance can neither mirror bones nor resize them.
    if _differ(bound, at_rest) and scales.min() > 0 and abs(np.median(scales) - 1) < SAME_SCALE:
        changes = rigid(bound) @ np.linalg.inv(at_rest)
        store_bind_pose(rig, dict(zip((vnode.blender_bone_name for vnode in bones.values()), changes, strict=True)))


def _differ(bound: Floats, at_rest: Floats) -> bool:
    size = np.ptp(bound[:, :3, 3], axis=0).max()
    has_slid = length((bound - at_rest)[:, :3, 3]).max() > NOTICEABLE_SLIDE * size > 0
    return bool(has_slid or angle_between(rigid(bound)[:, :3, :3], at_rest[:, :3, :3]).max() > NOTICEABLE_TURN)


def _read_nodes(gltf: Any, keys: dict[int, dict[str, Floats]]) -> Nodes:
    """From the file, since the importer moves skinned meshes about."""
    nodes = gltf.data.nodes
    children = {child for node in nodes for child in node.children or ()}
    parents = {index: WORLD for index in range(len(nodes)) if index not in children}
    for index in (order := list(parents)):
        new = [child for child in nodes[index].children or () if child not in parents]
        parents |= dict.fromkeys(new, index)
        order += new
    return Nodes(parents, {index: _read_matrix(nodes[index], keys.get(index, {})) for index in parents})


def _read_first_keys(gltf: Any) -> dict[int, dict[str, Floats]]:
    """Of the first clip, by node and property."""
    keys = defaultdict[int, dict[str, Floats]](dict)
    for clip in (gltf.data.animations or [])[:1]:
        for channel in (each for each in clip.channels if each.target.path in TRANSFORMS):
            sampler = clip.samplers[channel.sampler]
            first = int(sampler.interpolation == "CUBICSPLINE")  # its tangent comes before it
            keys[channel.target.node][channel.target.path] = _read_accessor(gltf, sampler.output)[first]
    return keys


def _read_matrix(node: Any, keyed: dict[str, Floats]) -> Floats:
    if node.matrix:
        return np.reshape(node.matrix, (4, 4)).T
    place, rotation, scale = (keyed.get(name, getattr(node, name)) for name in TRANSFORMS)
    x, y, z, w = (0, 0, 0, 1) if rotation is None else rotation
    return np.array(Matrix.LocRotScale(place, Quaternion((w, x, y, z)).normalized(), scale), float)


def _read_accessor(gltf: Any, index: int) -> Floats:
    from io_scene_gltf2.io.imp.gltf2_io_binary import BinaryData  # it is there only if the importer is enabled

    return np.array(BinaryData.get_data_from_accessor(gltf, index), float)


def _read_skin(gltf: Any, index: int) -> FileSkin:
    skin = gltf.data.skins[index]
    accessor = skin.inverse_bind_matrices
    rows = np.empty(0) if accessor is None else _read_accessor(gltf, accessor)
    inverses = np.reshape(rows, (-1, 4, 4)).swapaxes(1, 2).astype(float)
    meshes = [number for number, node in enumerate(gltf.data.nodes) if node.skin == index]
    return FileSkin(dict(zip(skin.joints, inverses, strict=False)), meshes)

"""A glTF character's triangles at rest, with a colour for each vertex."""

import io
from functools import cache, partial

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import FileError
from ...core.mesh import Mesh
from .armature import Armature
from .bind_pose import inverse_binds
from .document import Document, Json
from .nodes import transform_points
from .skin_weights import list_primitives
from .uris import fetch

TRIANGLES = 4  # a primitive's mode
GAMMA = 2.2
LARGEST_TEXTURE = 512


def read_mesh(document: Document, armature: Armature, *, with_rigid: bool = True) -> Mesh | None:
    """None if it has no triangles that can be read. Rigid meshes only hang from a joint, as hats and weapons do."""
    parts, count, read_texture = [], 0, cache(partial(_read_texture, document))
    for node, primitive in list_primitives(document, armature.character.meshes):
        if primitive.get("mode", TRIANGLES) != TRIANGLES or "KHR_draco_mesh_compression" in primitive.get(
            "extensions", {}
        ):
            continue
        attributes, skin = primitive["attributes"], document.item("nodes", node).get("skin")
        points = document.array(attributes["POSITION"], 3)
        if skin is not None and "JOINTS_0" in attributes:
            points, joints, weights = _bind(document, armature, skin, attributes, points)
        elif with_rigid and (holder := _find_holder(armature, node)) is not None:
            points = transform_points(armature.rest_world[node].matrix, points)
            joints, weights = np.full((len(points), 4), holder), np.tile(np.eye(4)[0], (len(points), 1))
        else:
            continue
        corners = document.array(primitive["indices"], 1) if "indices" in primitive else np.arange(len(points))
        triangles = corners.astype(int).ravel()[: corners.size // 3 * 3].reshape(-1, 3)
        if triangles.max(initial=0) >= len(points):
            raise FileError("a mesh has a triangle whose corner is not one of its vertices")
        colours = np.ones_like(points)
        if "material" in primitive:
            surface = document.item("materials", primitive["material"]).get("pbrMetallicRoughness", {})
            colours *= np.clip(surface.get("baseColorFactor", [1, 1, 1])[:3], 0, 1) ** (1 / GAMMA)
            if (texture := surface.get("baseColorTexture")) and "TEXCOORD_0" in attributes:
                colours *= _look_up(read_texture(texture["index"]), document.array(attributes["TEXCOORD_0"], 2))
        is_usable = np.isfinite(points).all(axis=1)
        triangles = count + triangles[is_usable[triangles].all(axis=1)]
        parts.append((np.where(is_usable[:, None], points, 0), triangles, joints, weights, colours))
        count += len(points)
    return Mesh(*map(np.concatenate, zip(*parts, strict=True))) if any(len(part[1]) for part in parts) else None


def _bind(
    document: Document, armature: Armature, skin: int, attributes: Json, points: Floats
) -> tuple[Floats, Ints, Floats]:
    """The points in the world, with their joints and weights. A point that none of our joints moves is NaN."""
    nodes, binds = document.item("skins", skin)["joints"], inverse_binds(document, skin)
    slots, weights = (document.array(attributes[name], 4) for name in ("JOINTS_0", "WEIGHTS_0"))
    slots = slots.astype(int).clip(0, len(nodes) - 1)
    joints = np.array([armature.joint_of.get(node, -1) for node in nodes])[slots]
    weights = np.where((joints >= 0) & (weights > 0) & np.isfinite(weights), weights, 0)
    totals = weights.sum(axis=1, keepdims=True)
    weights = weights / np.maximum(totals, 1e-12)
    to_world = np.array([armature.rest_world[node].matrix @ binds[node] for node in nodes])
    rest = sum(transform_points(to_world[slots[:, k]], points) * weights[:, [k]] for k in range(4))
    return np.where(totals > 0, rest, np.nan), joints.clip(0), weights


def _find_holder(armature: Armature, node: int) -> int | None:
    links = (node, *armature.tree.ancestors(node))
    return next((armature.joint_of[link] for link in links if link in armature.joint_of), None)


def _read_texture(document: Document, index: int) -> Floats:
    """White where it cannot be read: colours are only a hint of what a joint looks like."""
    from PIL import Image  # which reading a rig does without

    try:
        image = document.item("images", document.item("textures", index).get("source"))
        if "uri" in image:
            content = fetch(image["uri"], document.folders)
        else:
            view = document.item("bufferViews", image["bufferView"])
            buffer = document.buffers[document.index("buffers", view["buffer"])]
            content = buffer[view.get("byteOffset", 0) :][: view["byteLength"]]
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP")) as picture:
            picture.thumbnail((LARGEST_TEXTURE, LARGEST_TEXTURE), Image.Resampling.NEAREST)
            return np.asarray(picture.convert("RGB")) / 255
    except (FileError, OSError, KeyError, Image.DecompressionBombError):
        return np.ones((1, 1, 3))


def _look_up(texture: Floats, places: Floats) -> Floats:
    columns, rows = (np.nan_to_num(places, posinf=0, neginf=0) % 1 * texture.shape[1::-1]).astype(int).T
    return texture[rows % texture.shape[0], columns % texture.shape[1]]

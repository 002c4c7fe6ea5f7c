"""Poses as a new take on an FBX file's own nodes."""

from itertools import count
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix

from .errors import BlenderFileError, format_names
from .fbx_tree import NODE_ID, Element, Tree, element, ensure
from .poses import Floats, Poses, to_continuous_eulers

ROTATION_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
KEY_VERSION, LINEAR_KEYS = 4008, 1 << 2
TRANSLATION, ROTATION, SCALING = b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling"
AXES = (b"d|X", b"d|Y", b"d|Z")


def add_take(tree: Tree, rig: Object, name: str, poses: Poses) -> int:
    """`rig` was imported from a probe of the tree. Returns the take's id."""
    if lost := [bone.name for bone in rig.pose.bones if NODE_ID not in bone]:
        raise BlenderFileError(f"no node of the file could be found for {format_names(lost)}")
    nodes = {bone.name: int(bone[NODE_ID]) for bone in rig.pose.bones}
    properties = {name: tree.properties(node) for name, node in nodes.items()}
    # A node may be stored in any pose. The importer gives the bone what differs from the bind pose.
    scales = {bone.name: np.divide(properties[bone.name].get(SCALING, 1), bone.scale) for bone in rig.pose.bones}
    channels = {}
    for bone in rig.pose.bones:
        # The importer leaves a bone with its node's axes, and the armature with those of the node above the roots.
        local = poses.matrices[bone.name].copy()
        if bone.parent:
            local = np.linalg.inv(poses.matrices[bone.parent.name]) @ local
        for above in bone.parent_recursive:
            local[:, :3, 3] /= scales[above.name]
        channels[nodes[bone.name]] = compute_channels(properties[bone.name], local, scales[bone.name])
    return add_node_take(tree, name, poses, channels, [int(rig[NODE_ID])] if NODE_ID in rig else [])


def add_node_take(
    tree: Tree, name: str, poses: Poses, channels: dict[int, dict[bytes, Floats]], holders: list[int]
) -> int:
    """`channels` are by node. The `holders` are held still, or they would stay wherever another take left them."""
    ticks = np.round(np.arange(len(poses)) / poses.fps * tree.ticks_per_second).astype(np.int64)
    take, layer = _add_empty_take(tree, name, int(ticks[-1]))
    for node, own in channels.items():
        for channel, values in own.items():
            _add_curves(tree, layer, node, channel, ticks, values)
    for holder in holders:
        for channel, default in ((TRANSLATION, 0), (ROTATION, 0), (SCALING, 1)):
            values = np.full((len(ticks), 3), tree.properties(holder).get(channel, default), float)
            _add_curves(tree, layer, holder, channel, ticks, values)
    return take


def read_rotation_setup(properties: dict[bytes, list[Any]]) -> tuple[str, Floats, Floats]:
    """A node's order of rotation, and the rotations before and after it. Unless it is active, it has none."""
    is_active = bool(properties.get(b"RotationActive", [0])[0])
    before, after = (
        np.array(Euler(np.radians(properties.get(name, [0, 0, 0])) * is_active).to_matrix())
        for name in (b"PreRotation", b"PostRotation")
    )
    return ROTATION_ORDERS[properties.get(b"RotationOrder", [0])[0] * is_active], before, after


def compute_channels(properties: dict[bytes, list[Any]], local: Floats, scale: Floats) -> dict[bytes, Floats]:
    """`local` (F, 4, 4) is the node's matrix in its parent, without its scale."""

    def vector(name: bytes) -> Floats:
        return np.array(properties.get(name, [0, 0, 0]), float)

    order, before, after = read_rotation_setup(properties)
    # With offsets O and pivots P for rotation and scale, a node's matrix is
    #     T · Or · Pr · before · R · after⁻¹ · Pr⁻¹ · Os · Ps · S · Ps⁻¹
    # so its axes are  before · R · after⁻¹,  and its origin is  T + Or + Pr + axes · (Os + Ps - S Ps - Pr).
    axes, origin = local[:, :3, :3], local[:, :3, 3]
    inner = vector(b"ScalingOffset") + (1 - scale) * vector(b"ScalingPivot") - vector(b"RotationPivot")
    return {
        TRANSLATION: origin - vector(b"RotationOffset") - vector(b"RotationPivot") - axes @ inner,
        ROTATION: np.degrees(to_continuous_eulers(map(Matrix, before.T @ axes @ after), order)),
        SCALING: np.tile(scale, (len(local), 1)),
    }


def _add_empty_take(tree: Tree, name: str, last_tick: int) -> tuple[int, int]:
    """The ids of the take and its layer. It becomes the one that the file opens with."""
    taken, numbered = tree.take_names(), (f"{name}.{number:03}" if number else name for number in count())
    label = next(label for text in numbered if (label := text.encode(errors="replace")) not in taken)
    span = [element(b"P", "SSSSL", key, b"KTime", b"Time", b"", last_tick) for key in (b"LocalStop", b"ReferenceStop")]
    span += [element(b"P", "SSSSL", key, b"KTime", b"Time", b"", 0) for key in (b"LocalStart", b"ReferenceStart")]
    take = tree.add_object(b"AnimationStack", label, [element(b"Properties70", children=span)])
    layer = tree.add_object(b"AnimationLayer", b"BaseLayer", [])
    tree.connect(layer, take)

    takes = ensure(tree.root, b"Takes")
    ensure(takes, b"Current", "S").props[:] = [label]
    times = [element(key, "LL", 0, last_tick) for key in (b"LocalTime", b"ReferenceTime")]
    takes.elems.append(element(b"Take", "S", label, children=[element(b"FileName", "S", label + b".tak"), *times]))
    for document in ensure(tree.root, b"Documents").elems:
        if document.id == b"Document":
            active = ensure(ensure(document, b"Properties70"), b"P", "SSSSS", b"ActiveAnimStackName")
            active.props[1:] = [b"KString", b"", b"", label]
    return take, layer


def _add_curves(tree: Tree, layer: int, node: int, channel: bytes, ticks: Floats, values: Floats) -> None:
    defaults = [
        element(b"P", "SSSSD", axis, b"Number", b"", b"A", first)
        for axis, first in zip(AXES, values[0].tolist(), strict=True)
    ]
    initial = channel.removeprefix(b"Lcl ")[:1]
    curves = tree.add_object(b"AnimationCurveNode", initial, [element(b"Properties70", children=defaults)])
    tree.connect(curves, layer)
    tree.connect(curves, node, channel)
    for axis, column in zip(AXES, values.T, strict=True):
        keys = sorted({0, len(ticks) - 1}) if np.ptp(column) < 1e-6 else slice(None)
        tree.connect(tree.add_object(b"AnimationCurve", b"", _build_curve(ticks[keys], column[keys])), curves, axis)


def _build_curve(ticks: Floats, values: Floats) -> list[Element]:
    return [
        element(b"Default", "D", float(values[0])),
        element(b"KeyVer", "I", KEY_VERSION),
        element(b"KeyTime", "l", ticks.tolist()),
        element(b"KeyValueFloat", "f", values.tolist()),
        element(b"KeyAttrFlags", "i", [LINEAR_KEYS]),
        element(b"KeyAttrDataFloat", "f", [0.0] * 4),
        element(b"KeyAttrRefCount", "i", [len(ticks)]),
    ]

"""World-space motion to a glTF animation: the reverse of `motion_import`."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FileError
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, to_quaternions
from ..named_clips import NamedClip
from .armature import Armature
from .document import Document, Json
from .nodes import ORIGIN, LocalTransform, transform_points
from .root_bone import RootBone
from .write import GlbBuilder


def export_motion(document: Document, armature: Armature, motion: Motion, name: str) -> bytes:
    """The document as a GLB with one more animation."""
    builder = GlbBuilder(document)
    _add_animation(builder, armature, motion, _joint_transforms(armature, motion), {"name": name})
    return builder.to_bytes()


def export_clips(document: Document, armature: Armature, clips: Sequence[NamedClip], adds_root: bool) -> bytes:
    """Likewise, with several. Each has its notes in `extras.rigmate`."""
    builder = GlbBuilder(document)
    root = RootBone.add(builder, document, armature) if adds_root else None
    for clip in clips:
        transforms = _joint_transforms(armature, clip.motion)
        transforms = root.take_travel(clip, transforms) if root else transforms
        fields = {"name": clip.name, "extras": {"rigmate": clip.notes}}
        _add_animation(builder, armature, clip.motion, transforms, fields)
    return builder.to_bytes()


def _add_animation(
    builder: GlbBuilder, armature: Armature, motion: Motion, transforms: dict[int, LocalTransform], fields: Json
) -> None:
    """Every joint gets all three tracks: the file's own pose need not be the rest pose, and many
    engines leave a property that has no track as the previous clip left it.
    """
    times = np.arange(len(motion)) / motion.fps

    @cache
    def add_times(keys: tuple[int, ...]) -> int:
        return builder.add_accessor(times[list(keys), None])

    every_frame, ends = tuple(range(len(motion))), tuple(sorted({0, len(motion) - 1}))
    samplers: list[Json] = []
    channels: list[Json] = []
    for node, local in transforms.items():
        if builder.json["nodes"][node].pop("matrix", None):  # an animated node may not have a matrix
            stored = _properties(armature.tree.stored[node])
            builder.json["nodes"][node].update({path: values[0].tolist() for path, values in stored.items()})
        for path, values in _properties(local).items():
            values = np.broadcast_to(values, (len(motion), values.shape[1]))
            keys = ends if np.ptp(values, axis=0).max() <= 1e-7 * np.abs(values).max() else every_frame
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": add_times(keys), "output": builder.add_accessor(values[list(keys)])})
    builder.add("animations", fields | {"samplers": samplers, "channels": channels})


def _joint_transforms(armature: Armature, motion: Motion) -> dict[int, LocalTransform]:
    changes = from_quaternions(motion.rotations)
    transforms, worlds = {}, {-1: ORIGIN}
    for node in armature.tree.leading_to(armature.nodes):
        parent, local = worlds[armature.tree.parents[node]], armature.rest[node]
        if (joint := armature.joint_of.get(node)) is not None:
            # A node's  axes = parent_axes · rotation · mirror  must equal  change · rest_axes,  and its
            # position is  parent_matrix · translation.  A mirror is its own inverse, so
            #   rotation = parent_axes⁻¹ · change · rest_axes · mirror
            #   translation = parent_matrix⁻¹ · position
            rotation = inverse(parent.axes) @ changes[:, joint] @ armature.rest_world[node].axes * local.signs
            if not np.abs(np.linalg.det(parent.matrix)).min() > 1e-300:
                raise FileError(f"the joint {armature.skeleton.names[joint]!r} is under a node with a scale of zero")
            translation = transform_points(np.linalg.inv(parent.matrix), motion.positions[:, joint])
            local = transforms[node] = LocalTransform(translation, rotation, local.scale)
        worlds[node] = parent.child(local)
    return transforms


def _properties(local: LocalTransform) -> dict[str, Floats]:
    """As glTF names them, with one row for each frame."""
    return {
        "translation": local.translation.reshape(-1, 3),
        "rotation": to_quaternions(local.rotation.reshape(-1, 3, 3)),
        "scale": local.scale.reshape(-1, 3),
    }

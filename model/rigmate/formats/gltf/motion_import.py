"""A glTF animation to world-space motion."""

from dataclasses import replace

import numpy as np

from ...core.arrays import Floats, length
from ...core.errors import FileError
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, to_quaternions
from ..interpolation import frame_times
from .armature import Armature
from .document import Document, Json
from .tracks import PATH_WIDTHS, list_channels, read_track


def import_motion(document: Document, armature: Armature, animation: Json, fps: float) -> Motion:
    channels = list_channels(animation)
    times = frame_times(_find_end(document, animation), fps, len(armature.tree.leading_to(armature.nodes)))
    return Motion(fps, *_evaluate(document, armature, animation, channels, times))


def import_poses(document: Document, armature: Armature, animation: Json, shares: Floats) -> tuple[Floats, Floats]:
    """A `Motion`'s rotations and positions, at those shares of the clip's length."""
    channels = list_channels(animation)
    return _evaluate(document, armature, animation, channels, np.unique(shares * _find_end(document, animation)))


def _find_end(document: Document, animation: Json) -> float:
    inputs = {sampler["input"] for sampler in animation["samplers"]}
    return max([0.0, *(document.array(keys, 1).max() for keys in inputs)])


def _evaluate(
    document: Document, armature: Armature, animation: Json, channels: dict[tuple[int, str], int], times: Floats
) -> tuple[Floats, Floats]:
    tree = armature.tree
    pose = {node: tree.stored[node] for node in tree.leading_to(armature.nodes)}  # what no channel moves stays put
    for (node, path), sampler in channels.items():
        if node in pose and path in PATH_WIDTHS:
            values = read_track(document, animation, sampler, path).at(times)
            if path == "rotation" and not ((length(values) > 1e-6) & np.isfinite(length(values))).all():
                raise FileError("a rotation track has a quaternion of length zero, or one that is not finite")
            pose[node] = replace(pose[node], **{path: from_quaternions(values) if path == "rotation" else values})

    worlds = tree.worlds(pose)
    shape = (len(times), len(armature.nodes))
    rotations, positions = np.empty((*shape, 3, 3)), np.empty((*shape, 3))
    for joint, node in enumerate(armature.nodes):
        # The change from rest, in world axes, carries the rest axes to the posed ones:
        #   axes = change · rest_axes   ⇒   change = axes · rest_axes⁻¹
        rotations[:, joint] = worlds[node].axes @ inverse(armature.rest_world[node].axes)
        positions[:, joint] = worlds[node].position
    rotations *= np.sign(np.linalg.det(rotations))[..., None, None]  # a clip may mirror a bone; a rotation cannot
    return to_quaternions(rotations), positions

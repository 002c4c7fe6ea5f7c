"""A glTF animation to world-space motion."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats, length
from ...core.errors import FileError
from ...core.motion import Motion
from ...core.rotations import from_quaternions, inverse, to_quaternions
from ..interpolation import bracket, frame_times, lerp, slerp
from .armature import Armature
from .document import Document, Json
from .schema import Animation, check

PATH_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


@dataclass(frozen=True)
class _Track:
    path: str
    interpolation: str
    times: Floats
    values: Floats

    def at(self, times: Floats) -> Floats:
        before, after, share = bracket(self.times, times)
        t = share[:, None]
        if self.interpolation == "STEP":
            return self.values[before]
        if self.interpolation == "CUBICSPLINE":  # Hermite; each key is (slope in, value, slope out), per second
            slopes_in, values, slopes_out = self.values.reshape(len(self.times), 3, -1).swapaxes(0, 1)
            span = (self.times[after] - self.times[before])[:, None]
            bulge = span * t * (1 - t) * ((1 - t) * slopes_out[before] - t * slopes_in[after])
            return lerp(values[before], values[after], t * t * (3 - 2 * t)) + bulge
        return (slerp if self.path == "rotation" else lerp)(self.values[before], self.values[after], t)


def import_motion(document: Document, armature: Armature, animation: Json, fps: float) -> Motion:
    check(animation, Animation, "the animation")
    tree = armature.tree
    pose = {node: tree.stored[node] for node in tree.leading_to(armature.nodes)}  # what no channel moves stays put
    inputs = {sampler["input"] for sampler in animation["samplers"]}
    times = frame_times(max([0.0, *(document.array(keys, 1).max() for keys in inputs)]), fps, len(pose))
    targets = {(channel["target"].get("node"), channel["target"]["path"]): channel for channel in animation["channels"]}
    for (node, path), channel in targets.items():
        if node in pose and path in PATH_WIDTHS:
            if channel["sampler"] >= len(animation["samplers"]):
                raise FileError(f"a {path} track refers to sampler {channel['sampler']}, which does not exist")
            values = _read_track(document, animation["samplers"][channel["sampler"]], path).at(times)
            if path == "rotation" and not (length(values) > 1e-6).all():
                raise FileError("a rotation track has a quaternion of length zero")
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
    return Motion(fps, to_quaternions(rotations), positions)


def _read_track(document: Document, sampler: Json, path: str) -> _Track:
    interpolation = sampler.get("interpolation", "LINEAR")
    times = document.array(sampler["input"], 1)[:, 0]
    values = document.array(sampler["output"], PATH_WIDTHS[path])
    if interpolation not in ("LINEAR", "STEP", "CUBICSPLINE"):
        raise FileError(f"the interpolation {interpolation!r} is unknown")
    if len(values) != len(times) * (3 if interpolation == "CUBICSPLINE" else 1):
        raise FileError(f"a {path} track has {len(times)} times but {len(values)} values")
    if not (np.diff(times) >= 0).all() or not np.isfinite(values).all():
        raise FileError(f"a {path} track has times out of order or values that are not finite")
    return _Track(path, interpolation, times, values)

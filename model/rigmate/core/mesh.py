"""A rig's skin."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
from .errors import InputError
from .limits import MAX_COORDINATE, MAX_MESH_TRIANGLES
from .motion import Motion
from .skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Mesh:
    """V vertices at rest, in their skeleton's space.

    vertices         (V, 3)
    triangles        (T, 3) counter-clockwise, seen from outside
    joints, weights  (V, K) the joints that move each vertex, and their shares, which add up to 1
    colours          (V, 3) sRGB, from 0 to 1
    """

    vertices: Floats
    triangles: Ints
    joints: Ints
    weights: Floats
    colours: Floats

    @property
    def owners(self) -> Ints:
        """(V,) the joint that moves each vertex most."""
        return self.joints[np.arange(len(self.joints)), self.weights.argmax(axis=1)]

    def pose(self, skeleton: Skeleton, motion: Motion, frame: int) -> Floats:
        """(V, 3) by linear blend skinning."""
        from .rotations import from_quaternions, rotate  # imports SciPy, which `import rigmate` does without

        turns = from_quaternions(motion.rotations[frame])
        shifts = motion.positions[frame] - rotate(turns, skeleton.positions)
        matrices = np.concatenate([turns, shifts[..., None]], axis=-1).reshape(-1, 12)
        blended = (self.weights[:, None] @ matrices[self.joints]).reshape(-1, 3, 4)
        return rotate(blended[..., :3], self.vertices) + blended[..., 3]

    def check(self, skeleton: Skeleton) -> None:
        count, triangles = len(self.vertices), len(self.triangles)
        if not 0 < triangles <= MAX_MESH_TRIANGLES:
            raise InputError(f"A mesh must have from 1 to {MAX_MESH_TRIANGLES:,} triangles, not {triangles:,}.")
        shapes = [each.shape for each in (self.vertices, self.colours, self.triangles, self.joints)]
        if shapes != [(count, 3), (count, 3), (triangles, 3), (count, *self.weights.shape[1:2])] or (
            self.weights.shape != self.joints.shape or self.joints.ndim != 2 or not self.joints.size
        ):
            raise InputError("Each vertex of a mesh needs a place, a colour, and as many joints as weights.")
        if self.triangles.min() < 0 or self.triangles.max() >= count:
            raise InputError("A triangle of the mesh has a corner that is not one of its vertices.")
        if self.joints.min() < 0 or self.joints.max() >= len(skeleton):
            raise InputError("A vertex of the mesh has a joint that is not one of the skeleton's.")
        are_shares = all(((each >= 0) & (each <= 1.001)).all() for each in (self.weights, self.colours))
        if not (are_shares and (np.abs(self.vertices) <= MAX_COORDINATE).all()):
            raise InputError("A mesh's places must be finite, and its weights and colours from 0 to 1.")

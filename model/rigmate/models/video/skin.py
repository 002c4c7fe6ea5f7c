"""A rig's mesh on its canonical body, and a camera to draw it with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...anatomy.binding import Binding
from ...anatomy.body import Body, BodyMotion
from ...anatomy.roles import Role, find_roles
from ...core.arrays import Floats, Ints, cross, unit
from ...core.mesh import Mesh
from ...core.rotations import about_y, from_vectors, rotate
from ...core.skeleton import Skeleton
from ...core.video import CUTOUT_PADDING

CELLS = 110  # along the mesh's longest side; the vertices in one are merged, since a cutout would not show them
AWAY = np.array([1, -1, -1])  # from a camera that looks down -Z, to rightwards, downwards and away


@dataclass(frozen=True, eq=False)
class Skin:
    """V vertices on a body's B bones.

    offsets  (V, B, 4) for each bone, its weight times (the vertex from its tip in the neutral stance, 1)
    colours  (V, 3)
    """

    body: Body
    offsets: Floats
    triangles: Ints
    colours: Floats

    @classmethod
    def of(cls, binding: Binding, skeleton: Skeleton, mesh: Mesh) -> "Skin | None":
        """Of the rig as it was given. None if the body moves none of the mesh."""
        core, roles = binding.core, find_roles(binding)
        bones = np.full(len(skeleton), -1)
        for joint, host in core.hosts.items():
            if roles[joint] != Role.PROP:
                bones[joint] = core.bone_of[binding.copies.get(joint, host)]
        weights = mesh.weights * (bones[mesh.joints] >= 0)
        triangles = mesh.triangles[(weights.sum(axis=1) > 0.5)[mesh.triangles].all(axis=1)]
        kept, triangles = _merge_vertices(mesh.vertices, bones[mesh.owners], triangles)
        if not len(triangles):
            return None
        joints, weights = mesh.joints[kept], weights[kept] / weights[kept].sum(axis=1, keepdims=True)
        spokes, own = mesh.vertices[kept, None] - skeleton.positions[joints], bones[joints]
        spokes = spokes if binding.stance.turns is None else rotate(binding.stance.turns[joints], spokes)
        tips = np.array([segment.points[-1] for segment in core.segments])
        spokes = (binding.skeleton.positions[joints] + spokes - tips[own]) @ binding.facing / binding.unit
        weighted = np.dstack([rotate(binding.to_neutral[own], spokes), np.ones_like(weights)]) * weights[..., None]
        offsets = np.zeros((len(kept), len(binding.body), 4), np.float32)
        np.add.at(offsets, (np.arange(len(kept))[:, None], own), weighted)
        return cls(binding.body, offsets, triangles, mesh.colours[kept].astype(np.float32))

    @property
    def weights(self) -> Floats:
        return self.offsets[..., 3]

    @cached_property
    def neutral(self) -> Floats:
        """(V, 3)"""
        return self.pose(BodyMotion(np.tile(np.eye(3), (1, len(self.body), 1, 1)), self.body.tips[None]))

    @cached_property
    def normals(self) -> Floats:
        """(V, 3) in the neutral stance."""
        return find_normals(self.neutral, self.triangles)

    def pose(self, motion: BodyMotion, frame: int = 0) -> Floats:
        """(V, 3). The motion's matrices may stretch, too."""
        maps = np.concatenate([motion.rotations[frame].swapaxes(1, 2), motion.tips[frame, :, None]], axis=1)
        return self.offsets.reshape(len(self.offsets), -1) @ maps.reshape(-1, 3).astype(np.float32)


@dataclass(frozen=True)
class Camera:
    """It looks at `target`. Its axes are rightwards, downwards and away, in the rows of `axes`."""

    axes: Floats
    target: Floats
    distance: float

    @classmethod
    def orbit(cls, target: Floats, distance: float, yaw: float, pitch: float, roll: float = 0.0) -> "Camera":
        """From in front at a yaw of 0, and from above at a positive pitch. In radians."""
        turn = from_vectors(np.array([0, 0, roll])) @ from_vectors(np.array([pitch, 0, 0])) @ about_y(-yaw)
        return cls(AWAY[:, None] * turn, target, distance)

    def project(self, points: Floats) -> Floats:
        """To the plane through the target, with the depth behind it."""
        seen = (points - self.target) @ self.axes.T
        seen[..., :2] *= self.distance / np.maximum(self.distance + seen[..., 2:], 0.1 * self.distance)
        return seen


def find_normals(vertices: Floats, triangles: Ints) -> Floats:
    """(V, 3), weighted by the triangles' areas."""
    a, b, c = vertices[triangles.T]
    faces, corners = np.repeat(cross(b - a, c - a), 3, axis=0), triangles.ravel()
    return unit(np.column_stack([np.bincount(corners, each, len(vertices)) for each in faces.T]))


def find_square(seen: Floats) -> tuple[Floats, float]:
    """The middle (3,) and the side of a cutout about projected points."""
    low, high = seen.min(axis=0), seen.max(axis=0)
    return (low + high) / 2, float((high - low)[:2].max() * (1 + CUTOUT_PADDING)) + 1e-9


def _merge_vertices(vertices: Floats, owners: Ints, triangles: Ints) -> tuple[Ints, Ints]:
    """One vertex for each cell and bone; and the triangles between those."""
    if not len(used := np.unique(triangles)):
        return used, triangles
    points = vertices[used] - vertices[used].min(axis=0)
    cells = np.column_stack([points * CELLS / (points.max() + 1e-30), owners[used] + 1]).astype(np.int64)
    _, firsts, merged = np.unique(cells @ (CELLS + 1) ** np.arange(4), return_index=True, return_inverse=True)
    triangles = merged[np.searchsorted(used, triangles)]
    return used[firsts], triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]

"""The trunk, head and thighs as convex shapes, and the arms as rows of spheres that must stay out of them."""

from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..anatomy.body import MIRROR, Body, BodyMotion, Chain, Part
from ..anatomy.flesh import Flesh, measure_section
from ..anatomy.loose_chains import REMEMBERED_RIGS
from ..core.arrays import Floats, Ints, cross, length, unit
from ..core.hulls import DIRECTIONS
from ..core.rotations import inverse, rotate

FACES = 28
SAME_FACE = np.cos(np.radians(14))
GLANCING = 0.05  # the cosine below which a face is no way out
ROUNDING = 0.03  # hip heights
# Where the spheres lie along each bone. An upper arm's first half is a part of the shoulder.
ON_UPPER_ARM, ON_FOREARM, ON_HAND = (0.6, 1.0), (0.4, 0.8), (0.25, 0.7)
ON_TOP = 0.2  # only where the shoulder can slide
STOUTEST_HAND = 1.6  # of the arm's radius; what is wider or longer is something that it holds
ARMED = 1.4  # of the other arm's radius
LONGEST_HAND = 0.6  # of the arm's length


@dataclass(frozen=True, eq=False)
class Spheres:
    """S of them, from the shoulder outwards: their bones, their centres from those bones' tips, and their radii."""

    bones: Ints
    offsets: Floats
    radii: Floats

    def centres(self, motion: BodyMotion) -> Floats:
        """(F, S, 3)"""
        return motion.tips[:, self.bones] + rotate(motion.rotations[:, self.bones], self.offsets)


@dataclass(frozen=True, eq=False)
class Shape:
    """The convex hull of some bones' flesh. Its `normals` (FACES, 3) turn with the last of them."""

    bones: tuple[int, ...]
    points: tuple[Floats, ...]
    normals: Floats


@dataclass(frozen=True, eq=False)
class Obstacles:
    """K shapes on F frames, seen from the hips. The last is the head, if there is one.

    normals  (F, K, FACES, 3) and
    reaches  (F, K, FACES) a point p is inside where  normal · p < reach  on every face
    cores    (F, K, 2, 3) the ends of the bones inside each
    """

    normals: Floats
    reaches: Floats
    cores: Floats

    @classmethod
    def of(cls, flesh: Flesh, motion: BodyMotion) -> "Obstacles":
        shapes, tips = _fit_shapes(flesh), (motion.tips - motion.hips[:, None]).astype(np.float32)
        rotations, normals, reaches, cores = motion.rotations.astype(np.float32), [], [], []
        for shape in shapes:
            first, last = shape.bones[0], shape.bones[-1]
            faces = shape.normals @ inverse(rotations[:, last])
            each = [
                _measure_reaches(points, faces @ rotations[:, bone]) + (faces @ tips[:, bone, :, None])[..., 0]
                for bone, points in zip(shape.bones, shape.points, strict=True)
            ]
            normals.append(faces)
            reaches.append(reduce(np.maximum, each))
            start = tips[:, first] - rotations[:, first] @ flesh.body.vectors[first]
            cores.append(np.stack([start, tips[:, last]], axis=1))
        return cls(np.stack(normals, axis=1), np.stack(reaches, axis=1), np.stack(cores, axis=1))

    def rate_exits(self, centres: Floats) -> Floats:
        """(F, K, S, FACES): how far a sphere goes, straight away from the bones, to gain a unit on each face.

        The nearest face would be a poor way out: from deep in a chest it is now the front, now the back.
        """
        starts, spans = self.cores[:, :, None, 0], np.diff(self.cores, axis=2)
        spokes = centres[:, None] - starts
        along = (spokes @ inverse(spans)) / (length(spans)[..., None] ** 2 + 1e-9)
        outward = unit(spokes - np.clip(along, 0.2, 0.8) * spans).astype(np.float32)
        return 1 / np.maximum(outward @ inverse(self.normals), np.float32(GLANCING))

    def measure_depths(self, centres: Floats, radii: Floats, exits: Floats) -> tuple[Floats, Floats]:
        """(F, K, S) how deep each sphere is under the face that it leaves by, and (F, K, S, 3) that face's normal."""
        depths = centres[:, None].astype(np.float32) @ inverse(self.normals)
        np.subtract(self.reaches[:, :, None], depths, out=depths)
        depths += radii[:, None].astype(np.float32)
        ways = depths * exits
        # Faces that are nearly as good share in it, or an arm would jump as it passes an edge.
        ways -= ways.min(axis=-1, keepdims=True)
        ways *= np.float32(-1 / ROUNDING)
        shares = np.exp(np.maximum(ways, -12, out=ways), out=ways)
        totals = np.einsum("...i->...", shares)
        return np.einsum("...i,...i", shares, depths) / totals, shares @ self.normals / totals[..., None]


def _measure_reaches(points: Floats, ways: Floats) -> Floats:
    """How far the points (N, 3) reach along each of `ways` (..., 3)."""
    return (points @ ways.reshape(-1, 3).T).max(axis=0).reshape(ways.shape[:-1])


@lru_cache(4 * REMEMBERED_RIGS)
def fit_spheres(flesh: Flesh, arm: Chain, with_top: bool = False) -> Spheres:
    body = flesh.body
    limb = [*arm.bones, *body.bones_of(Part.HAND, arm.side, arm.rank)]
    span = float(length(body.vectors[list(arm.bones)]).sum())
    bones, offsets, radii = [], [], list[float]()
    twins = [*body.bones_of(Part.ARM, -arm.side, arm.rank), *body.bones_of(Part.HAND, -arm.side, arm.rank)]
    for bone, twin in zip(limb, twins if len(twins) == len(limb) else limb, strict=True):
        axis, size = unit(body.vectors[bone]), float(length(body.vectors[bone]))
        points = _choose_bare(flesh, bone, twin) + body.vectors[bone]
        if bone == limb[-1] and flesh.is_fitted[bone]:  # with its fingers
            size = float(np.clip((points @ axis).max(), 0, max(size, LONGEST_HAND * span)))
        if bone == limb[0] and (is_lower := points @ axis > 0.4 * size).sum() > 2:  # not a shoulder pad
            points = points[is_lower]
        middle, radius = measure_section(points, axis)
        if radius > (widest := STOUTEST_HAND * max(radii) if bone not in arm.bones else span / 2):
            middle, radius = 0 * middle, widest
        places = ON_UPPER_ARM if bone == limb[0] else ON_FOREARM if bone in arm.bones else ON_HAND
        for place in (ON_TOP, *places) if with_top and bone == limb[0] else places:
            along = min(place * size, max(size - radius, size / 2)) if bone == limb[-1] else place * size
            bones.append(bone)
            offsets.append(middle + along * axis - body.vectors[bone])
            radii.append(radius)
    return Spheres(np.array(bones), np.array(offsets), np.array(radii))


def _choose_bare(flesh: Flesh, bone: int, twin: int) -> Floats:
    """A bone's points; or its twin's, mirrored, if it is so much stouter that it must hold a weapon."""
    own, other = (measure_section(flesh.points[each], unit(flesh.body.vectors[each]))[1] for each in (bone, twin))
    return flesh.points[twin] * MIRROR if flesh.is_fitted[twin] and own > ARMED * other else flesh.points[bone]


@lru_cache(REMEMBERED_RIGS)
def _fit_shapes(flesh: Flesh) -> list[Shape]:
    """The trunk's shapes overlap, so that no arm comes to rest in a groove between two."""
    body = flesh.body
    trunk = (0, *body.bones_of(Part.SPINE))
    groups: list[tuple[int, ...]] = [*pairwise(trunk)] or [trunk]
    collars = [bone for chain in body.chains if chain.part == Part.COLLAR for bone in chain.bones]
    groups[-1] = (groups[-1][0], *(bone for bone in collars if flesh.is_fitted[bone]), *groups[-1][1:])
    groups += [leg.upper[:1] for leg in body.legs[:2]]
    groups += [head[:1]] if (head := body.bones_of(Part.HEAD)) else []
    return [
        Shape(bones, tuple(flesh.points[b].astype(np.float32) for b in bones), _choose_normals(body, flesh, bones))
        for bones in groups
    ]


def _choose_normals(body: Body, flesh: Flesh, bones: tuple[int, ...]) -> Floats:
    """Those of the hull's largest faces, and of a box that closes it."""
    points = np.concatenate([flesh.points[bone] + body.tips[bone] for bone in bones])
    try:
        hull = ConvexHull(points)
        first, second, third = points[hull.simplices].swapaxes(0, 1)
        largest = hull.equations[np.argsort(-length(cross(second - first, third - first)), kind="stable"), :3]
    except QhullError:  # it is flat
        largest = DIRECTIONS
    chosen = np.concatenate([np.eye(3), -np.eye(3)])
    for normal in largest:
        if len(chosen) < FACES and (chosen @ normal).max() < SAME_FACE:
            chosen = np.vstack([chosen, normal])
    return np.resize(chosen, (FACES, 3)).astype(np.float32)

"""Draws a skinned mesh without Blender, with a camera that follows it."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter1d

from rigmate import Mesh, Motion, Skeleton
from rigmate.core.arrays import Floats, cross, unit
from rigmate.core.rasteriser import rasterise
from rigmate.models.video.skin import Camera

SUN, AMBIENT = unit(np.array([-0.4, -0.7, -0.6])), 0.5
PAPER, GRID = (236, 238, 243), (190, 196, 208)
OVERSAMPLING, FOLLOW_SECONDS, DISTANCE = 2, 0.3, 4.0  # the last in the mesh's sizes


def draw_frames(
    skeleton: Skeleton,
    mesh: Mesh,
    motion: Motion,
    frames: Sequence[int],
    angles: tuple[float, float],
    size: int,
    *,
    fill: float = 0.85,
    floor: float | None = None,
    backdrop: Image.Image | None = None,
) -> Iterator[Image.Image]:
    """From that yaw and pitch, in radians. The mesh fills up to `fill` of a square picture. A floor gets a grid."""
    poses, side = np.array([mesh.pose(skeleton, motion, frame) for frame in frames]), OVERSAMPLING * size
    middles = motion.positions[:, np.unique(mesh.owners)].mean(axis=1)
    steady = np.linspace(middles[0], middles[-1], len(middles))
    targets = (steady + gaussian_filter1d(middles - steady, FOLLOW_SECONDS * motion.fps, axis=0))[list(frames)]
    targets[:, 1], span = middles[:, 1].mean(), float(np.ptp(mesh.vertices, axis=0).max())
    cameras = [Camera.orbit(target, DISTANCE * span, *angles) for target in targets]
    seen = np.array([camera.project(pose) for camera, pose in zip(cameras, poses, strict=True)])
    low, high = seen.min(axis=(0, 1)), seen.max(axis=(0, 1))

    def to_pixels(points: Floats) -> Floats:
        return (fill * (points - (low + high) / 2) / (high - low)[:2].max() + 0.5) * side

    for camera, points in zip(cameras, seen, strict=True):
        picture = backdrop.resize((side, side)) if backdrop else Image.new("RGB", (side, side), PAPER)
        for line in () if floor is None else _list_grid_lines(camera.target, floor, span / 4):
            ImageDraw.Draw(picture).line(to_pixels(camera.project(line))[:, :2].ravel().tolist(), GRID, OVERSAMPLING)
        fragments, pixels = rasterise(to_pixels(points), mesh.triangles, side), np.array(picture)
        a, b, c = points[fragments.corners.T]
        normals = unit(cross(b - a, c - a))
        light = AMBIENT + (1.15 - AMBIENT) * np.maximum(0, -np.sign(normals[:, 2]) * (normals @ SUN))
        pixels[fragments.mask] = (255 * light[:, None] * fragments.interpolate(mesh.colours)).clip(0, 255)
        yield Image.fromarray(pixels).reduce(OVERSAMPLING)


def _list_grid_lines(middle: Floats, floor: float, step: float) -> Iterator[Floats]:
    """Fixed to the world, so that they pass under a body that travels."""
    x, _, z = np.round(middle / step) * step
    for offset in step * np.arange(-4, 5):
        yield np.array([[x + offset, floor, z - 4 * step], [x + offset, floor, z + 4 * step]])
        yield np.array([[x - 4 * step, floor, z + offset], [x + 4 * step, floor, z + offset]])

"""Where to sit on an object, and which way to face. In the server's space, where Y is up."""

import numpy as np
from bpy.types import Context, Object

from ..arrays import Floats, Y, cross, length, rotate, unit
from ..client.messages.directing import Seat
from ..errors import RigError
from ..rig.playback import playing
from ..rig.space import Y_UP_FROM_Z_UP
from ..rig.surfaces import read_pieces

HORIZONTAL = np.array([1.0, 0, 1])
SAMPLES = 150_000
CELLS = 32  # along each side of the view from above
LEVEL = np.cos(np.radians(30))
# Of the chair's height.
CUSHION = 0.06  # how far the surface to sit on may dip or bulge
LOWEST_BACKREST = 0.12
OFF_CENTRE = 0.3  # of the way to the seat's edge; armrests alone balance each other
FRONT = np.cos(np.radians(40))


def read_seat(context: Context, chair: Object) -> Seat:
    """A chair is the object with its children. An empty is the place itself, facing along its -Y."""
    if chair.type == "EMPTY" and not (chair.instance_type == "COLLECTION" and chair.instance_collection):
        with playing(chair, context.scene) as player:
            matrix = Y_UP_FROM_Z_UP @ np.array(player.at(context.scene.frame_current).matrix_world)
        facing = unit(rotate(matrix, -Y)) * HORIZONTAL
        return Seat(matrix[:3, 3], unit(facing) if length(facing) > 0.1 else None)
    pieces = read_pieces(context, [chair, *(each for each in chair.children_recursive if each.users_scene)])
    corners = [piece.vertices[piece.triangles] for piece in pieces]
    if not (seat := find_seat(np.concatenate(corners)) if corners else None):
        raise RigError(f"'{chair.name}' has no level surface to sit on. Put an empty there, and choose that as Seat.")
    return seat


def find_seat(corners: Floats) -> Seat | None:
    """From triangles (T, 3, 3). The seat is the largest level area that is seen from above."""
    normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    if not length(normals).sum() > 0:
        return None
    points, rows = _scatter(corners, length(normals))
    normals, extent = unit(normals)[rows], np.ptp(points, axis=0)
    height = max(extent[1], 0.1 * extent.max())
    tops = _topmost(points)
    is_level = np.abs(normals[:, 1]) > LEVEL
    if not len(levels := np.sort(points[tops[is_level[tops]], 1])):
        return None
    ends = np.searchsorted(levels, levels + 2 * CUSHION * height, side="right")
    start = (ends - np.arange(len(levels))).argmax()
    level = np.median(levels[start : ends[start]])
    surface = points[tops[is_level[tops] & (np.abs(points[tops, 1] - level) <= CUSHION * height)]]
    middle = surface.mean(axis=0)
    nearest = np.argsort(length((surface - middle) * HORIZONTAL))[: len(surface) // 4 + 1]
    middle[1] = np.median(surface[nearest, 1])
    is_above = points[:, 1] > middle[1] + LOWEST_BACKREST * height
    return Seat(middle, _away_from(points[is_above] - middle, normals[is_above], surface - middle))


def _scatter(corners: Floats, areas: Floats) -> tuple[Floats, np.ndarray]:
    """Points spread evenly over the triangles, and the triangle of each. The same chair gives the same points."""
    rows = np.searchsorted(areas.cumsum(), (np.arange(SAMPLES) + 0.5) * areas.sum() / SAMPLES)
    weights = np.random.default_rng(0).dirichlet(np.ones(3), SAMPLES)
    return np.einsum("nc,ncx->nx", weights, corners[rows]), rows


def _topmost(points: Floats) -> np.ndarray:
    """The highest point in each cell of a grid on the floor."""
    flat = points[:, [0, 2]] - points[:, [0, 2]].min(axis=0)
    cells = np.minimum(flat / np.maximum(flat.max(axis=0), 1e-30) * CELLS, CELLS - 1).astype(int) @ [CELLS, 1]
    downwards = np.argsort(-points[:, 1])
    return downwards[np.unique(cells[downwards], return_index=True)[1]]


def _away_from(above: Floats, normals: Floats, surface: Floats) -> Floats | None:
    """The way that a backrest faces, if what is `above` the seat makes one. Points count from the seat's middle."""
    if not len(above):
        return None
    behind = np.average(above, axis=0, weights=above[:, 1]) * HORIZONTAL
    if not length(behind) > OFF_CENTRE * (surface @ unit(behind)).max():
        return None
    # Its faces tell the direction better than its middle does, on a sofa with one arm.
    facing, flat = -unit(behind), normals * HORIZONTAL
    along = flat @ facing
    fronts = (flat * np.sign(along)[:, None])[np.abs(along) > FRONT]
    return unit(fronts.sum(axis=0)) if len(fronts) else facing

"""The way that an object marks out: along a curve, or to anything else."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..arrays import Floats, length, transform
from ..errors import RigError
from .playback import playing
from .space import Y_UP_FROM_Z_UP

MOST_POINTS = 10_000
LEAST_RESOLUTION = 24
DEFORMING = {
    "ARMATURE",
    "CAST",
    "CURVE",
    "HOOK",
    "LATTICE",
    "MESH_DEFORM",
    "SHRINKWRAP",
    "SIMPLE_DEFORM",
    "SMOOTH",
    "WARP",
}


def points_of(guide: Object, scene: Scene) -> Floats:
    """(N, 3) in the server's space. A target is one point."""
    if not guide.users_scene:  # the panel's field keeps a deleted object alive
        raise RigError(f"'{guide.name}' has been deleted. Clear Follow, or choose another object.")
    local = _first_spline(guide, scene) if guide.type == "CURVE" else np.zeros((1, 3))
    return transform(Y_UP_FROM_Z_UP @ _matrix_of(guide, scene), local)


def _matrix_of(guide: Object, scene: Scene) -> Floats:
    """Blender does not evaluate an object that is disabled or excluded, so its own matrix may be stale."""
    if guide.visible_get():
        return np.array(guide.matrix_world)
    with playing(guide, scene) as player:
        return np.array(player.at(scene.frame_current).matrix_world)


def _first_spline(guide: Object, scene: Scene) -> Floats:
    """Blender evaluates it, on a copy without the bevel or the modifiers that would make it more than a line."""
    holder, curve = guide.copy(), guide.data.copy()
    try:
        for copy in (holder, curve):
            copy.make_local(clear_liboverride=True)
        holder.data = curve
        for modifier in [each for each in holder.modifiers if each.type not in DEFORMING]:
            holder.modifiers.remove(modifier)
        for spline in curve.splines[1:]:
            curve.splines.remove(spline)
        curve.dimensions, curve.bevel_mode = "3D", "ROUND"
        curve.bevel_depth = curve.extrude = curve.offset = 0
        for spline in curve.splines:
            spline.resolution_u = max(spline.resolution_u, LEAST_RESOLUTION)
        with playing(holder, scene) as player:
            mesh = player.at(scene.frame_current).to_mesh()
            points = np.array([vertex.co[:] for vertex in mesh.vertices] if mesh else []).reshape(-1, 3)
        if len(points) < 2 or not length(np.ptp(points, axis=0)) > 0:
            raise RigError(f"The curve '{guide.name}' has no length.")
        if curve.splines[0].use_cyclic_u:
            points = np.concatenate([points, points[:1]])
    finally:
        bpy.data.objects.remove(holder)
        bpy.data.curves.remove(curve)
    return points[np.linspace(0, len(points) - 1, min(len(points), MOST_POINTS)).round().astype(int)]

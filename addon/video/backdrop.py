"""A take's footage behind its rig: an image empty, whose frame a driver chooses. It plays without the add-on."""

from math import pi
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ..arrays import transform
from ..generate.provenance import Footage
from ..rig.rest import RestPose
from ..stored import BACKDROP, FORMAT_VERSION
from .movie import Movie, remove_empty

NAME = "Rigmate Footage"
# In sizes of the rig:
HEIGHT, DISTANCE = 1.6, 1.0


def find_backdrops(scene: Scene) -> list[Object]:
    return [each for each in scene.objects if each.type == "EMPTY" and BACKDROP in each and not each.library]


def remove_backdrops(scene: Scene) -> None:
    for empty in find_backdrops(scene):
        remove_empty(empty)


def add_backdrop(scene: Scene, rig: Object, footage: Footage, is_loop: bool, towards_viewer: Vector) -> Object:
    """In place of any other. It stands upright on the rig's floor, and goes along with the hips."""
    movie = Movie.of(Path(footage.file))
    remove_backdrops(scene)
    rest = RestPose.of(rig)
    points = transform(np.array(rig.matrix_world), np.concatenate([rest.heads, rest.tails]))
    size = float(np.ptp(points, axis=0).max())
    towards = towards_viewer.xy.normalized() if towards_viewer.xy.length > 0.01 else Vector((0, -1))
    # The constraint adds the hips' place over the floor.
    centre = Vector((*(-DISTANCE * size * towards), points[:, 2].min() + HEIGHT * size / 2))
    turn = Matrix.Rotation(towards.angle_signed(Vector((0, -1))), 4, "Z") @ Matrix.Rotation(pi / 2, 4, "X")
    empty = movie.add_empty(NAME, scene.collection, Matrix.Translation(centre) @ turn, HEIGHT * size / movie.shape[1])
    empty[BACKDROP] = {"format_version": FORMAT_VERSION}
    empty.empty_image_depth = "BACK"
    follow = empty.constraints.new("COPY_LOCATION")
    follow.target, follow.use_z, follow.use_offset = rig, False, True
    follow.subtarget = footage.hips if footage.hips in rig.pose.bones else ""
    empty.image_user.driver_add("frame_offset").driver.expression = _write_expression(footage, movie, is_loop)
    return empty


def _write_expression(footage: Footage, movie: Movie, is_loop: bool) -> str:
    """The movie's nearest frame. Blender works out so simple an expression itself, even where scripts may not run."""
    length = max(footage.last_frame - footage.first_frame, 1e-3)
    share = f"(frame - {footage.first_frame:.4f}) / {length:.4f}"
    share = f"({share} - floor({share}))" if is_loop else f"clamp({share})"
    first, count = footage.start * movie.fps, (footage.end - footage.start) * movie.fps
    return f"min(floor({first + 0.5:.4f} + {count:.4f} * {share}), {movie.frames - 1})"

"""Renders a skinned GLB's poses with Blender's Workbench.

Without a GPU each render is slow to start, so the poses are frozen, set out in a grid and rendered all at once.
"""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Mesh
from mathutils import Matrix
from PIL import Image

from rigmate import Understanding
from rigmate.core.rotations import about_y, from_vectors

from .common import TO_Z_UP

FPS = 24  # a new scene's, so that key n falls on frame n
CELL, MARGIN, HEADROOM = (280, 320), 6, 36  # pixels
# Mostly from the side, where knees show. The camera stays at the origin, looking down -Z; the poses are turned.
VIEW = from_vectors(np.radians([12.0, 0, 0])) @ about_y(np.radians(-62.0))
FLOOR_COLOUR, PAPER = (0.62, 0.66, 0.72, 1), (0.8, 0.8, 0.83)
ROWS_AT_ONCE = 12  # a larger render takes too much memory
UNIT = 0.01  # of Blender's, to a pixel


def render_poses(glb: Path, clip: str, rows: int, columns: int, body: Understanding) -> list[Image.Image]:
    """The clip's keys fill the rows in turn. Each row has one scale, and each pose a patch of floor below it."""
    _import(glb, clip)
    poses = [[_frozen(row * columns + column) for column in range(columns)] for row in range(rows)]
    facing, (width, height) = about_y(-np.arctan2(body.forward[0], body.forward[2])), (columns * CELL[0], CELL[1])
    strips = []
    for first in range(0, rows, ROWS_AT_ONCE):
        bpy.data.batch_remove(list(bpy.data.objects))
        shown = poses[first : first + ROWS_AT_ONCE]
        for row, each in enumerate(shown):
            _set_out(each, row, VIEW @ facing @ TO_Z_UP.T, body)
        grid = _render(width, len(shown) * height, glb.with_suffix(".png"))
        strips += [grid.crop((0, row * height, width, (row + 1) * height)) for row in range(len(shown))]
    return strips


def _import(glb: Path, clip: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(glb), disable_bone_shape=True)
    for data in filter(None, (each.animation_data for each in bpy.data.objects)):
        strip = next((track.strips[0] for track in data.nla_tracks if track.name == clip), None)
        data.use_nla, data.action = False, strip and strip.action
        if strip:
            data.action_slot = strip.action_slot


def _frozen(frame: int) -> list[Mesh]:
    """The meshes as they are deformed on that frame, in world space."""
    bpy.context.scene.frame_set(frame)
    graph, meshes = bpy.context.evaluated_depsgraph_get(), []
    for shown in (each.evaluated_get(graph) for each in bpy.context.scene.objects if each.type == "MESH"):
        meshes.append(bpy.data.meshes.new_from_object(shown))
        meshes[-1].transform(shown.matrix_world)
    return meshes


def _set_out(poses: list[list[Mesh]], row: int, to_view: np.ndarray, body: Understanding) -> None:
    clouds = [np.concatenate([_points(mesh) for mesh in pose]) for pose in poses]
    grounds = [np.array([*(cloud.min(axis=0) + cloud.max(axis=0))[:2] / 2, body.floor]) for cloud in clouds]
    radius, turns = max(0.6 * body.scale, 0.4 * np.ptp(clouds[0][:, :2], axis=0).max()), np.arange(32) * np.pi / 16
    patch = radius * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    seen = np.concatenate([patch, *(cloud - ground for cloud, ground in zip(clouds, grounds, strict=True))]) @ to_view.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    zoom = ((np.array(CELL) - [2 * MARGIN, MARGIN + HEADROOM]) / (high - low)[:2]).min()

    floor = bpy.data.meshes.new("floor")
    floor.from_pydata(patch.tolist(), [], [range(len(patch))])
    floor.materials.append(bpy.data.materials.new("floor"))
    floor.materials[0].diffuse_color = FLOOR_COLOUR
    for column, (pose, ground) in enumerate(zip(poses, grounds, strict=True)):
        x, y = (column + 0.5) * CELL[0] - zoom * (low[0] + high[0]) / 2, MARGIN - (row + 1) * CELL[1] - zoom * low[1]
        place = Matrix.Translation(UNIT * np.array([x, y, -1000])) @ Matrix(UNIT * zoom * to_view).to_4x4()
        _add(floor).matrix_world = place
        for mesh in pose:
            _add(mesh).matrix_world = place @ Matrix.Translation(-ground)


def _points(mesh: Mesh) -> np.ndarray:
    points = np.empty(3 * len(mesh.vertices), dtype=np.float32)
    mesh.vertices.foreach_get("co", points)
    return points.reshape(-1, 3)


def _add(data: bpy.types.ID) -> bpy.types.Object:
    added = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(added)
    return added


def _render(width: int, height: int, scratch: Path) -> Image.Image:
    scene = bpy.context.scene
    scene.camera = _add(bpy.data.cameras.new("camera"))
    scene.camera.location = UNIT * width / 2, -UNIT * height / 2, 0
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", UNIT * max(width, height)
    scene.world = bpy.data.worlds.new("paper")
    scene.world.color = PAPER
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = width, height, str(scratch)
    scene.render.dither_intensity, scene.view_settings.exposure = 0, 0.3
    scene.display.render_aa, scene.display.shading.color_type = "FXAA", "TEXTURE"
    scene.display.shading.show_object_outline = True
    bpy.ops.render.render(write_still=True)
    with Image.open(scratch) as picture:
        return picture.convert("RGB")

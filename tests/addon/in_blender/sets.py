"""Things to walk on, sit on and reach for."""

import bpy
import numpy as np
from mathutils import Matrix


def add_object(name, data=None, location=(0, 0, 0)):
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    added.location = location
    return added


def add_boxes(name, *boxes):
    """Each is its lowest and its highest corner."""
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    corners = [(x[0], y[1], z[2]) for box in boxes for x in box for y in box for z in box]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(corners, [], [[8 * n + corner for corner in face] for n in range(len(boxes)) for face in faces])
    return add_object(name, mesh)


def add_chair(height=0.45, width=0.45, back=0.45, arms=0.0):
    """It faces -Y, with the middle of its seat above its origin."""
    x, y = width / 2, 0.22
    boxes = [((-x, -y, height - 0.04), (x, y, height))]
    boxes += [
        ((a - 0.02, b - 0.02, 0), (a + 0.02, b + 0.02, height - 0.04))
        for a in (0.03 - x, x - 0.03)
        for b in (-0.19, 0.19)
    ]
    boxes += [((-x, y, height), (x, y + 0.03, height + back))] * bool(back)
    boxes += [((a - 0.03, -y, height), (a + 0.03, y, height + arms)) for a in (-x - 0.03, x + 0.03) if arms]
    return add_boxes("Chair", *boxes)


def add_terrain(side, squares):
    """Flat, with two triangles to a square."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=squares, y_subdivisions=squares, size=side, calc_uvs=False)
    bpy.context.object.name = "Terrain"
    return bpy.context.object


def add_mover(start, end, frames):
    mover = add_object("Mover")
    for place, frame in zip((start, end), frames, strict=True):
        mover.location = place
        mover.keyframe_insert("location", frame=frame)
    return mover


def misplace(rig):
    """Moves, turns and scales both the object and its root bone. Returns the matrix that does the same to a point."""
    rig.location, rig.rotation_euler.z, rig.scale = (3, -2, 0.7), 2.0, (1.5,) * 3
    root = rig.pose.bones["root"]
    change = Matrix.Translation((0.4, 0.3, 0.2)) @ Matrix.Rotation(-0.8, 4, "Z") @ Matrix.Scale(0.8, 4)
    root.matrix = change @ root.bone.matrix_local
    bpy.context.view_layer.update()
    return rig.matrix_world @ change


def places_of(holder, frames):
    places = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        places.append(holder.matrix_world.translation[:])
    return np.array(places)


def z_up(points):
    return np.array(points)[..., [0, 2, 1]] * [1, -1, 1]

"""Small rigs that the tests write themselves, without the code under test."""

import base64
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rigmate.core.motion import Motion
from rigmate.core.rotations import from_quaternions

BVH = """HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Left Leg
  {
    OFFSET 1 -1 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 0 -4 0
    }
  }
  JOINT Spine
  {
    OFFSET 0 2 0
    CHANNELS 3 Yrotation Xrotation Zrotation
    End Site
    {
      OFFSET 0 1 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.5
0 5 0 0 0 0 0 0 0 0 0 0
2 5 0 90 0 0 10 20 30 0 0 0
"""


class Leg:
    """A glTF leg, 2 tall, in an armature that is Z up and in centimetres. The knee is stored bent."""

    def __init__(self, folder):
        self.folder, self.binary = folder, b""
        self.json = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "extras": {"kept": [None, {}]}}
        upright = Rotation.from_euler("x", -90, degrees=True)
        self.nodes = self.json["nodes"] = [
            {"name": "Armature", "rotation": upright.as_quat().tolist(), "scale": [0.01] * 3, "children": [1]},
            {"name": "Thigh", "translation": [0, 0, 200], "children": [2]},
            {"name": "Shin", "translation": [0, 0, -100], "rotation": [0.6, 0, 0, 0.8]},
            {"name": "Skin", "mesh": 0, "skin": 0},
        ]
        self.binds = np.tile(np.eye(4), (2, 1, 1))
        self.binds[:, :3, :3], self.binds[:, 1, 3] = upright.as_matrix() * 0.01, [2, 1]
        self.json["skins"] = [{"joints": [1, 2]}]
        self.bind_in(np.eye(4))

    def bind_in(self, space):
        """Models the mesh in the space that the matrix carries to the world."""
        points = np.array([[0, 1.5, 0, 1], [-0.1, 0.5, 0, 1], [0.1, 0.5, 0, 1], [-0.1, 0, 0, 1], [0.1, 0, 0, 1]])
        attributes = {
            "POSITION": self.accessor((points @ np.linalg.inv(space).T)[:, :3]),
            "JOINTS_0": self.accessor([[0, 0, 0, 0]] + [[1, 0, 0, 0]] * 4, "u1"),
            "WEIGHTS_0": self.accessor([[255, 0, 0, 0]] * 5, "u1", normalized=True),
        }
        self.json["meshes"] = [{"primitives": [{"attributes": attributes}]}]
        inverses = (np.linalg.inv(self.binds) @ space).swapaxes(1, 2).reshape(-1, 16)
        self.json["skins"][0]["inverseBindMatrices"] = self.accessor(inverses)

    def accessor(self, rows, dtype="<f4", **more):
        rows = np.array(rows, dtype).reshape(len(rows), -1)
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": rows.nbytes})
        self.binary += rows.tobytes()
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]
        view, component = len(self.json["bufferViews"]) - 1, {"<f4": 5126, "u1": 5121}[dtype]
        self.json["accessors"].append(
            {"bufferView": view, "componentType": component, "count": len(rows), "type": kind, **more}
        )
        return len(self.json["accessors"]) - 1

    def animate(self, node, path, times, values, interpolation="LINEAR"):
        sampler = {"input": self.accessor(times), "output": self.accessor(values), "interpolation": interpolation}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        self.json.setdefault("animations", []).append({"name": "move", "samplers": [sampler], "channels": [channel]})

    def write(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        path = self.folder / "leg.gltf"
        path.write_text(json.dumps({"buffers": [{"uri": uri, "byteLength": len(self.binary)}], **self.json}))
        return path


@pytest.fixture
def leg(tmp_path):
    return Leg(tmp_path)


@pytest.fixture
def bvh_text():
    return BVH


@pytest.fixture
def bvh_file(tmp_path):
    def write(text=BVH):
        path = tmp_path / "rig.bvh"
        path.write_bytes(text.encode())
        return path

    return write


@pytest.fixture
def wild_motion():
    """Every joint turned and moved at random."""

    def make(skeleton, frames=5):
        random, shape = np.random.default_rng(0), (frames, len(skeleton))
        rotations = Rotation.from_quat(random.normal(size=(frames * len(skeleton), 4))).as_quat().reshape(*shape, 4)
        return Motion(30, rotations, skeleton.positions + skeleton.size * random.normal(size=(*shape, 3)))

    return make


@pytest.fixture
def assert_same_motion():
    def check(actual, expected, size=1.0):
        np.testing.assert_allclose(actual.positions, expected.positions, atol=1e-4 * size)
        np.testing.assert_allclose(from_quaternions(actual.rotations), from_quaternions(expected.rotations), atol=1e-4)

    return check

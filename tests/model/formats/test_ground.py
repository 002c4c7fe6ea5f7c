import base64
import json

import numpy as np
import pytest

from rigmate.core.errors import FileError
from rigmate.formats import read_ground

POINTS = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]], "<f4")


@pytest.fixture
def write(tmp_path):
    def write(primitive, nodes=({"mesh": 0},), roots=(0,)):
        data = POINTS.tobytes() + np.array([0, 1, 2, 1, 3, 2], "<u2").tobytes()
        document = {
            "asset": {"version": "2.0"},
            "buffers": [
                {"byteLength": 60, "uri": f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"}
            ],
            "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 12}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4},
                {"bufferView": 1, "componentType": 5123, "type": "SCALAR", "count": 6},
                {"componentType": 5125, "type": "SCALAR", "count": 3_000_000},
            ],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, **primitive}]}],
            "nodes": list(nodes),
            "scenes": [{"nodes": list(roots)}],
        }
        (path := tmp_path / "ground.gltf").write_text(json.dumps(document))
        return path

    return write


@pytest.mark.parametrize("primitive", [{"indices": 1}, {"mode": 5}, {"mode": 6}])
def test_triangles_are_read_in_the_world_and_only_those_of_the_scene(write, primitive):
    nodes = [{"children": [1], "translation": [0, 2, 0]}, {"mesh": 0, "scale": [3, 1, 1]}, {"mesh": 0}]
    ground = read_ground(write(primitive, nodes))
    assert len(ground.triangles) == 2
    np.testing.assert_array_equal([ground.vertices.min(axis=0), ground.vertices.max(axis=0)], [[0, 2, 0], [3, 2, 1]])


@pytest.mark.parametrize(
    ("primitive", "words"),
    [
        ({"indices": 2}, "more than 50,000 triangles"),
        ({"mode": 1}, "no triangles"),
        ({"indices": 7}, "does not exist"),
        ({"extensions": {"KHR_draco_mesh_compression": {}}}, "Draco"),
    ],
)
def test_a_file_that_cannot_be_ground_says_why(write, primitive, words):
    with pytest.raises(FileError, match=words):
        read_ground(write(primitive))

"""Avatars laid out as the VRM 0.x and 1.0 specifications say."""

import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rigmate.anatomy.loose_chains import find_loose_chains
from rigmate.anatomy.understand import understand
from rigmate.core.errors import FileError
from rigmate.formats import check_output, read_rig
from rigmate.formats.gltf.document import load

TRUNK = [  # role, parent, position; facing +Z
    ("hips", None, (0, 0.95, 0)),
    ("spine", "hips", (0, 1.08, 0)),
    ("chest", "spine", (0, 1.25, 0)),
    ("neck", "chest", (0, 1.48, 0)),
    ("head", "neck", (0, 1.57, 0)),
]
SIDE = [
    ("UpperArm", "chest", (0.18, 1.43, 0)),
    ("LowerArm", "UpperArm", (0.46, 1.43, 0)),
    ("Hand", "LowerArm", (0.72, 1.43, 0)),
    ("UpperLeg", "hips", (0.1, 0.92, 0)),
    ("LowerLeg", "UpperLeg", (0.1, 0.5, 0.02)),
    ("Foot", "LowerLeg", (0.1, 0.09, 0)),
    ("Toes", "Foot", (0.1, 0.02, 0.13)),
    ("Braid1", "head", (0.15, 1.7, -0.1)),  # to the floor, like another pair of legs
    ("Braid2", "Braid1", (0.3, 0.9, -0.3)),
    ("Braid3", "Braid2", (0.3, 0.02, -0.3)),
]
BONES = TRUNK + [
    (side + role, side + parent if parent[0].isupper() else parent, (x * sign, y, z))
    for side, sign in (("left", 1), ("right", -1))
    for role, parent, (x, y, z) in SIDE
]
NODE = {role: node for node, (role, *_) in enumerate(BONES)}
HUMANOID = {role: node for role, node in NODE.items() if "Braid" not in role}
BRAIDS = [[NODE[f"{side}Braid{link}"] for link in "123"] for side in ("left", "right")]
EXTENSIONS = {
    0: {
        "VRM": {
            "specVersion": "0.0",
            "meta": {"title": "Avatar", "allowedUserName": "OnlyAuthor", "licenseName": "CC0"},
            "humanoid": {"humanBones": [{"bone": role, "node": node} for role, node in HUMANOID.items()]},
            "secondaryAnimation": {
                "boneGroups": [{"stiffiness": 1, "center": -1, "bones": [-1, *(b[0] for b in BRAIDS)]}]
            },
        }
    },
    1: {
        "VRMC_vrm": {
            "specVersion": "1.0",
            "meta": {"name": "Avatar", "authors": ["Someone"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
            "humanoid": {"humanBones": {role: {"node": node} for role, node in HUMANOID.items()}},
        },
        "VRMC_springBone": {
            "specVersion": "1.0",
            "springs": [{"joints": [{"node": node, "stiffness": 1} for node in braid]} for braid in BRAIDS],
        },
    },
}


@pytest.fixture(params=[0, 1])
def avatar(leg, request):
    """The file and the way it faces along Z. Its names mean nothing, and its skin leaves out the hips."""
    forward = 1 if request.param else -1
    heads = np.array([position for *_, position in BONES]) * [forward, 1, forward]
    nodes = [{"name": f"Bone.{node:03}"} for node in range(len(BONES))]
    for node, (_, parent, _) in enumerate(BONES):
        nodes[node]["translation"] = (heads[node] - (heads[NODE[parent]] if parent else 0)).tolist()
        if parent:
            nodes[NODE[parent]].setdefault("children", []).append(node)
    outward = np.array([heads[node] - heads[NODE[parent]] for node, (_, parent, _) in enumerate(BONES) if parent])
    inverse_binds = np.tile(np.eye(4).ravel(), (len(outward), 1))
    inverse_binds[:, 12:15] = -heads[1:]
    attributes = {
        "POSITION": leg.accessor(heads[1:] + 0.02 * outward / np.linalg.norm(outward, axis=1, keepdims=True)),
        "JOINTS_0": leg.accessor([[slot, 0, 0, 0] for slot in range(len(outward))], "u1"),
        "WEIGHTS_0": leg.accessor([[1, 0, 0, 0]] * len(outward)),
    }
    leg.json.update(
        nodes=[*nodes, {"name": "Body", "mesh": 0, "skin": 0}],
        scenes=[{"nodes": [0, len(nodes)]}],
        meshes=[{"primitives": [{"attributes": attributes}]}],
        skins=[{"joints": list(range(1, len(nodes))), "inverseBindMatrices": leg.accessor(inverse_binds)}],
        extensions=EXTENSIONS[request.param],
        extensionsUsed=list(EXTENSIONS[request.param]),
        buffers=[{"byteLength": len(leg.binary)}],
    )
    text = json.dumps(leg.json).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", leg.binary)]
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
    (leg.folder / "avatar.vrm").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return leg.folder / "avatar.vrm", forward


def test_the_humanoid_is_whole_and_spring_bones_are_carried_by_it(avatar):
    skeleton = read_rig(avatar[0]).skeleton
    weights = dict(zip(sorted(skeleton.names), skeleton.weights[np.argsort(skeleton.names)], strict=True))
    assert [skeleton.names[root] for root in np.flatnonzero(skeleton.parents < 0)] == ["Bone.000"]
    assert [weights[f"Bone.{node:03}"] for node in (NODE["head"], *BRAIDS[0])] == [7, 0, 0, 0]


def test_the_humanoid_map_gives_the_aliases(avatar):
    skeleton = read_rig(avatar[0]).skeleton
    aliases = {name: alias for name, alias in zip(skeleton.names, skeleton.aliases, strict=True) if alias}
    assert aliases == {f"Bone.{node:03}": role for role, node in HUMANOID.items()}


def test_thumbs_of_version_0_get_the_names_of_version_1(leg):
    bones = [{"bone": "leftThumbProximal", "node": 1}, {"bone": "leftThumbIntermediate", "node": 2}]
    leg.json["extensions"] = {"VRM": {"humanoid": {"humanBones": bones}}}
    assert read_rig(leg.write()).skeleton.aliases == ("leftThumbMetacarpal", "leftThumbProximal")


def test_it_is_understood_as_a_biped_that_faces_its_own_way(avatar):
    path, forward = avatar
    binding = understand(read_rig(path).skeleton)
    assert len(binding.body.legs) == 2
    assert_allclose(binding.facing[:, 2], [0, 0, forward], atol=1e-3)


@pytest.mark.parametrize("name", ["out.vrm", "out.glb"])
def test_the_output_is_still_that_avatar(avatar, name, wild_motion, assert_same_motion):
    rig, output = read_rig(avatar[0]), avatar[0].with_name(name)
    motion = wild_motion(rig.skeleton)
    rig.save(output, motion, "wild")
    assert_same_motion(read_rig(output).clip("wild"), motion)
    for key in ("extensions", "extensionsUsed", "nodes", "skins", "meshes"):
        assert load(output).json[key] == load(rig.path).json[key]


def test_only_an_avatar_is_saved_as_one(tmp_path):
    with pytest.raises(FileError, match="must end in"):
        check_output(tmp_path / "rig.glb", tmp_path / "out.vrm")


def test_each_joint_has_the_hull_of_its_skin(avatar):
    skeleton = read_rig(avatar[0]).skeleton
    head = skeleton.names.index(f"Bone.{NODE['head']:03}")
    assert_allclose(skeleton.hulls[head], [[0, 1.59, 0]], atol=1e-6)


def test_spring_bones_get_no_overlap(avatar):
    skeleton = read_rig(avatar[0]).skeleton
    assert find_loose_chains(understand(skeleton)) == ()
    assert find_loose_chains(understand(skeleton.replace(weights=np.ones(len(skeleton)))))

"""glTF files with several characters, and with parented parts in place of a skin."""

import re
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rigmate.core.errors import FileError, InputError
from rigmate.formats import read_rig
from rigmate.formats.gltf.document import load

CUBE = np.array(list(product((-1, 1), repeat=3)), float)
TURN = [[0, 0, 0, 1], [0, 0.6, 0, 0.8]]


class Scene:
    """Nodes are placed in the world, and none is turned."""

    def __init__(self, file):
        self.file, self.json, self.places = file, file.json, []
        self.json.update(nodes=[], skins=[], meshes=[])

    def add(self, name, parent=None, place=(0, 0, 0), **more):
        nodes = self.json["nodes"]
        self.places.append(np.array(place, float))
        offset = self.places[-1] - (0 if parent is None else self.places[parent])
        nodes.append({"name": name, "translation": offset.tolist(), **more})
        if parent is not None:
            nodes[parent].setdefault("children", []).append(len(nodes) - 1)
        return len(nodes) - 1

    def add_mesh(self, points, **attributes):
        self.json["meshes"].append(
            {"primitives": [{"attributes": {"POSITION": self.file.accessor(points), **attributes}}]}
        )
        return len(self.json["meshes"]) - 1

    def add_joints(self, skeleton, parent=None, shift=(0, 0, 0), solid=False):
        nodes = {-1: parent}
        for joint in skeleton.order:
            mesh = {"mesh": self.add_mesh(0.05 * CUBE)} if solid else {}
            place = skeleton.positions[joint] + shift
            nodes[joint] = self.add(skeleton.names[joint], nodes[skeleton.parents[joint]], place, **mesh)
        return [nodes[joint] for joint in range(len(skeleton))]

    def add_skin(self, joints):
        """With one vertex on each joint."""
        places = np.array([self.places[node] for node in joints])
        inverses = np.tile(np.eye(4).ravel(), (len(joints), 1))
        inverses[:, 12:15] = -places
        self.json["skins"].append({"joints": joints, "inverseBindMatrices": self.file.accessor(inverses)})
        slots = self.file.accessor([[slot, 0, 0, 0] for slot in range(len(joints))], "u1")
        mesh = self.add_mesh(places + 0.01, JOINTS_0=slots, WEIGHTS_0=self.file.accessor([[1, 0, 0, 0]] * len(joints)))
        self.add("Mesh", mesh=mesh, skin=len(self.json["skins"]) - 1)

    def animate(self, node, name):
        self.file.animate(node, "rotation", [0, 1], TURN)
        self.json["animations"][-1]["name"] = name

    def write(self):
        if not self.json["skins"]:
            del self.json["skins"]
        return self.file.write()


@pytest.fixture
def scene(leg):
    return Scene(leg)


@pytest.fixture
def person(rigs):
    return rigs["person"]


@pytest.fixture(params=["a skin each", "one skin", "one skin and root", "two skins of all joints"])
def couple(request, scene, person):
    """Ann stands at x = -1 and Bob at x = 1. Each has a clip."""
    top = scene.add("Both")
    root = scene.add("root", top) if request.param == "one skin and root" else top
    ann, bob = (scene.add_joints(person, scene.add(name, root), (x, 0, 0)) for name, x in (("Ann", -1), ("Bob", 1)))
    skins = {
        "a skin each": [ann, bob],
        "one skin": [ann + bob],
        "one skin and root": [[root, *ann, *bob]],
        "two skins of all joints": [ann + bob] * 2,
    }
    for joints in skins[request.param]:
        scene.add_skin(joints)
    scene.animate(ann[0], "spins")
    scene.animate(bob[0], "turns")
    return scene.write()


@pytest.mark.parametrize(("name", "fault"), [(None, "several armatures"), ("Cy", "no armature named 'Cy'")])
def test_an_unclear_choice_lists_the_characters(couple, person, name, fault):
    offer = f"{fault}; choose with --armature among 'Ann' ({len(person)} joints), 'Bob' ({len(person)} joints)"
    with pytest.raises(FileError, match=re.escape(offer)):
        read_rig(couple, armature=name)


def test_the_chosen_one_has_its_own_joints_and_clips(couple, person):
    bob = read_rig(couple, armature="Bob")
    assert (bob.skeleton.names, bob.clip_names) == (person.names, ("turns",))
    assert_allclose(bob.skeleton.positions - person.positions, [[1, 0, 0]] * len(person), atol=1e-6)
    assert (bob.skeleton.weights > 0).all()


def test_the_other_is_saved_untouched(couple, wild_motion, assert_same_motion):
    bob, output = read_rig(couple, armature="Bob"), couple.with_name("out.glb")
    motion = wild_motion(bob.skeleton)
    bob.save(output, motion, "spins")
    read_rig(output, armature="Bob").save(output, motion, "again")
    saved = read_rig(output, armature="Bob")
    assert saved.clip_names == ("turns", "spins.001", "again")
    assert_same_motion(saved.clip("again"), motion)
    ann = read_rig(output, armature="Ann")
    assert ann.clip_names == ("spins",)
    assert_same_motion(ann.clip("spins"), read_rig(couple, armature="Ann").clip("spins"))
    for key in ("nodes", "skins", "meshes"):
        assert load(output).json[key] == load(couple).json[key]


@pytest.mark.parametrize("name", ["Both", "*"])
def test_a_node_above_both_or_a_star_chooses_them_as_one(couple, person, name):
    assert read_rig(couple, armature=name).skeleton.names[-2 * len(person) :] == person.names * 2


def test_a_bvh_of_two_bodies_is_saved_whole(couple, wild_motion, assert_same_motion):
    both = read_rig(couple, armature="*")
    both.save(capture := couple.with_name("both.bvh"), both.clip("turns"), "")
    rig = read_rig(capture)
    rig.save(output := couple.with_name("out.glb"), motion := wild_motion(rig.skeleton), "wild")
    assert_same_motion(read_rig(output, armature="*").clip("wild"), motion)


def test_characters_of_one_name_are_numbered(scene, person):
    for x in (-1, 1):
        scene.add_skin(scene.add_joints(person, scene.add("Armature"), (x, 0, 0)))
    assert read_rig(scene.write(), armature="Armature.001").skeleton.positions[0, 0] == pytest.approx(1)


def test_several_skins_of_one_character_are_one(scene, person):
    holder = scene.add("Ann")
    joints = scene.add_joints(person, holder)
    for some in (joints[:9], joints[5:12], joints[12:], [scene.add("hat", holder, (0, 1.8, 0))]):
        scene.add_skin(some)
    assert read_rig(scene.write()).skeleton.names == (*person.names, "hat")


@pytest.mark.parametrize("name", ["person", "dog", "beetle"])
def test_a_body_whose_limbs_are_roots_is_one(scene, rigs, name):
    whole = rigs[name]
    parents = [-1 if parent < 0 or len(whole.children[parent]) > 1 else parent for parent in whole.parents]
    scene.add_skin(scene.add_joints(whole.replace(parents=parents)))
    assert len(read_rig(scene.write()).skeleton) == len(whole)


def test_two_hands_in_one_skin_are_one(scene):
    joints = []
    for side in (-1, 1):
        joints.append(hand := scene.add("hand", None, (0.5 * side, 1, 0)))
        for z, reach in ((-0.04, 0.8), (-0.02, 0.95), (0, 1), (0.02, 0.95), (0.06, 0.4)):
            for link in range(3):
                place = (side * (0.5 + reach * (0.1 + 0.03 * link)), 1, z)
                joints.append(scene.add("finger", joints[-1] if link else hand, place))
    scene.add_skin(joints)
    assert len(read_rig(scene.write()).skeleton) == 32


def test_no_armature_is_chosen_in_a_bvh_file(bvh_file):
    with pytest.raises(InputError, match="cannot be chosen in a BVH"):
        read_rig(bvh_file(), armature="Hips")


def test_parts_are_joints_and_scenery_is_not(scene, person, wild_motion, assert_same_motion):
    top = scene.add("Scene")
    scene.add("Floor", top, mesh=scene.add_mesh(CUBE * [9, 0, 9]))
    scene.add("Camera", top, (0, 2, 5))
    parts = scene.add_joints(person, top, solid=True)
    scene.animate(parts[1], "twists")
    rig, output = read_rig(scene.write()), scene.file.folder / "out.glb"
    order = [rig.skeleton.names.index(name) for name in person.names]
    assert len(rig.skeleton) == len(person)
    assert_allclose(rig.skeleton.positions[order], person.positions, atol=1e-6)
    assert_allclose(rig.clip("twists").rotations[-1, order[1]], TURN[1], atol=1e-6)

    motion = wild_motion(rig.skeleton)
    rig.save(output, motion, "wild")
    assert_same_motion(read_rig(output).clip("wild"), motion)
    assert {channel["target"]["node"] for channel in load(output).json["animations"][1]["channels"]} == set(parts)


def test_shapes_that_hang_from_pivots_are_no_joints(scene):
    pivot = None
    for name, height in (("base", 0), ("arm", 1), ("grip", 2)):
        pivot = scene.add(name, pivot, (0, height, 0))
        scene.add("shape", pivot, (0, height + 0.5, 0), mesh=scene.add_mesh(CUBE * [0.1, 0.5, 0.1]))
    skeleton = read_rig(scene.write()).skeleton
    assert skeleton.names == ("base", "arm", "grip")
    assert_allclose(skeleton.tips[2], [0, 3, 0], atol=1e-6)


def test_two_robots_are_chosen_by_their_first_parts(scene, person):
    for x in (-3, 3):
        scene.add_joints(person, None, (x, 0, 0), solid=True)
    path = scene.write()
    with pytest.raises(FileError, match="several armatures"):
        read_rig(path)
    assert read_rig(path, armature=f"{person.names[0]}.001").skeleton.positions[0, 0] == pytest.approx(3)


def test_a_prop_beside_a_skin_is_animated_only_if_named(scene, person):
    scene.add_skin(scene.add_joints(person))
    box = scene.add("Chest", None, (3, 0, 0), mesh=scene.add_mesh(0.3 * CUBE))
    scene.add("Lid", box, (3, 0.3, -0.3), mesh=scene.add_mesh(CUBE * [0.3, 0.02, 0.3] + [0, 0, 0.3]))
    path = scene.write()
    assert read_rig(path).skeleton.names == person.names
    assert read_rig(path, armature="Chest").skeleton.names == ("Chest", "Lid")


def test_loose_meshes_are_no_rig(scene):
    for x in range(3):
        scene.add("Rock", None, (x, 0, 0), mesh=scene.add_mesh(CUBE))
    with pytest.raises(FileError, match="no skin and no parented parts"):
        read_rig(scene.write())


def test_the_skeleton_carries_a_few_poses_and_passes_over_a_damaged_clip(leg):
    leg.animate(1, "rotation", [0, 1], [[0, 0, 0, 0]] * 2)
    assert read_rig(leg.write()).skeleton.poses is None
    leg.animate(1, "rotation", [0, 1], TURN)
    rig = read_rig(leg.write())
    poses, clip = rig.skeleton.poses, rig.clip("move.001", fps=6)
    assert_allclose(poses.rotations, clip.rotations[:6], atol=1e-6)
    assert_allclose(poses.positions, clip.positions[:6], atol=1e-6)

""".fbx and .blend files, built and examined by a real Blender in a process of its own."""

import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from rigmate.core.errors import FileError, InputError
from rigmate.core.motion import Motion
from rigmate.core.rotations import from_quaternions
from rigmate.formats import read_rig
from rigmate.formats.gltf.document import load
from rigmate_server.blender_files import check_output, open_rig, process

needs_bpy = pytest.mark.skipif(not find_spec("bpy"), reason="needs the bpy module")
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="stands a shell script in for Blender")

BUILD = """
BONES = [  # name, parent, head, tail; Y up and in centimetres, as Mixamo's are
    ("Hips", None, (0, 100, 0), (0, 110, 0)),
    ('Spine "é"', "Hips", (0, 110, 0), (0, 170, 0)),
    ("Thigh.L", "Hips", (10, 95, 0), (10, 50, 2)),
    ("Shin.L", "Thigh.L", (10, 50, 2), (10, 0, 0)),
    ("Thigh.R", "Hips", (-10, 95, 0), (-10, 50, 2)),
    ("Shin.R", "Thigh.R", (-10, 50, 2), (-10, 0, 0)),
]

def add(name, data):
    bpy.context.scene.collection.objects.link(added := bpy.data.objects.new(name, data))
    return added

def character(name, bones=BONES, skinned=True):
    rig = bpy.context.view_layer.objects.active = add(name, bpy.data.armatures.new(name))
    rig.scale, rig.rotation_euler = [0.01] * 3, (np.pi / 2, 0, 0)
    bpy.ops.object.mode_set(mode="EDIT")
    for roll, (label, parent, head, tail) in enumerate(bones):
        bone = rig.data.edit_bones.new(label)
        bone.head, bone.tail, bone.roll, bone.parent = head, tail, roll, rig.data.edit_bones.get(parent or "")
        bone.use_connect, bone.use_deform = label.startswith("Shin"), not label.startswith("ORG")
    bpy.ops.object.mode_set(mode="OBJECT")
    if skinned:
        mesh = add(name + " body", bpy.data.meshes.new("Body"))
        points = [np.add(head, tail) / 2 + (x, 0, z) for *_, head, tail in BONES for x, z in [(2, 1), (-2, 1), (0, -2)]]
        mesh.data.from_pydata(points, [], np.arange(len(points)).reshape(-1, 3).tolist())
        for index, (label, *_) in enumerate(BONES):
            mesh.vertex_groups.new(name=label).add(range(3 * index, 3 * index + 3), 1, "REPLACE")
        mesh.parent, mesh.modifiers.new("Armature", "ARMATURE").object = rig, rig
        mesh.shape_key_add(name="Basis")
        mesh.shape_key_add(name="Smile").data[0].co.x += 1
    return rig

bpy.ops.wm.read_factory_settings(use_empty=True)
rig = character("Hero")
for frame in (1, 10):
    rig.pose.bones["Thigh.L"].rotation_quaternion = (1, frame / 20, 0, 0)
    rig.pose.bones["Thigh.L"].keyframe_insert("rotation_quaternion", frame=frame)
    rig.location.y = frame - 10
    rig.keyframe_insert("location", index=1, frame=frame)
rig.animation_data.action.name = "kick"
bpy.context.scene.frame_set(10)
bpy.ops.export_anim.bvh(filepath="y_up.bvh", frame_end=10)
rig.pose.bones["Thigh.R"].scale *= 2  # left over in the stored pose
bpy.ops.export_scene.fbx(filepath="hero.fbx", add_leaf_bones=False)

# As Maya writes joints: right under the scene, with an orientation, an order and a pivot of their own.
from io_scene_fbx import encode_bin, parse_fbx
tree, version = parse_fbx.parse("hero.fbx")
objects, links = (next(part.elems for part in tree.elems if part.id == id) for id in (b"Objects", b"Connections"))
[holder] = [node for node in objects if node.id == b"Model" and node.props[2] == b"Null"]
objects.remove(holder)
links[:] = [link for link in links if link.props[1] != holder.props[0]]
for link in links:
    link.props[2] *= link.props[2] != holder.props[0]
for node in objects:
    if node.id == b"Model" and node.props[2] == b"LimbNode":
        for types, *values in [
            (b"SSSSI", b"RotationActive", b"bool", b"", b"", 1),
            (b"SSSSI", b"RotationOrder", b"enum", b"", b"", 3),
            (b"SSSSDDD", b"PreRotation", b"Vector3D", b"Vector", b"", 10.0, 20.0, 30.0),
            (b"SSSSDDD", b"PostRotation", b"Vector3D", b"Vector", b"", 5.0, -40.0, 15.0),
            (b"SSSSDDD", b"RotationPivot", b"Vector3D", b"Vector", b"", 1.0, 2.0, 3.0),
        ]:
            table = next(part.elems for part in node.elems if part.id == b"Properties70")
            table[:] = [entry for entry in table if entry.props[0] != values[0]]
            table.append(parse_fbx.FBXElem(b"P", values, bytearray(types), []))
from rigmate_server.blender_files.in_blender.fbx_tree import _encoded
encode_bin.write("maya.fbx", _encoded(tree), version)

rig.pose.bones["Thigh.R"].rotation_mode, rig.pose.bones["Shin.R"].rotation_mode = "ZXY", "AXIS_ANGLE"
rig.data.bones["Shin.L"].use_inherit_rotation = False
character("Spare", skinned=False)
rig.hide_viewport, rig.data.pose_position, rig.location.x = True, "REST", 3
script = bpy.data.texts.new("startup.py")
script.write(f"open({os.path.abspath('script ran')!r}, 'w')")
script.use_module = True
picture = bpy.data.images.new("skin", 1, 1)
picture.source, picture.filepath, picture.use_fake_user = "FILE", "//skin.png", True
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("hero's $(é).blend"), relative_remap=False)

# As Rigify builds them: the thighs hang from a helper, which the hips copy.
bpy.ops.wm.read_factory_settings(use_empty=True)
bones = [("ORG-Hips", *BONES[0][1:]), *((n, "ORG-Hips" if "Thigh" in n else p, *ends) for n, p, *ends in BONES)]
rig = character("Controlled", bones)
copy = rig.pose.bones["Hips"].constraints.new("COPY_TRANSFORMS")
copy.target, copy.subtarget = rig, "ORG-Hips"
driver = character("Other").pose.bones["Hips"].driver_add("location", 0).driver
driver.expression = f"open({os.path.abspath('script ran')!r}, 'w') and 1"
bpy.context.window.scene = bpy.data.scenes.new("Elsewhere")  # so the rigs are not evaluated on loading
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("two.blend"))

bpy.ops.wm.read_factory_settings(use_empty=True)
rig = character("Standing")
rig.select_set(True)
bpy.ops.object.transform_apply()
bpy.ops.export_anim.bvh(filepath="z_up.bvh", frame_end=3)
"""

EXAMINE = """
path, name, seconds = sys.argv[1:]
if path.endswith(".fbx"):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=path)
else:
    bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
[mesh] = [candidate for candidate in bpy.data.objects if candidate.type == "MESH"]
rig, scene = mesh.find_armature(), bpy.context.scene
rig.hide_viewport = False
if path.endswith(".fbx"):
    rig.animation_data.action = action = next(action for action in bpy.data.actions if name in action.name)
    rig.animation_data.action_slot = action.slots[0]
frame, subframe = divmod(1 + float(seconds) * scene.render.fps, 1)
scene.frame_set(int(frame), subframe=subframe)
skin = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
found = {
    "points": [list(skin.matrix_world @ vertex.co) for vertex in skin.data.vertices],
    "actions": [action.name for action in bpy.data.actions],
    "scale": list(rig.scale),
    "pictures": [os.path.normpath(bpy.path.abspath(picture.filepath)) for picture in bpy.data.images],
}
json.dump(found, open("found.json", "w"), indent=0)
"""


def in_bpy(script, folder, *arguments):
    code = f"import json, os, sys, bpy, numpy as np\n{script}\nos._exit(0)"
    run = subprocess.run([sys.executable, "-c", code, *arguments], cwd=folder, capture_output=True, timeout=300)
    assert run.returncode == 0, run.stderr.decode()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    in_bpy(BUILD, folder)
    return folder


@pytest.fixture(scope="module", params=["hero.fbx", "maya.fbx", "hero's $(é).blend"])
def hero(files, request):
    return open_rig(files / request.param)


def tumbling(skeleton, frames=4):
    """Every joint turns at random, and the root travels."""
    turns = Rotation.from_quat(np.random.default_rng(0).normal(size=(frames * len(skeleton), 4)))
    matrices, rest = turns.as_matrix().reshape(frames, -1, 3, 3), skeleton.positions
    positions = rest + np.linspace([0, 0, 0], [0.3, 0.1, 1], frames)[:, None]
    for joint in skeleton.order:
        if (parent := skeleton.parents[joint]) >= 0:
            positions[:, joint] = positions[:, parent] + matrices[:, parent] @ (rest[joint] - rest[parent])
    return Motion(30, turns.as_quat().reshape(frames, -1, 4), positions)


def assert_plays(path, clip, skeleton, motion):
    saved = read_rig(path)
    joints = [saved.skeleton.names.index(name) for name in skeleton.names]
    played = saved.clip(clip)
    assert_allclose(played.positions[:, joints], motion.positions, atol=1e-4)
    assert_allclose(from_quaternions(played.rotations[:, joints]), from_quaternions(motion.rotations), atol=1e-4)


@needs_bpy
def test_the_skeleton_is_the_rest_pose_in_the_world(hero):
    skeleton = hero.skeleton
    hips, shin = skeleton.names.index("Hips"), skeleton.names.index("Shin.L")
    assert len(skeleton) == 6
    assert skeleton.positions[hips] == pytest.approx([3 if hero.path.suffix == ".blend" else 0, 1, 0], abs=1e-5)
    assert skeleton.tips[shin] - skeleton.positions[hips] == pytest.approx([0.1, -1, 0], abs=1e-5)
    assert skeleton.weights == pytest.approx([3] * 6)


@needs_bpy
def test_its_own_format_gains_an_action_that_moves_the_skin(hero, files, tmp_path):
    before, output, skeleton = hero.path.read_bytes(), tmp_path / f"out{hero.path.suffix}", hero.skeleton
    motion = tumbling(skeleton)
    hero.save(output, motion, "tumbles")
    assert list(tmp_path.iterdir()) == [output]
    assert hero.path.read_bytes() == before
    assert not (files / "script ran").exists()

    in_bpy(EXAMINE, tmp_path, output, "tumbles", str(motion.seconds))
    found = json.loads((tmp_path / "found.json").read_text())
    shin = skeleton.names.index("Shin.R")
    half_bone = (skeleton.tips[shin] - skeleton.positions[shin]) / 2
    x, y, z = motion.positions[-1, shin] + from_quaternions(motion.rotations[-1, shin]) @ half_bone
    assert np.mean(found["points"][-3:], axis=0) == pytest.approx([x, -z, y], abs=1e-4)
    assert found["scale"] == pytest.approx([0.01] * 3)
    assert any("kick" in name for name in found["actions"])
    assert found["pictures"] == ([str(files / "skin.png")] if output.suffix == ".blend" else [])


@needs_bpy
def test_a_glb_has_the_mesh_the_old_clip_and_the_new(hero, tmp_path):
    motion = tumbling(hero.skeleton)
    hero.save(tmp_path / "out.glb", motion, "tumbles")
    assert_plays(tmp_path / "out.glb", "tumbles", hero.skeleton, motion)
    assert any("kick" in name for name in read_rig(tmp_path / "out.glb").clip_names)
    [mesh] = load(tmp_path / "out.glb").all("meshes")
    assert mesh["extras"]["targetNames"] == ["Smile"]


@needs_bpy
def test_a_control_rig_is_exported_by_its_deforming_bones_but_not_keyed(files, tmp_path):
    rig = open_rig(files / "two.blend", "Controlled")
    skeleton, motion = rig.skeleton, tumbling(rig.skeleton)
    assert skeleton.positions[skeleton.names.index("Hips")] == pytest.approx([0, 1, 0], abs=1e-5)
    assert "ORG-Hips" not in skeleton.names
    assert skeleton.names[skeleton.parents[skeleton.names.index("Thigh.L")]] == "Hips"
    rig.save(tmp_path / "out.glb", motion, "tumbles")
    assert_plays(tmp_path / "out.glb", "tumbles", skeleton, motion)
    rig.save(tmp_path / "out.bvh", motion, "tumbles")
    hips = motion.positions[:, skeleton.names.index("Hips")]
    assert_allclose(read_rig(tmp_path / "out.bvh").clip("").positions[:, 0], hips, atol=1e-4)
    with pytest.raises(FileError, match=r"constraints or drivers keep .*'Hips'.* add-on"):
        rig.save(tmp_path / "out.blend", motion, "tumbles")
    assert {path.name for path in tmp_path.iterdir()} == {"out.glb", "out.bvh"}


@needs_bpy
def test_a_python_driver_is_neither_run_nor_ignored(files, tmp_path):
    rig = open_rig(files / "two.blend", "Other")
    with pytest.raises(FileError, match="without running the Python"):
        rig.save(tmp_path / "out.blend", tumbling(rig.skeleton), "tumbles")
    assert not (files / "script ran").exists()


@needs_bpy
@pytest.mark.parametrize(("armature", "fault"), [(None, "several armatures"), ("Hero", "no armature named 'Hero'")])
def test_an_unclear_choice_lists_the_armatures(files, armature, fault):
    with pytest.raises(FileError, match=f"{fault}; choose with --armature among 'Controlled', 'Other'"):
        open_rig(files / "two.blend", armature)


@needs_bpy
def test_blenders_own_bvh_stands_upright_whichever_way_it_was_written(files):
    z_up, y_up = open_rig(files / "z_up.bvh").skeleton, open_rig(files / "y_up.bvh").skeleton
    assert_allclose(z_up.positions, y_up.positions / 100, atol=1e-5)
    assert z_up.positions[0] == pytest.approx([0, 1, 0], abs=1e-5)


@needs_bpy
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("text.fbx", b"; FBX 7.4.0 project file", "export it again as binary"), ("junk.blend", b"junk", "not supported")],
)
def test_unreadable_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FileError, match=f"{name}: .*{message}"):
        open_rig(tmp_path / name)


@pytest.fixture
def blend(tmp_path):
    (tmp_path / "rig.blend").touch()
    return tmp_path / "rig.blend"


@pytest.mark.parametrize(
    ("name", "message"), [("out.fbx", "must end in .glb or .bvh or .blend"), ("rig.blend", "never changed")]
)
def test_outputs_are_checked_without_blender(blend, name, message):
    with pytest.raises(FileError, match=message):
        check_output(blend, blend.with_name(name))


def test_options_for_other_formats_are_refused(blend):
    with pytest.raises(InputError, match="BVH files only"):
        open_rig(blend, up="z")
    with pytest.raises(InputError, match="blend files only"):
        open_rig(blend.with_suffix(".glb"), "Hero")


def test_without_blender_the_message_says_how_to_get_it(blend, monkeypatch):
    monkeypatch.setattr(process, "find_spec", lambda name: None)
    monkeypatch.setattr(process, "USUAL_PLACES", ())
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("RIGMATE_BLENDER", raising=False)
    with pytest.raises(FileError, match=r"blender\.org.*RIGMATE_BLENDER"):
        open_rig(blend)
    monkeypatch.setenv("RIGMATE_BLENDER", str(blend.parent))
    with pytest.raises(FileError, match="not a program"):
        open_rig(blend)


@needs_posix
@pytest.mark.parametrize(
    ("script", "message"),
    [('echo "$@"; exit 11', "status 11: --background .*--disable-autoexec"), ("exec sleep 60", "did not finish")],
)
def test_a_blender_that_crashes_or_hangs(blend, monkeypatch, script, message):
    executable = blend.with_name("my blender")
    executable.write_text(f"#!/bin/sh\n{script}\n")
    executable.chmod(0o755)
    monkeypatch.setenv("RIGMATE_BLENDER", str(executable))
    monkeypatch.setattr(process, "TIMEOUT_SECONDS", 1)
    with pytest.raises(FileError, match=message):
        open_rig(blend)

""".fbx and .blend files, built and examined by a real Blender in a process of its own."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from rigmate.core.errors import FileError, InputError
from rigmate.core.motion import Motion
from rigmate.core.rotations import from_quaternions
from rigmate.formats import read_rig
from rigmate.formats.gltf.document import load
from rigmate_server.cli.blender import check_output, open_rig, process, resolve_corrections
from rigmate_server.cli.corrections import NamedCorrections

needs_bpy = pytest.mark.skipif(not find_spec("bpy"), reason="needs the bpy module")
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="stands a shell script in for Blender")

BUILD, EXAMINE = (Path(__file__).with_name("in_blender") / name for name in ("build.py", "examine.py"))


def in_bpy(script, folder, *arguments):
    run = subprocess.run([sys.executable, script, *arguments], cwd=folder, capture_output=True, timeout=300)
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
    # The skin ends half way down the shin, and overrules the tail.
    assert skeleton.tips[shin] - skeleton.positions[hips] == pytest.approx([0.1, -0.75, 0.01], abs=1e-5)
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
    half_bone = [0, -0.25, -0.01]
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


@pytest.fixture(scope="module")
def corrected(files):
    return open_rig(files / "corrected.blend")


@needs_bpy
def test_the_add_ons_corrections_are_read_and_options_overrule_them(corrected, capsys):
    joint = corrected.skeleton.names.index
    saved = resolve_corrections(corrected, NamedCorrections())
    assert saved.forward == pytest.approx([0, 0, -1], abs=1e-5)
    assert (saved.hips, saved.excluded, saved.fixed) == (joint("Hips"), [joint("Shin.L")], False)
    assert "'ORG-Pole' was ignored" in capsys.readouterr().err

    typed = resolve_corrections(corrected, NamedCorrections(degrees=0, excluded=["Shin.R"], fixed=True))
    assert typed.forward == pytest.approx([0, 0, 1])
    assert (typed.hips, typed.excluded, typed.fixed) == (joint("Hips"), [joint("Shin.R")], True)


@needs_bpy
def test_a_hat_alone_leaves_the_weights_unknown(corrected):
    assert np.isnan(corrected.skeleton.weights).all()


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
        open_rig(blend, rest="offsets")
    with pytest.raises(InputError, match="cannot be chosen in a BVH"):
        open_rig(blend.with_suffix(".bvh"), "Hero")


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


@pytest.fixture(scope="module")
def cranes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    in_bpy(BUILD.with_name("build_parts.py"), folder)
    return folder


@pytest.fixture(scope="module", params=["crane.blend", "crane.fbx"])
def crane(cranes, request):
    return open_rig(cranes / request.param)


@needs_bpy
def test_parented_objects_are_joints_and_move_in_their_own_format(crane, tmp_path):
    skeleton, output = crane.skeleton, tmp_path / crane.path.name
    assert skeleton.names == ("Crane", "Crane arm", "Crane jib", "Crane hook")
    assert_allclose(skeleton.positions[:3], [[2, 0, 0], [2, 1, 0], [2, 2, 0]], atol=1e-5)
    crane.save(output, motion := tumbling(skeleton), "tumbles")
    in_bpy(BUILD.with_name("locate_parts.py"), tmp_path, output, "tumbles", str(motion.seconds))
    found = json.loads((tmp_path / "found.json").read_text())
    assert_allclose([found["places"][name] for name in skeleton.names], motion.positions[-1], atol=1e-4)
    assert found["places"]["Plane"] == [0, 0, 0]
    assert any("armAction" in name for name in found["actions"])


@needs_bpy
def test_a_glb_of_parented_objects_has_the_parts_the_old_clip_and_the_new(crane, tmp_path):
    crane.save(output := tmp_path / "out.glb", motion := tumbling(crane.skeleton), "tumbles")
    assert_plays(output, "tumbles", crane.skeleton, motion)
    saved = read_rig(output)
    assert len(load(output).all("meshes")) == 4
    assert np.ptp(saved.clip(saved.clip_names[0]).positions, axis=0).max() > 0.5


@needs_bpy
def test_one_of_two_hierarchies_is_chosen_by_its_first_object(cranes):
    with pytest.raises(FileError, match="several armatures; choose with --armature among 'Crane', 'Other'"):
        open_rig(cranes / "two.blend")
    assert open_rig(cranes / "two.blend", "Other").skeleton.positions[0] == pytest.approx([-2, 0, 0], abs=1e-5)

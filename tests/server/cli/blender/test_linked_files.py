"""What a .fbx or .blend file's meshes, textures and libraries become in an output."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from rigmate.core.errors import FileError
from rigmate.core.motion import Motion
from rigmate.formats.gltf.document import load
from rigmate_server.cli.blender import open_rig

pytestmark = pytest.mark.skipif(not find_spec("bpy"), reason="needs the bpy module")


def in_bpy(script, folder, *arguments):
    command = [sys.executable, Path(__file__).with_name("in_blender") / script, *arguments]
    run = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    assert run.returncode == 0, run.stderr.decode()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links").resolve()
    in_bpy("build_linked.py", folder)
    return folder


def save_still(rig, output):
    rig.save(output, Motion(30, [[[0, 0, 0, 1]] * len(rig.skeleton)] * 2, [rig.skeleton.positions] * 2), "still")


def read_shape(document, name):
    """The mesh's vertices, and how its one morph target moves them."""
    [mesh] = [mesh for mesh in document.all("meshes") if mesh["name"] == name]
    [primitive] = mesh["primitives"]
    assert mesh["extras"]["targetNames"] == ["Smile"] and "WEIGHTS_0" in primitive["attributes"]
    return [document.array(each["POSITION"], 3) for each in (primitive["attributes"], *primitive["targets"])]


def assert_smooth(document):
    points, offsets = read_shape(document, "Smooth")
    assert len(np.unique(points.round(4), axis=0)) == 9
    np.testing.assert_allclose(offsets[:, 2], -(1 - points[:, 0]) * (1 - points[:, 1]), atol=1e-5)
    channels = [channel for clip in document.all("animations") for channel in clip["channels"]]
    assert "weights" in [channel["target"]["path"] for channel in channels]
    assert len(document.all("images")) == 1


def test_shape_keys_survive_modifiers(files, tmp_path, capsys):
    save_still(open_rig(files / "rigs" / "keyed.blend"), tmp_path / "out.glb")
    document = load(tmp_path / "out.glb")
    assert_smooth(document)
    assert [mesh["weights"] for mesh in document.all("meshes") if mesh["name"] == "Smooth"] == [[0.25]]

    points, _ = read_shape(document, "Mirrored")  # its key would open the seam
    assert (points[:, 0].min(), points[:, 0].max()) == (-1, 1)
    points, offsets = read_shape(document, "Welded")  # its key changes what is welded
    assert (points[:, 1].min(), offsets[:, 1].max()) == (-1, 10)
    [warning] = capsys.readouterr().err.splitlines()
    assert "'Welded' is exported without the modifier 'Weld'" in warning


def test_an_fbx_in_another_folder_finds_its_textures_even_after_a_move(files, tmp_path):
    project = shutil.copytree(files / "rigs", tmp_path / "project" / "rigs").parent
    (project / "animated" / "deep").mkdir(parents=True)
    rig = open_rig(project / "rigs" / "painted.fbx")
    assert rig.files == (project / "rigs" / "maps" / "skin.png",)
    save_still(rig, project / "animated" / "deep" / "out.fbx")
    moved = project.rename(tmp_path / "moved")
    in_bpy("list_pictures.py", tmp_path, moved / "animated" / "deep" / "out.fbx")
    assert json.loads((tmp_path / "found.json").read_text()) == [str((moved / "rigs/maps/skin.png").resolve())]


@pytest.mark.parametrize(
    ("name", "texture", "refused", "harmless"),
    [
        ("outside.fbx", "sky.png", [".glb"], [".fbx", ".bvh"]),
        ("packing.blend", "notes.png", [".glb", ".blend"], [".bvh"]),
    ],
)
def test_no_output_takes_in_a_texture_from_outside(files, tmp_path, name, texture, refused, harmless):
    rig = open_rig(files / "rigs" / name)
    for suffix in refused:
        with pytest.raises(FileError, match=f"{texture}.*outside its folder.*--allow-folder"):
            rig.check_output(tmp_path / f"out{suffix}")
    for suffix in harmless:
        rig.check_output(tmp_path / f"out{suffix}")


def test_a_missing_texture_is_told_before_the_work(files, tmp_path, capsys):
    open_rig(shutil.copy(files / "rigs" / "painted.fbx", tmp_path)).check_output(tmp_path / "out.glb")
    assert "skin.png, which is missing" in capsys.readouterr().err


def test_a_library_outside_needs_consent_and_is_never_an_output(files, tmp_path):
    with pytest.raises(FileError, match=r"library\.blend.*--allow-folder"):
        open_rig(files / "rigs" / "linking.blend")
    rig = open_rig(files / "rigs" / "linking.blend", allow_folders=[files / "shared"])
    with pytest.raises(FileError, match=r"linking\.blend uses"):
        rig.check_output(files / "shared" / "library.blend")
    save_still(rig, tmp_path / "out.glb")
    assert_smooth(load(tmp_path / "out.glb"))

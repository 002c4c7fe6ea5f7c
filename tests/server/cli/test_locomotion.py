"""`rigmate locomotion`, and the FBX files that it writes."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from rigmate.core.motion import GroundPath, Motion
from rigmate.core.rotations import about_y, rotate, to_quaternions
from rigmate.formats import read_rig
from rigmate.formats.named_clips import NamedClip
from rigmate_server.cli.blender import open_rig

needs_bpy = pytest.mark.skipif(not find_spec("bpy"), reason="needs the bpy module")
IN_BLENDER = Path(__file__).with_name("blender") / "in_blender"


def in_bpy(script, folder, *arguments):
    run = subprocess.run(
        [sys.executable, IN_BLENDER / script, *arguments], cwd=folder, capture_output=True, timeout=300
    )
    assert run.returncode == 0, run.stderr.decode()


def list_takes(path):
    in_bpy("list_takes.py", path.parent, path)
    return json.loads(path.with_name("found.json").read_text())


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        ("set.bvh", [], "must end in .glb or .fbx"),
        ("taken.glb", [], "exists"),
        ("set.glb", ["--directions", "3"], "--directions must be 4 or 8"),
        ("set.glb", ["--fixed"], "fixed to its base"),
    ],
)
def test_faults_are_told_before_the_model_is_loaded(heavy_command, rig, tmp_path, name, options, fault):
    (tmp_path / "taken.glb").write_text("mine")
    run = heavy_command("locomotion", rig, "-o", tmp_path / name, *options)
    assert (run.returncode, fault in run.stderr, "Loading" in run.stderr) == (1, True, False), run.stderr
    assert [each.read_text() for each in tmp_path.iterdir() if each != rig] == ["mine"]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".glb", pytest.param(".fbx", marks=needs_bpy)])
def test_one_file_has_the_set_and_a_root_bone(heavy_command, rig, tmp_path, suffix):
    output = tmp_path / f"set{suffix}"
    run = heavy_command("locomotion", rig, "-o", output, "--seed", 0, "--walk-speed", 1.25, "--root-bone")
    assert "16 clips at 30 fps, and a new root bone" in run.stdout, run.stderr
    if suffix == ".glb":
        saved = read_rig(output)
        walk = saved.clip("Walk Forward")
        assert walk.positions[-1, saved.skeleton.names.index("Root")] == pytest.approx(
            [0, 0, 1.25 * walk.seconds], abs=1e-4
        )
    else:
        found = list_takes(output)
        assert found["takes"].keys() == found["notes"].keys()
        walk = found["takes"]["Walk Forward"]
        assert walk["heads"]["Root"] == pytest.approx([0, -1.25 * walk["seconds"], 0], abs=1e-3)


@needs_bpy
@pytest.mark.slow
@pytest.mark.parametrize("name", ["hero.fbx", "maya.fbx"])
def test_an_fbx_gains_takes_and_a_root_that_leaves_its_skin_alone(tmp_path, name):
    in_bpy("build.py", tmp_path)
    rig, path = open_rig(tmp_path / name), GroundPath(np.linspace([0, 0, 0], [0.5, 0, 2], 4), np.linspace(0, 1, 4))
    turns = np.repeat(about_y(path.headings)[:, None], len(rig.skeleton), axis=1)
    motion = Motion(24, to_quaternions(turns), rotate(turns, rig.skeleton.positions) + path.positions[:, None])
    clips = [NamedClip(name, motion, path, {"speed": 2}) for name in ("Walk", "Run")]
    for adds_root in (False, True):
        rig.save_clips(tmp_path / f"{adds_root}.fbx", clips, adds_root=adds_root)
    plain, rooted = (list_takes(tmp_path / f"{adds_root}.fbx") for adds_root in (False, True))
    assert plain["notes"] == rooted["notes"] == {"Walk": {"speed": 2}, "Run": {"speed": 2}}
    assert rooted["takes"]["Walk"]["heads"]["Root"] == pytest.approx([0.5, -2, 0], abs=1e-4)
    for take in plain["takes"]:
        assert np.array(rooted["takes"][take]["skin"]) == pytest.approx(
            np.array(plain["takes"][take]["skin"]), abs=1e-4
        )

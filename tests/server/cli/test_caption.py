"""`rigmate caption`."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from rigmate import Motion
from rigmate.formats import read_rig

CONVERT = """
import os, bpy
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.context.scene.render.fps = 30
bpy.ops.import_scene.gltf(filepath="takes.glb", disable_bone_shape=True)
bpy.ops.export_scene.fbx(filepath="takes.fbx", add_leaf_bones=False)
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("takes.blend"))
"""


@pytest.fixture
def takes(client, body, rig, tmp_path):
    """A walk and a pose, whose names say nothing."""
    path, file = tmp_path / "takes.glb", read_rig(rig)
    skeleton = file.skeleton
    joints = [
        {"name": name, "parent": None if parent < 0 else int(parent), "position": position.tolist()}
        for name, parent, position in zip(skeleton.names, skeleton.parents, skeleton.positions, strict=True)
    ]
    walk = client.post("/v1/generate", json=body | {"skeleton": {"joints": joints}, "seconds": 1.5}).json()["motion"]
    file.save(path, Motion(**walk), "Take 001")
    read_rig(path).save(path, Motion(30, walk["rotations"][:1], walk["positions"][:1]), "[red]Take 002")
    return path


def test_all_clips_or_one_are_printed_as_text_or_json(heavy_command, takes):
    walk, pose = heavy_command("caption", takes).stdout.splitlines()
    assert walk.startswith("Take 001: walks") and walk.endswith("model-labelled)")
    assert pose.startswith('[red]Take 002: stands still  (name "Standing Pose"')
    assert heavy_command("caption", takes, "--action", "Take 001").stdout == walk.removeprefix("Take 001: ") + "\n"
    found = json.loads(heavy_command("caption", takes, "--json").stdout)["captions"]
    assert [(each["clip"], each["direction"]) for each in found] == [("Take 001", "forward"), ("[red]Take 002", None)]
    missing = heavy_command("caption", takes, "--action", "Run")
    assert missing.returncode == 1 and "no clip named 'Run'" in missing.stderr


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("bpy"), reason="needs the bpy module")
def test_fbx_and_blend_files_are_read_through_blender(heavy_command, takes):
    subprocess.run([sys.executable, "-c", CONVERT], cwd=takes.parent, check=True, capture_output=True)
    for suffix in (".fbx", ".blend"):
        found = json.loads(heavy_command("caption", takes.with_suffix(suffix), "--json").stdout)["captions"]
        (walk,) = (each for each in found if "Take 001" in each["clip"])
        assert walk["prompt"].startswith("walks") and walk["direction"] == "forward"

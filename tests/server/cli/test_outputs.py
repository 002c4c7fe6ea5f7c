"""Commands refuse to lose a file, and do so before the model is loaded."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from rigmate.formats import read_rig

ANIMATE = ("animate", "--prompt=walks")


@pytest.fixture
def folder(rig):
    """With two clips, another character, and a glTF rig that has a texture and a buffer."""
    folder = rig.parent
    rig = read_rig(rig.rename(folder / "clip.bvh"))
    rig.save(folder / "other.glb", rig.clip(""), "old")
    shutil.copy(folder / "clip.bvh", folder / "second.bvh")
    os.link(folder / "clip.bvh", folder / "twin.bvh")
    Image.new("RGB", (1, 1)).save(folder / "skin.png")
    (folder / "data.glb").write_bytes(bytes(4))
    (folder / "inner").mkdir()
    nodes = {"nodes": [{"children": [1]}, {"translation": [0, 1, 0]}], "skins": [{"joints": [0, 1]}]}
    for name, image, buffer in (
        ("rig", "skin.png", "data.glb"),
        ("missing", "lost.png", "data.glb"),
        ("inner/prying", "../skin.png", "data:,1234"),
    ):
        files = {"images": [{"uri": image}], "buffers": [{"uri": buffer, "byteLength": 4}]}
        (folder / f"{name}.gltf").write_text(json.dumps({"asset": {"version": "2.0"}, **nodes, **files}))
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def assert_refused(light_command, folder, arguments, words):
    before = contents(folder)
    run = light_command(*(folder / word if "." in word else word for word in arguments))
    [line] = run.stderr.splitlines()
    assert run.returncode == 1 and line.startswith("Error: ") and words in line
    assert not run.has_torch
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*ANIMATE, "clip.bvh", "-o", "clip.bvh"), "holds one clip"),
        ((*ANIMATE, "clip.bvh", "-o", "twin.bvh"), "holds one clip"),
        ((*ANIMATE, "clip.bvh", "-o", "inner/../clip.bvh"), "holds one clip"),
        ((*ANIMATE, "rig.gltf", "-o", "data.glb"), "rig.gltf uses"),
        ((*ANIMATE, "rig.gltf", "-o", "new.glb", "--preview", "skin.png"), "rig.gltf uses"),
        (("inspect", "rig.gltf", "--picture", "skin.png"), "rig.gltf uses"),
        (("inspect", "missing.gltf", "--picture", "lost.png"), "missing.gltf uses"),
        (("transfer", "second.bvh", "clip.bvh", "-o", "clip.bvh"), "holds one clip"),
        (("transfer", "clip.bvh", "clip.bvh", "-o", "clip.bvh"), "holds one clip"),
        (("transfer", "clip.bvh", "rig.gltf", "-o", "twin.bvh"), "it is the source"),
        (("transfer", "clip.bvh", "rig.gltf", "--mix=legs", "--mix-source", "other.glb", "-o", "other.glb"), "source"),
    ],
)
def test_no_input_is_replaced_even_with_overwrite(light_command, folder, arguments, words):
    assert_refused(light_command, folder, (*arguments, "--overwrite"), words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*ANIMATE, "rig.gltf", "-o", "other.glb"), "--overwrite"),
        ((*ANIMATE, "clip.bvh", "-o", "new.glb", "--preview", "skin.png"), "--overwrite"),
        (("transfer", "clip.bvh", "rig.gltf", "-o", "other.glb"), "--overwrite"),
        (("inspect", "clip.bvh", "--picture", "skin.png"), "--overwrite"),
        ((*ANIMATE, "missing.gltf", "-o", "new.glb"), "needs the file 'lost.png'"),
        (("transfer", "clip.bvh", "missing.gltf", "-o", "new.glb"), "needs the file 'lost.png'"),
        ((*ANIMATE, "inner/prying.gltf", "-o", "new.glb"), "'../skin.png', which is outside its folder"),
    ],
)
def test_other_faults_are_found_before_the_model_is_loaded(light_command, folder, arguments, words):
    assert_refused(light_command, folder, arguments, words)


def test_two_outputs_may_not_be_one_file(light_command, folder):
    os.link(folder / "other.glb", folder / "other.gif")
    arguments = (*ANIMATE, "clip.bvh", "-o", "other.glb", "--preview", "other.gif", "--overwrite")
    assert_refused(light_command, folder, arguments, "one file")


def test_another_letter_case_is_the_same_input(light_command, folder):
    if not (folder / "CLIP.bvh").exists():
        pytest.skip("this disk tells letter cases apart")
    assert_refused(light_command, folder, (*ANIMATE, "clip.bvh", "-o", "CLIP.bvh", "--overwrite"), "holds one clip")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("clip.bvh,twin.bvh", "one of the list's rigs"),
        ("clip.bvh,data.glb\nrig.gltf,clip.bvh", "rig.gltf uses"),
        ("clip.bvh,other.glb\nother.glb,,faulty", "one of the list's rigs"),
        ("clip.bvh,data.glb\nrig.gltf,,faulty", "rig.gltf uses"),
        ("clip.bvh,list.bvh", "it is the list"),
        ("missing.gltf,", "needs the file 'lost.png'"),
        ("inner/prying.gltf,", "--allow-folder"),
    ],
)
def test_a_batch_checks_its_rows_before_the_model_is_loaded(light_command, folder, rows, words):
    (folder / "list.bvh").write_text(f"rig,output\n{rows}")
    before = contents(folder)
    run = light_command("batch", folder / "list.bvh", "-o", folder, "--overwrite")
    assert run.returncode == 1 and words in run.stderr
    assert not run.has_torch
    assert contents(folder) == before


@pytest.mark.parametrize("answer", ["y", "n"])
def test_at_a_terminal_it_asks(folder, answer):
    keyboard, terminal = pytest.importorskip("pty", reason="needs a pseudo-terminal").openpty()
    before = (folder / "skin.png").read_bytes()
    os.write(keyboard, f"{answer}\n".encode())
    command = [sys.executable, "-m", "rigmate_server", "inspect", "clip.bvh", "--picture", "skin.png"]
    run = subprocess.run(command, cwd=folder, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=300)
    shown = os.read(keyboard, 10_000)
    os.close(keyboard)
    os.close(terminal)
    assert b"skin.png exists. Replace it?" in shown
    assert (run.returncode, (folder / "skin.png").read_bytes() == before) == (
        (0, False) if answer == "y" else (1, True)
    )

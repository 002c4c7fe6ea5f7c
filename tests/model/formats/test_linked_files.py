"""What a rig may read, and what saving it may replace."""

import os
import struct
from pathlib import PureWindowsPath

import pytest
from PIL import Image

from rigmate.core.errors import FileError, InputError
from rigmate.formats import read_rig
from rigmate.formats.access import is_on_network
from rigmate.formats.disk import write_atomically
from rigmate.formats.gltf.document import load


def link(path, target):
    try:
        path.symlink_to(target, target.is_dir())
    except OSError:
        pytest.skip("this account may not make symbolic links")
    return path.name


REFERENCES = {
    "relative": lambda own, file: f"../shared/{file.name}",
    "backslashes": lambda own, file: f"..\\shared\\{file.name}",
    "percent-encoded": lambda own, file: f"%2E%2e%2Fshared/{file.name}",
    "down and up": lambda own, file: f"./../rig/../shared/{file.name}",
    "absolute": lambda own, file: str(file),
    "file URI": lambda own, file: file.as_uri(),
    "linked file": lambda own, file: link(own / "link", file),
    "linked folder": lambda own, file: f"{link(own / 'link', file.parent)}/{file.name}",
}


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("kind", ["buffer", "image"])
def test_a_file_outside_the_rigs_folder_needs_consent(leg, tmp_path, reference, kind, wild_motion):
    leg.folder, shared, output = tmp_path / "rig", tmp_path / "shared", tmp_path / "out.glb"
    for folder in (leg.folder, shared, tmp_path / "share"):
        folder.mkdir()
    content = leg.binary + b"private" if kind == "buffer" else b"\x89PNG private"
    (shared / "my notes").write_bytes(content)
    uri = REFERENCES[reference](leg.folder, shared / "my notes")
    if kind == "image":
        leg.json["images"] = [{"uri": uri}]
    path = leg.write(uri if kind == "buffer" else None)

    for allowed in ([], [tmp_path / "share"]):
        with pytest.raises(FileError, match="--allow-folder") as refusal:
            read_rig(path, allow_folders=allowed).check_output(output)
        assert repr(uri) in str(refusal.value) and str(shared.resolve()) in str(refusal.value)
    rig = read_rig(path, allow_folders=[shared])
    rig.save(output, wild_motion(rig.skeleton), "wild")
    assert content[: len(leg.binary)] in output.read_bytes()


@pytest.mark.parametrize("uri", ["https://example.invalid/a.bin", "file://example.invalid/a.bin"])
def test_nothing_is_read_from_a_network(leg, tmp_path, uri):
    with pytest.raises(FileError, match="only relative files"):
        read_rig(leg.write(uri), allow_folders=[tmp_path])


def test_a_link_to_a_rig_may_have_links_to_its_files_beside_it(leg, tmp_path):
    (tmp_path / "leg.bin").write_bytes(leg.binary)
    (tmp_path / "links").mkdir()
    for file in (leg.write("leg.bin"), tmp_path / "leg.bin"):
        link(tmp_path / "links" / file.name, file)
    assert read_rig(tmp_path / "links" / "leg.gltf").skeleton.weights.tolist() == [1, 4]


def test_a_share_is_told_from_a_drive():
    assert is_on_network(PureWindowsPath("//host/share/a.bin"))
    assert not is_on_network(PureWindowsPath("C:/share/a.bin"))


def test_an_allowed_folder_must_exist(leg, tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        read_rig(leg.write(), allow_folders=[tmp_path / "absent"])


def test_textures_are_checked_for_the_outputs_that_hold_them(leg, tmp_path, wild_motion):
    leg.json["images"] = [{"uri": "skin.png"}]
    rig = read_rig(leg.write())
    rig.save(tmp_path / "out.bvh", wild_motion(rig.skeleton), "wild")
    with pytest.raises(FileError, match=r"needs the file 'skin\.png'"):
        rig.check_output(tmp_path / "out.glb")
    Image.new("RGB", (1, 1)).save(tmp_path / "skin.png")
    rig.check_output(tmp_path / "out.glb")
    (tmp_path / "skin.png").unlink()
    rig.save(tmp_path / "out.glb", wild_motion(rig.skeleton), "wild")
    assert b"\x89PNG" in (tmp_path / "out.glb").read_bytes()


@pytest.mark.parametrize("name", ["rig.bvh", "hard.bvh", "hard.glb", "soft.bvh"])
def test_a_bvh_is_never_saved_over_itself(bvh_file, bvh_text, name):
    rig = read_rig(path := bvh_file())
    if name.startswith("hard"):
        os.link(path, path.with_name(name))
    elif name.startswith("soft"):
        link(path.with_name(name), path)
    with pytest.raises(FileError, match="own file"):
        rig.save(path.with_name(name), rig.clip(""), "")
    assert path.with_name(name).read_text() == bvh_text


def test_a_rig_is_never_saved_over_its_buffer(leg, tmp_path, wild_motion):
    (tmp_path / "data.glb").write_bytes(leg.binary)
    rig = read_rig(leg.write("data.glb"))
    with pytest.raises(FileError, match=r"leg\.gltf uses"):
        rig.save(tmp_path / "data.glb", wild_motion(rig.skeleton), "wild")
    assert (tmp_path / "data.glb").read_bytes() == leg.binary


@pytest.fixture
def glb(leg, tmp_path, wild_motion):
    rig = read_rig(leg.write())
    rig.save(tmp_path / "leg.glb", wild_motion(rig.skeleton), "first")
    return tmp_path / "leg.glb"


def test_a_glb_saved_over_itself_keeps_unknown_chunks_and_clips_added_meanwhile(glb, wild_motion):
    content = glb.read_bytes() + struct.pack("<I4s", 4, b"MINE") + b"kept"
    glb.write_bytes(content[:8] + struct.pack("<I", len(content)) + content[12:])
    for rig in (read_rig(glb), read_rig(glb)):
        rig.save(glb, wild_motion(rig.skeleton), "next", overwrite=False)
    assert read_rig(glb).clip_names == ("first", "next", "next.001")
    assert load(glb).other_chunks == ((b"MINE", b"kept"),)


def test_a_glb_that_became_another_rig_meanwhile_is_left_alone(glb, bvh_file, wild_motion):
    rig, other = read_rig(glb), read_rig(bvh_file())
    other.save(glb, other.clip(""), "other")
    with pytest.raises(FileError, match="skeleton has changed"):
        rig.save(glb, wild_motion(rig.skeleton), "next")
    assert read_rig(glb).clip_names == ("other",)


def test_without_overwrite_an_existing_file_stays(glb, bvh_file):
    before, rig = glb.read_bytes(), read_rig(bvh_file())
    with pytest.raises(FileError, match="left as it is"):
        rig.save(glb, rig.clip(""), "other", overwrite=False)
    assert glb.read_bytes() == before


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "old.glb").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(FileError, match="Cannot write"):
            write_atomically(path, bytes(10_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("old.glb", "old")]


def test_a_replaced_file_keeps_its_permissions(glb):
    glb.chmod(0o600)
    mode = glb.stat().st_mode
    write_atomically(glb, b"new")
    assert (glb.read_bytes(), glb.stat().st_mode) == (b"new", mode)

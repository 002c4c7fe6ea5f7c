import re
from types import SimpleNamespace

import pytest
from PIL import Image

import rigmate
from rigmate.core.limits import MAX_MESH_TRIANGLES
from rigmate.formats import read_rig
from rigmate_server.cli.video import read_usable_mesh


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--seconds", 2.5], "--seconds cannot be used with --video"),
        (["--speed", 0], "--speed cannot be used with --video"),
        (["--pin", "Head=0,1,0"], "--pin cannot be used with --video"),
        (["--ground", "absent.glb"], "--ground cannot be used with --video"),
        (["--subject", "left"], "--subject takes a point"),
        (["--subject", "120,80"], "from 0 to 1"),
        (["--video-speed", 0], "speed must be from"),
        (["--start", "nan"], "range must start"),
        (["--start", 9], "clip.mp4 ends at 2.00 s"),
        (["--fingers", "open"], "--fingers must be"),
        (["--loop", "--end", 0.1, "--fps", 10], "A loop needs"),
        (["--video", "absent.mp4"], "Cannot read absent.mp4"),
    ],
)
def test_a_fault_is_found_before_any_model_is_loaded(light_command, rig, counting_video, tmp_path, options, words):
    run = light_command("animate", rig, "--video", counting_video(), "-o", tmp_path / "out.bvh", *options)
    assert (run.returncode, run.has_torch) == (1, False)
    assert words in run.stderr and "Traceback" not in run.stderr


def test_without_a_video_a_prompt_is_needed_and_a_range_is_refused(light_command, rig, tmp_path):
    animate = "animate", rig, "-o", tmp_path / "out.bvh"
    assert light_command(*animate).returncode == 2
    assert "--start needs --video" in light_command(*animate, "--prompt", "walks", "--start", 0).stderr


@pytest.mark.parametrize(("name", "option"), [("clip.gif", "--preview"), ("clip.glb", "-o")])
def test_the_video_is_never_overwritten(light_command, rig, counting_video, tmp_path, name, option):
    video = counting_video().rename(tmp_path / name)
    content = video.read_bytes()
    run = light_command("animate", rig, "--video", video, "-o", tmp_path / "out.bvh", option, video, "--overwrite")
    assert "it is the video, and would be lost" in run.stderr
    assert (run.has_torch, video.read_bytes()) == (False, content)


def test_a_mesh_that_is_too_large_is_left_out(rig, capsys):
    mesh = rigmate.Mesh([], range(MAX_MESH_TRIANGLES + 1), [], [], [])
    assert read_usable_mesh(SimpleNamespace(skeleton=read_rig(rig).skeleton, mesh=lambda: mesh)) is None
    assert "without the rig's mesh" in capsys.readouterr().err


def test_a_video_drives_a_rig(rigmate_command, shared, tmp_path):
    output, preview = tmp_path / "gallop.glb", tmp_path / "gallop.png"
    options = "--start", 0.2, "--end", 0.6, "--video-speed", 0.5, "--fps", 20, "--in-place", "--preview", preview
    rig, video = shared / "corpus" / "khronos_fox" / "Fox.glb", shared / "video" / "cat_gallop.mp4"
    run = rigmate_command("animate", rig, "--video", video, "-o", output, *options)
    assert run.returncode == 0, run.stderr
    assert "without the rig's mesh" not in run.stderr
    start, end = map(float, re.findall(r"from (\S+) to (\S+) s of cat_gallop.mp4", run.stdout)[0])
    assert (start, end) == pytest.approx((0.2, 0.6), abs=0.1)
    assert len(read_rig(output).clip("cat_gallop", 20)) == pytest.approx((end - start) / 0.5 * 20 + 1, abs=1)
    with Image.open(preview) as sheet:
        assert sheet.height > 400

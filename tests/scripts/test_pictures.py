"""The picture scripts, run as commands on as little as shows that they work."""

import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def run(script, *arguments):
    command = [sys.executable, "-m", f"scripts.pictures.{script}", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=900)


def coloured_tiles(picture, rows, columns):
    """Where each tile is coloured: the figures are, and the floor and the text are grey."""
    is_figure = np.asarray(picture.convert("RGB").convert("HSV"))[..., 1] > 100
    return [tile for row in np.split(is_figure, rows) for tile in np.split(row, columns, axis=1)]


@pytest.mark.slow
def test_the_readmes_gif_shows_six_moving_figures(tmp_path):
    result = run("readme", "-o", tmp_path / "demo.gif", "--seconds", "0.3")
    assert result.returncode == 0, result.stderr
    with Image.open(tmp_path / "demo.gif") as gif:
        first = coloured_tiles(gif, 2, 3)
        gif.seek(6)
        for before, after in zip(first, coloured_tiles(gif, 2, 3), strict=True):
            assert before.mean() > 0.01
            assert (before != after).any()


@pytest.mark.slow
def test_each_action_gets_a_row(shared, tmp_path):
    result = run("actions", shared / "corpus", tmp_path, "--human-actions", "2", "--quadruped-actions", "0")
    assert result.returncode == 0, result.stderr
    (sheet,) = tmp_path.iterdir()
    with Image.open(sheet) as picture:
        assert all(tile.any() for tile in coloured_tiles(picture, 2, 12))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "linux" and not find_library("EGL"), reason="Workbench needs EGL")
def test_a_skinned_mesh_is_rendered_in_its_poses(shared, tmp_path):
    result = run("skinned", shared / "corpus", tmp_path, "--families", "q_robot", "--prompts", "runs")
    assert result.returncode == 0, result.stderr
    with Image.open(tmp_path / "q_robot-Robot.png") as sheet:
        first, *later = coloured_tiles(sheet, 1, 7)
    assert first.mean() > 0.05
    assert any((tile != first).mean() > 0.02 for tile in later)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "linux" and not find_library("EGL"), reason="Workbench needs EGL")
def test_listed_prompts_on_different_rigs_share_a_sheet(shared, tmp_path):
    (prompts := tmp_path / "list.toml").write_text(
        'prompts = [{body = "quadruped", seconds = 1, text = "runs"}, {body = "quadruped", seconds = 2, text = "eats"}]'
    )
    result = run("first_prompts", shared / "corpus", tmp_path, "--prompts", prompts)
    assert result.returncode == 0, result.stderr
    with Image.open(tmp_path / "prompts-01-02.png") as sheet:
        is_figure = np.asarray(sheet.convert("L")) < 130
    assert all(tile.mean() > 0.02 for row in np.split(is_figure, 2) for tile in np.split(row, 8, axis=1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["readme", "--prompt", "cat", "runs"], "no rig is named 'cat'"),
        (["skinned", "no-such-folder", "out"], "no-such-folder is not a folder"),
        (["actions", "docs", "out"], "nothing to draw"),
        (["first_prompts", "docs", "out", "--prompts", "pyproject.toml"], "must have `prompts`"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    result = run(*arguments)
    assert result.returncode
    assert message in result.stderr
    assert "Traceback" not in result.stderr

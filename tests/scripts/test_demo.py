"""The demo, from its own server to its pictures."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_the_demo_leaves_a_blend_and_pictures_of_two_moving_figures(tmp_path):
    subprocess.run([sys.executable, "-m", "scripts.demo", "--output", tmp_path], cwd=ROOT, check=True, timeout=900)

    assert {path.name for path in tmp_path.iterdir()} == {"demo.blend", "demo.gif", "demo.png"}
    with Image.open(tmp_path / "demo.gif") as gif:
        assert gif.n_frames > 50
    with Image.open(tmp_path / "demo.png") as sheet:
        is_figure = np.asarray(sheet.convert("HSV"))[..., 1] > 80  # the floor is grey
    for row in np.split(is_figure, 2):
        first, *later = np.split(row, 6, axis=1)
        assert first.mean() > 0.01
        assert any((tile != first).any() for tile in later)

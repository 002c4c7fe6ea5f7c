import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.core.errors import InputError
from rigmate.formats import read_rig
from rigmate_server.cli.directing import NamedTargets, Target


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text(min_size=1), st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3), st.integers(0, 999))
def test_a_pin_is_read_whatever_its_bone_is_called(bone, place, first):
    typed = f"{bone}={', '.join(map(repr, place))}@{first}-{first + 5}"
    assert NamedTargets.parse([typed], [], None, None, []).pins == [(bone, Target(place, (first, first + 5)))]


@pytest.mark.parametrize(
    "typed", ["hand", "hand=1,2", "hand=0,5,1,2,0,3", "hand=1,2,nan", "hand=1,2,3@", "hand=1,2,3@a-b"]
)
def test_a_pin_that_is_mistyped_gets_an_example(typed):
    with pytest.raises(InputError, match=r"--pin takes .*such as"):
        NamedTargets.parse([typed], [], None, None, [])


def test_animate_takes_numbers_and_targets(heavy_command, rig, tmp_path):
    def animate(name, *options):
        run = heavy_command("animate", rig, "--seconds", 1.5, "--seed", 1, "-o", tmp_path / name, *options)
        assert run.returncode == 0, run.stderr
        made = read_rig(tmp_path / name)
        return made.clip(made.clip_names[-1]).positions

    hips = animate("strafe.glb", "--prompt", "walks", "--speed", 0.8, "--direction", -90)[:, 0]
    np.testing.assert_allclose((hips[-1] - hips[0])[[0, 2]], [-1.2, 0], atol=0.06)
    hand = animate("pin.glb", "--prompt", "stands", "--pin", "LeftHand=0.3,1.2,0.3@30-45", "--look-at", "3,1,3")[30:, 6]
    assert np.abs(hand - [0.3, 1.2, 0.3]).max() < 0.005

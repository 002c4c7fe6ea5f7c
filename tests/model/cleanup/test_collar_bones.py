import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.cleanup.collar_bones import FURTHEST_DROP, CollarBones
from rigmate.core.arrays import length

from .test_clearance import BELLY, clear, from_spine, swing_arms, turns


def slope_collars(skeleton, rise):
    """Their inner ends are so many metres below the shoulders."""
    positions = skeleton.positions.copy()
    for side in "LR":
        collar, arm = (skeleton.names.index(f"arm{number}.{side}") for number in (0, 1))
        positions[collar, 1] = positions[arm, 1] - rise
    return understand(skeleton.replace(positions=positions, hulls=skeleton.hulls))


def test_a_sloping_collar_bone_takes_its_shoulder_out_and_down(stout):
    binding = slope_collars(stout, 0.1)
    made = swing_arms(binding)
    cleared = clear(binding, made)
    for side in (1, -1):
        (collar,) = binding.body.bones_of(Part.COLLAR, side)
        moves = (cleared.tips - made.tips)[:, collar]
        assert min((side * moves[:, 0]).min(), -moves[:, 1].max()) > 0.01
        assert length(turns(made, cleared)[:, collar]).max() < FURTHEST_DROP + 1e-9
    assert from_spine(binding, cleared, "arm2.L").min() > 0.9 * BELLY
    assert np.degrees(length(np.diff(turns(made, cleared), 2, axis=0))).max() < 1.5
    rigid = binding.body.forward_kinematics(cleared.rotations, cleared.hips)
    np.testing.assert_allclose(cleared.tips, rigid.tips, atol=1e-9)


@pytest.mark.parametrize("rise", [0, -0.03])
def test_a_collar_bone_that_does_not_slope_up_stays(stout, rise):
    binding = slope_collars(stout, rise)
    made = swing_arms(binding)
    change = length(turns(made, clear(binding, made)))
    assert change[:, binding.body.bones_of(Part.COLLAR, 1)].max() < 1e-9 < 0.2 < change.max()


def test_the_collar_bone_of_a_keyed_or_clear_arm_stays(stout, rigs):
    binding, slim = slope_collars(stout, 0.1), slope_collars(rigs["person"], 0.1)
    made, ((left,), (right,)) = swing_arms(binding), (binding.body.bones_of(Part.COLLAR, side) for side in (1, -1))
    change = length(turns(made, clear(binding, made, held=[0, 30])))
    assert change[:31, left].max() < 1e-9 < 0.1 < change[:, right].min()
    made = swing_arms(slim)
    assert clear(slim, made) is made


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(-1, 1))
def test_the_shoulders_move_at_the_rates_given(stout, swing):
    binding = slope_collars(stout, 0.1)
    collars = CollarBones.of(binding, tuple(chain for chain in binding.body.chains if chain.part == Part.ARM))
    shifts, rates = collars.move_shoulders(np.tile(swing + np.array([[-1e-6], [0], [1e-6]]), 2))
    np.testing.assert_allclose(rates[1], (shifts[2] - shifts[0]) / 2e-6, atol=1e-4)

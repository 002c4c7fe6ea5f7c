import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.cleanup.clearance import clear_arms
from rigmate.cleanup.coupled_curves import CoupledCurves
from rigmate.core.arrays import length
from rigmate.core.rotations import from_quaternions, from_vectors, inverse, rotation_between, to_vectors

BELLY = 0.27 + 0.03  # metres from the spine to the middle of an arm that lies on it


def aim_arms(binding, upper, lower):
    """From the directions (F, 3) of the left arm's bones. The right arm mirrors it."""
    body, frames = binding.body, len(upper)
    rotations = np.tile(np.eye(3), (frames, len(body), 1, 1))
    for side in (1, -1):
        bones = [*body.bones_of(Part.ARM, side), *body.bones_of(Part.HAND, side)]
        for bone, way in zip(bones, (upper, lower, lower), strict=True):
            rotations[:, bone] = rotation_between(body.vectors[bone], np.asarray(way, float) * [side, 1, 1])
    return body.forward_kinematics(rotations, np.tile(body.tips[0], (frames, 1)))


def swing_arms(binding, fps=30, seconds=2):
    ahead = 0.5 * np.sin(2 * np.pi * np.arange(seconds * fps + 1) / fps + 1)
    ways = np.column_stack([0 * ahead, -np.ones(len(ahead)), ahead])
    return aim_arms(binding, ways, ways + np.array([0, 0, 0.3]))


def clear(binding, motion, fps=30, loop=False, held=()):
    is_held = np.zeros((len(motion), len(binding.skeleton)), bool)
    is_held[list(held), binding.skeleton.names.index("arm2.L")] = True
    return clear_arms(binding, motion, is_held, fps, loop)


def turns(before, after):
    return to_vectors(after.rotations @ inverse(before.rotations))


def from_spine(binding, motion, name):
    return length(binding.to_rig(motion, 30).positions[:, binding.skeleton.names.index(name)] * [1, 0, 1])


@pytest.mark.parametrize("fps", [12, 24, 30, 120])
def test_swinging_arms_pass_a_belly_smoothly(stout, fps):
    binding = understand(stout)
    made = swing_arms(binding, fps)
    cleared = clear(binding, made, fps)
    for joint in ("arm2.L", "arm2.R", "arm3.L"):
        assert from_spine(binding, made, joint).min() < 0.2
        assert 0.9 * BELLY < from_spine(binding, cleared, joint).min() < 1.7 * BELLY
    assert np.degrees(length(np.diff(turns(made, cleared), 2, axis=0))).max() * (fps / 30) ** 2 < 1.5
    rigid = binding.body.forward_kinematics(cleared.rotations, cleared.hips)
    np.testing.assert_allclose(cleared.tips, rigid.tips, atol=1e-9)


def test_a_slim_body_is_left_as_it_is_until_an_arm_goes_through_it(rigs):
    binding = understand(rigs["person"])
    made = swing_arms(binding)
    assert clear(binding, made) is made
    through = aim_arms(binding, [[-0.4, -1, 0.1]] * 9, [[-0.4, -1, 0.1]] * 9)
    assert from_spine(binding, clear(binding, through), "arm2.L").min() > from_spine(binding, through, "arm2.L").max()


def test_a_loop_closes_in_place_and_speed(stout):
    binding = understand(stout)
    made = swing_arms(binding)
    change = turns(made, clear(binding, made, loop=True))
    assert length(change).max() > 0.2
    np.testing.assert_allclose(change[-1], change[0], atol=1e-9)
    np.testing.assert_allclose(change[[-2, 1]], change[[29, 31]], atol=1e-4)  # the swing repeats in the middle


def test_a_keyed_arm_stays_and_the_other_is_cleared(stout):
    binding = understand(stout)
    made, (left, right) = swing_arms(binding, seconds=3), (binding.body.bones_of(Part.ARM, side)[0] for side in (1, -1))
    change = length(turns(made, clear(binding, made, held=[0, 30])))
    assert change[:31, left].max() < 1e-9
    assert min(change[60:, left].min(), change[:, right].min()) > 0.1
    assert np.degrees(np.abs(np.diff(change[:, left])).max()) < 5


def test_hands_that_meet_inside_a_belly_meet_in_front_of_it(stout):
    binding = understand(stout)
    made = aim_arms(binding, [[0, -1, 0.15]] * 9, [[-0.5, 0, 1]] * 9)
    hands = [binding.body.bones_of(Part.HAND, side)[0] for side in (1, -1)]
    before, after = (each.tips[4, hands] for each in (made, clear(binding, made)))
    assert length(before[0] - before[1]) < 0.06
    assert length(after[0] - after[1]) < 0.08
    assert from_spine(binding, clear(binding, made), "arm2.L").min() > 0.85 * BELLY


@pytest.mark.parametrize("loop", [False, True])
@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(1, 12), st.sampled_from([1, 8, 30, 240]), st.integers(0, 99))
def test_any_motion_gives_a_bounded_turn_of_the_arms_only(stout, loop, frames, fps, seed):
    binding, random = understand(stout), np.random.default_rng(seed)
    body = binding.body
    made = body.forward_kinematics(from_vectors(random.normal(0, 1, (frames, len(body), 3))), np.zeros((frames, 3)))
    change = length(turns(made, clear(binding, made, fps, loop)))
    is_arm = np.isin(range(len(body)), [b for c in body.chains if c.part in (Part.ARM, Part.HAND) for b in c.bones])
    assert change[:, ~is_arm].max() < 1e-9
    assert np.degrees(change.max()) < 110


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("frames", [3, 4, 9])
def test_coupled_curves_agree_with_dense_least_squares(frames, loop):
    random, costs = np.random.default_rng(0), (0.3, 0.7, 1.1)
    rows, goals = random.normal(size=(frames, 2, 3)), random.normal(size=(frames, 2, 1))
    found = CoupledCurves(frames, 3, costs, loop).solve(inverse(rows) @ rows, (inverse(rows) @ goals)[..., 0])
    slopes = (inverse(rows) @ (rows @ found[..., None] - goals))[..., 0]
    for order, cost in enumerate(costs):
        differences = np.diff(np.eye(frames)[np.arange(frames + order * loop) % frames], order, axis=0)
        slopes += cost**2 * differences.T @ differences @ found
    np.testing.assert_allclose(slopes, 0, atol=1e-9)


@pytest.mark.parametrize("prompt", ["dies", "lies down"])
def test_a_fallen_body_lies_on_its_skin(model, stout, prompt):
    def find_lowest(skeleton):
        motion = rigmate.generate(model, skeleton, prompt, seconds=4, seed=0).motion
        trunk = [joint for joint, name in enumerate(stout.names) if "spine" in name]
        skin = (stout.hulls - stout.positions[:, None]) @ inverse(from_quaternions(motion.rotations[-1]))
        return np.nanmin((skin + motion.positions[-1, :, None])[trunk, :, 1])

    assert find_lowest(stout.replace(hulls=None)) < -0.08
    assert -0.04 < find_lowest(stout) < 0.05

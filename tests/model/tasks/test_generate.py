"""The shipped weights, on rigs that they were not trained on."""

import numpy as np
import pytest
import torch

import rigmate
from rigmate.core.errors import InputError
from rigmate.core.rotations import about_y

WALKERS = [("person", "leg2"), ("dog", "hind3")]


def hip_heights_a_second(rig, motion):
    return (motion.positions[-1, 0] - motion.positions[0, 0]) / rig.positions[0, 1] / motion.seconds


@pytest.mark.parametrize(("name", "foot"), WALKERS)
def test_a_walk_goes_forwards_on_alternating_feet(model, rigs, name, foot):
    rig = rigs[name]
    motion = rigmate.generate(model, rig, "walks straight on", seconds=2.8, seed=1).motion
    sideways, _, forward = hip_heights_a_second(rig, motion)
    assert 0.4 < forward < 2.5
    assert abs(sideways) < 0.4 * forward
    left, right = (motion.positions[:, rig.names.index(f"{foot}.{side}"), 2] for side in "LR")
    assert np.count_nonzero(np.diff(left > right)) >= 3


@pytest.mark.parametrize("name", ["person", "dog"])
def test_the_prompt_sets_the_pace(model, rigs, name):
    still, walk, run = (
        hip_heights_a_second(rigs[name], rigmate.generate(model, rigs[name], prompt, seed=2).motion)[2]
        for prompt in ("stands still", "is walking", "is running")
    )
    assert abs(still) < 0.1 < walk < run / 1.5


def test_a_turned_and_scaled_rig_gets_the_same_motion(model, rigs, altered):
    dog, turn = rigs["dog"], 100 * about_y(2.0).T
    turned = altered(dog, positions=dog.positions @ turn, tips=dog.tips @ turn)
    plain, other = (rigmate.generate(model, rig, "trots", seconds=1, seed=3).motion for rig in (dog, turned))
    np.testing.assert_allclose(other.positions, plain.positions @ turn, atol=0.5)


def test_a_seed_repeats_and_another_differs(model, rigs):
    first, again, other = (
        rigmate.generate(model, rigs["person"], "dances", seconds=1, seed=s) for s in np.array([5, 5, 6])
    )
    np.testing.assert_array_equal(first.motion.positions, again.motion.positions)
    assert np.abs(first.motion.positions - other.motion.positions).max() > 0.1


@pytest.mark.slow
def test_a_long_walk_keeps_going_without_a_jolt_between_windows(model, rigs):
    hips = rigmate.generate(model, rigs["person"], "is walking", seconds=10, seed=0).motion.positions[:, 0]
    assert np.linalg.norm(np.diff(hips[::30], axis=0), axis=1).min() > 0.4
    jolts = np.linalg.norm(np.diff(hips, 2, axis=0), axis=1)
    assert jolts.max() < 3 * np.percentile(jolts, 95)


@pytest.mark.slow
def test_after_a_turn_a_long_walk_holds_its_new_course(model, rigs):
    steps = [rigmate.Step("turns left", 2), rigmate.Step("walks forward", 14)]
    hips = rigmate.generate(model, rigs["dog"], steps, seed=0).motion.positions[:, 0]
    x, _, z = np.diff(hips[120::90], axis=0).T
    courses = np.degrees(np.unwrap(np.arctan2(x, z)))
    assert abs(courses[0]) > 30 and np.ptp(courses) < 10


@pytest.mark.parametrize(("seconds", "fps"), [(0.01, 30), (1, 23.976), (3.3, 60), (2.5, 1)])
@pytest.mark.parametrize("name", ["beetle", "eel"])
def test_frames_and_bone_lengths(model, rigs, sliding_joints, name, seconds, fps):
    motion = rigmate.generate(model, rigs[name], seconds=seconds, fps=fps, seed=0).motion
    assert motion.rotations.shape == (round(seconds * fps) + 1, len(rigs[name]), 4)
    assert sliding_joints(rigs[name], motion) <= {"spine0"}


def test_a_rig_that_cannot_travel_says_so(model, rigs, altered, sliding_joints):
    rig = altered(rigs["person"], can_translate=np.zeros(len(rigs["person"])))
    take = rigmate.generate(model, rig, seconds=1)
    assert not sliding_joints(rig, take.motion)
    assert "stays where it is" in take.warnings[0]


def test_a_single_bone_gets_motion_and_a_warning(model):
    take = rigmate.generate(model, rigmate.Skeleton(["Bone"], [-1], [[0, 0, 0]], [[0, 1, 0]]), seconds=1)
    assert np.isfinite(take.motion.positions).all()
    assert "No spine or limbs" in take.warnings[0]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("seconds", 0),
        ("seconds", np.nan),
        ("fps", 1000),
        ("seed", -1),
        ("seed", 1.5),
        ("prompt", "\ud800"),
        ("prompt", "x" * 2001),
    ],
)
def test_a_value_out_of_range_is_named(model, rigs, field, value):
    with pytest.raises(InputError, match=field):
        rigmate.generate(model, rigs["dog"], **{field: value})


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("prompt", ["is walking", pytest.param("", id="unprompted")])
def test_cuda_makes_what_the_cpu_makes(model, rigs, prompt):
    on_gpu = rigmate.load_model(device="cuda")
    takes = [rigmate.generate(each, rigs["person"], prompt, seed=0) for each in (model, on_gpu)]
    np.testing.assert_allclose(takes[1].motion.positions, takes[0].motion.positions, atol=0.05)


@pytest.mark.parametrize("prompt", ["walks forward", "looks around"])
def test_a_lamp_moves_on_a_base_that_stays(model, rigs, prompt):
    take = rigmate.generate(model, rigs["lamp"], prompt, seconds=2, seed=0)
    np.testing.assert_allclose(take.motion.positions[:, :2] - rigs["lamp"].positions[:2], 0, atol=1e-9)
    assert np.ptp(take.motion.positions[:, -1], axis=0).max() > 0.005
    assert np.ptp(take.path.positions, axis=0).max() < 1e-9


def test_arm_spacing_moves_the_hands_out_and_nothing_else(model, rigs):
    person = rigs["person"]
    near, wide = (
        rigmate.generate(model, person, "stands still", seconds=1, seed=0, arm_spacing=degrees).motion.positions
        for degrees in (0, 20)
    )
    moved = {person.names[joint] for joint in np.flatnonzero(np.abs(wide - near).max(axis=(0, 2)) > 1e-9)}
    assert moved == {"arm2.L", "arm2.R", "arm3.L", "arm3.R"}
    left, right = person.names.index("arm3.L"), person.names.index("arm3.R")
    assert ((wide - near)[:, left, 0] > 0.1).all() and ((wide - near)[:, right, 0] < -0.1).all()


@pytest.mark.parametrize("option", [{"fingers": "flat"}, {"arm_spacing": 61}, {"arm_spacing": np.nan}])
def test_faulty_arm_options_are_named(model, rigs, option):
    with pytest.raises(rigmate.RigmateError, match=next(iter(option))):
        rigmate.generate(model, rigs["person"], **option)

"""Loops, sequences and paths, with the shipped weights."""

import numpy as np
import pytest

import rigmate
from rigmate import Key, Path, Step
from rigmate.core.errors import InputError

ALONG = np.linspace(0, 5, 400)
S_CURVE = np.stack([0.7 * np.sin(ALONG / 5 * 2 * np.pi) + 10, 0 * ALONG, ALONG], axis=1)


@pytest.mark.parametrize(("name", "prompt", "seconds", "fps"), [("person", "walks", 2, 24), ("dog", "runs", 1, 30)])
def test_a_travelling_loop_goes_straight_and_has_no_seam(model, rigs, jolt, name, prompt, seconds, fps):
    take = rigmate.generate(model, rigs[name], prompt, seconds=seconds, fps=fps, loop=True, seed=0)
    places, lap = take.motion.positions, take.path.positions[-1] - take.path.positions[0]
    np.testing.assert_allclose(places[-1], places[0] + lap, atol=1e-4)
    assert abs(lap[0]) < 1e-4 and lap[2] > 0.5 and abs(take.path.headings[-1]) < 1e-4
    assert jolt(np.concatenate([places, places[1:] + lap]), [len(places) - 1]) < 1.5


@pytest.mark.parametrize(
    ("name", "prompt", "seconds"), [("person", "turns left", 1.5), ("eel", "swims", 0.1), ("lamp", "nods", 1)]
)
def test_a_loop_in_place_ends_as_it_began(model, rigs, name, prompt, seconds):
    motion = rigmate.generate(model, rigs[name], prompt, seconds=seconds, loop=True, in_place=True, seed=0).motion
    np.testing.assert_allclose(motion.positions[-1], motion.positions[0], atol=1e-7)
    np.testing.assert_allclose(np.abs((motion.rotations[-1] * motion.rotations[0]).sum(axis=1)), 1)


@pytest.mark.parametrize("frame", [0, 14, 36])
def test_a_loop_passes_through_its_key(model, rigs, walk, jolt, frame):
    key = Key(frame, walk.rotations[20], walk.positions[20])
    motion = rigmate.generate(model, rigs["person"], "walks", seconds=1.2, keys=[key], loop=True, seed=0).motion
    np.testing.assert_allclose(motion.positions[frame], key.positions, atol=1e-8)
    first, last = (np.linalg.norm(each[:, None] - each, axis=-1) for each in motion.positions[[0, -1]])
    np.testing.assert_allclose(first, last, atol=1e-6)


def test_a_loop_from_a_pose_does_not_turn(model, rigs, walk):
    key = Key(0, walk.rotations[20], walk.positions[20])
    motion = rigmate.generate(model, rigs["person"], "walks", seconds=1.5, keys=[key], loop=True, seed=0).motion
    assert abs(motion.rotations[0, 0] @ motion.rotations[-1, 0]) > np.cos(np.radians(0.25))


def test_a_control_that_stays_behind_a_travelling_loop_is_no_seam(model, rigs):
    dog, count = rigs["dog"], len(rigs["dog"])
    rig = rigmate.Skeleton(
        [*dog.names, "root", "pole.L"],
        [*np.where(dog.parents < 0, count, dog.parents), -1, count],
        [*dog.positions, (0, 0, 0), (0.1, 0.35, 0.9)],
        [*dog.tips, (0, 0, 0.1), (0.1, 0.35, 1)],
        [1] * count + [0, 0],
    )
    take = rigmate.generate(model, rig, "runs", seconds=1, loop=True, seed=0)
    travel = np.ptp(take.motion.positions[..., 2], axis=0)
    assert travel[0] > 0.5 and travel[-1] == 0
    assert take.warnings == ()


def test_a_loop_whose_end_keys_differ_says_so(model, rigs, walk):
    keys = list(map(Key, [0, 9], walk.rotations[::9], walk.positions[::9]))
    assert "seam" in rigmate.generate(model, rigs["person"], seconds=0.3, keys=keys, loop=True).warnings[0]


def test_a_path_goes_on_from_opening_keys_at_a_low_frame_rate(model, rigs, walk):
    keys = list(map(Key, range(4), walk.rotations[::4], walk.positions[::4] + np.array([5, 0, 0])))
    take = rigmate.generate(model, rigs["person"], seconds=2, fps=7.5, keys=keys, path=Path([[5, 0, 2]]), seed=0)
    assert np.abs(take.motion.positions[:, 0, 0] - 5).max() < 0.15


def test_each_step_of_a_sequence_has_its_time(model, rigs, jolt):
    steps = [Step("stands still", 1.5), Step("runs forward", 2.5)]
    places = rigmate.generate(model, rigs["person"], steps, seed=0).motion.positions
    assert len(places) == 121
    assert abs(places[45, 0, 2] - places[0, 0, 2]) < 0.2 < 1.5 < places[120, 0, 2] - places[90, 0, 2]
    assert jolt(places, [44]) < 1.5


def test_a_walk_stays_on_an_s_curve_at_its_own_pace(model, rigs):
    take = rigmate.generate(model, rigs["person"], "walks", path=Path(S_CURVE, own_pace=True), seed=0)
    gaps = np.linalg.norm((take.motion.positions[:, :1] - S_CURVE)[..., [0, 2]], axis=-1)
    assert max(gaps.min(axis=1).max(), gaps[0, 0], gaps[-1, -1]) < 0.15 * take.understanding.scale
    assert 3 < take.motion.seconds < 10 and not take.warnings


def test_a_path_is_for_the_rigs_own_hips_though_they_lie_ahead_of_the_legs(model, rigs, altered):
    dog = rigs["dog"]
    back = np.array([[0, 0, -0.12 * name.startswith(("hind", "tail"))] for name in dog.names])
    rig = altered(dog, positions=dog.positions + back, tips=dog.tips + back)
    take = rigmate.generate(model, rig, "walks", seconds=1.5, path=Path([[1, 0, 0], [2, 0, 0]]), seed=0)
    ends = take.motion.positions[[0, -1], take.understanding.hips]
    np.testing.assert_allclose(ends[:, [0, 2]], [[1, 0], [2, 0]], atol=0.04)


def test_a_target_behind_is_turned_to_from_where_the_keys_stand(model, rigs, walk):
    keys = list(map(Key, range(5), walk.rotations[30:], walk.positions[30:]))
    take = rigmate.generate(model, rigs["person"], "walks", seconds=3, keys=keys, path=Path([[1, 0, -1]]), seed=0)
    np.testing.assert_allclose(take.motion.positions[:5], walk.positions[30:35], atol=1e-8)
    np.testing.assert_allclose(take.motion.positions[-1, 0, [0, 2]], [1, -1], atol=0.02)
    assert abs(take.path.headings[-1]) > 2


def test_a_path_that_does_not_suit_the_gait_says_so(model, rigs):
    (warning,) = rigmate.generate(model, rigs["person"], "walks", seconds=1, path=Path(S_CURVE), seed=0).warnings
    assert "too fast" in warning


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("lamp", {"path": Path(S_CURVE)}, "cannot travel"),
        ("dog", {"path": Path(S_CURVE), "loop": True}, "loop"),
        ("dog", {"path": Path(1000 * S_CURVE)}, "far too long"),
        ("dog", {"path": Path(1000 * S_CURVE, own_pace=True)}, "would take"),
        ("dog", {"path": Path(S_CURVE), "keys": [Key(9, [[0, 0, 0, 1]], [[0, 1, 0]], [0])]}, "only open"),
        ("dog", {"loop": True, "seconds": 0.05}, "at least 4"),
    ],
)
def test_what_cannot_be_done_is_refused(model, rigs, name, options, message):
    with pytest.raises(InputError, match=message):
        rigmate.generate(model, rigs[name], **options)

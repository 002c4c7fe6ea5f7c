"""Keys, edits and variations, with the shipped weights."""

import numpy as np
import pytest

import rigmate
from rigmate import Key, Motion, Variation
from rigmate.core.errors import InputError
from rigmate.core.rotations import about_y, from_quaternions, from_vectors, to_quaternions


def keys_of(motion, frames, at=None):
    return list(map(Key, at or frames, motion.rotations[frames], motion.positions[frames]))


def assert_met(motion, keys):
    for key in keys:
        joints = list(key.joints or range(len(key.positions)))
        np.testing.assert_allclose(motion.positions[key.frame, joints], key.positions, atol=1e-8)
        turns = from_quaternions(motion.rotations[key.frame, joints])
        np.testing.assert_allclose(turns, from_quaternions(key.rotations), atol=1e-8)


def elsewhere(motion, angle, shift):
    rotations = to_quaternions(about_y(angle) @ from_quaternions(motion.rotations))
    return Motion(motion.fps, rotations, motion.positions @ about_y(angle).T + shift)


@pytest.mark.parametrize("fps", [8, 23.976, 30, 120])
def test_keys_are_met_at_any_rate_and_bones_stay_rigid(model, rigs, walk, sliding_joints, fps):
    keys = keys_of(walk, [0, 11, 40], at=[0, round(0.37 * fps), round(1.33 * fps)])
    motion = rigmate.generate(model, rigs["person"], seconds=1.5, fps=fps, keys=keys, seed=0).motion
    assert_met(motion, keys)
    assert sliding_joints(rigs["person"], motion) == {"spine0"}


@pytest.mark.parametrize("name", ["dog", "eel", "lamp", "person in a gown"])
def test_wild_keys_are_met_translations_and_all(model, rigs, name):
    rig, rng = rigs[name], np.random.default_rng(0)
    turns = to_quaternions(from_vectors(rng.normal(size=(4, len(rig), 3))))
    keys = list(map(Key, [17, 3, 5, 6], turns, rig.positions + rng.normal(0, 0.1, (4, len(rig), 3))))
    motion = rigmate.generate(model, rig, seconds=0.8, keys=keys, seed=0).motion
    assert_met(motion, keys)
    assert np.abs(motion.positions).max() < 10


@pytest.mark.parametrize("gap", [1, 5, 30])
def test_a_gap_is_left_and_joined_without_a_pop(model, rigs, walk, jolt, gap):
    keys = keys_of(walk, [*range(20), *range(20 + gap, 60)])
    motion = rigmate.generate(model, rigs["person"], "walks", seconds=59 / 30, keys=keys, seed=0).motion
    assert jolt(motion.positions, [19, 20 + gap]) < 1.5


def test_the_same_keys_on_a_roof_facing_away_give_the_same_motion(model, rigs, walk):
    here, there = (
        rigmate.generate(model, rigs["person"], "walks", seconds=1, keys=keys_of(each, [0, 1, 2, 30]), seed=0).motion
        for each in (walk, elsewhere(walk, 3.1, [40, 7, -3]))
    )
    np.testing.assert_allclose(there.positions, elsewhere(here, 3.1, [40, 7, -3]).positions, atol=0.05)


def test_one_key_at_the_foot_of_a_ledge_is_not_taken_to_be_under_the_floor(model, rigs, walk):
    keys = keys_of(elsewhere(walk, 0, [0, 0.5, 0]), range(12)) + keys_of(walk, [40])
    motion = rigmate.generate(model, rigs["person"], seconds=4 / 3, keys=keys, seed=0).motion
    assert motion.positions[35:, 0, 1] == pytest.approx(walk.positions[35:41, 0, 1], abs=0.06)


def test_a_key_beyond_the_window_is_walked_to_steadily(model, rigs, walk, jolt):
    keys = keys_of(walk, [0]) + keys_of(elsewhere(walk, np.pi / 2, [4, 0, 5]), [0], at=[180])
    motion = rigmate.generate(model, rigs["person"], "walks", seconds=6, keys=keys, seed=0).motion
    assert_met(motion, keys)
    speeds = np.linalg.norm(np.diff(motion.positions[::30, 0], axis=0), axis=1)
    assert 0.5 < speeds.min() < speeds.max() < 1.8


@pytest.mark.parametrize("count", [1, 2], ids=["alone", "with the hips"])
def test_a_hand_is_reached_for(model, rigs, sliding_joints, count):
    rig = rigs["person"]
    hand = rig.names.index("arm3.L")
    keys = [Key(15, [[0, 0, 0, 1]] * count, [[2.3, 1.6, 0.45], [2, 0.9, 0]][:count], [hand, 0][:count])]
    motion = rigmate.generate(model, rig, "stands still", seconds=1, keys=keys, seed=0).motion
    assert_met(motion, keys)
    forearms = np.linalg.norm(motion.positions[:, hand] - motion.positions[:, hand - 1], axis=1)
    np.testing.assert_allclose(forearms, 0.26, atol=0.003)
    assert sliding_joints(rig, motion) <= {"spine0", "arm3.L"}


@pytest.mark.parametrize("fps", [24, 60])
def test_a_snap_between_two_frames_is_not_taken_for_speed(model, rigs, walk, fps):
    keys = keys_of(walk, [0, 0], at=[0, fps // 2]) + keys_of(
        elsewhere(walk, 0, [0, 0, 0.5]), [0, 0], at=[fps // 2 + 1, fps]
    )
    hips = rigmate.generate(model, rigs["person"], seconds=1, fps=fps, keys=iter(keys), seed=0).motion.positions[:, 0]
    assert 0.49 < np.ptp(hips[:, 2]) < 0.7


def test_a_variation_in_place_stays(model, rigs, walk):
    motion = rigmate.generate(model, rigs["person"], variation=Variation(walk), in_place=True, seed=0).motion
    assert np.ptp(motion.positions[:, 0, 2]) < 0.3


def test_a_keyed_root_carries_the_body(model, rigs):
    person = rigs["person"]
    points = (np.vstack([each, [0, 0, 0]]) for each in (person.positions, person.tips))
    parents = [len(person), *person.parents[1:], -1]
    rig = rigmate.Skeleton([*person.names, "root"], parents, *points, weights=[1] * len(person) + [0])
    keys = [Key(frame, [[0, 0, 0, 1]], [[5, 0, frame / 30]], [len(person)]) for frame in (0, 30)]
    motion = rigmate.generate(model, rig, "walks", seconds=1, keys=keys, seed=0).motion
    assert_met(motion, keys)
    np.testing.assert_allclose(motion.positions[:, 0, [0, 2]], motion.positions[:, -1, [0, 2]], atol=0.2)


def test_joints_outside_the_body_go_from_key_to_key(model, rigs):
    rig = rigs["person in a cape"]
    flap, turns = rig.names.index("flap3.L"), np.zeros((2, len(rig), 3))
    turns[1, flap, 0] = 1
    keys = list(map(Key, [0, 20], to_quaternions(from_vectors(turns)), [rig.positions] * 2))
    rotations = from_quaternions(rigmate.generate(model, rig, seconds=1, keys=keys, seed=0).motion.rotations)
    angles = np.arcsin((rotations[:, flap - 1].swapaxes(1, 2) @ rotations[:, flap])[:, 2, 1])
    assert np.diff(angles[:21]).min() > 0 and abs(angles[-1] - 1) < 0.15


def test_a_cycle_in_place_keeps_its_feet_sliding(model, rigs):
    rig = rigs["person"]
    cycle = rigmate.generate(model, rig, "walks forward", seconds=1.2, loop=True, in_place=True, seed=1).motion
    take = rigmate.generate(model, rig, "walks", seconds=1.2, keys=keys_of(cycle, [0, 9, 18, 27, 36]), seed=0)
    assert "treadmill" in take.warnings[0]
    assert np.ptp(take.motion.positions[:, 0, 2]) < 0.2
    toes = take.motion.positions[:, [rig.names.index(f"leg3.{side}") for side in "LR"]]
    assert np.median(np.diff(toes[..., 2], axis=0).min(axis=1)) * 30 < -0.5


def test_a_stride_that_travels_is_no_treadmill(model, rigs, walk):
    assert not rigmate.generate(model, rigs["person"], seconds=0.4, keys=keys_of(walk, [0, 6, 12]), seed=0).warnings


def test_a_short_shuffle_forwards_is_no_treadmill(model, rigs):
    rig = rigs["person"]
    keys = [Key(frame, [[0, 0, 0, 1]] * len(rig), rig.positions + np.array([0, 0, frame / 55])) for frame in (0, 15)]
    assert not rigmate.generate(model, rig, seconds=0.5, keys=keys, seed=0).warnings


def test_an_edit_changes_the_chosen_joints_in_the_chosen_frames(model, rigs, walk):
    rig = rigs["person"]
    arm = [rig.names.index(name) for name in ("arm1.R", "arm2.R")]
    motion = rigmate.edit(model, rig, walk, "waves", joints=arm, frames=range(15, 65), seed=0).motion
    frames, joints = np.nonzero(np.abs(motion.positions - walk.positions).max(axis=2) > 1e-7)
    assert (frames.min(), frames.max()) == (15, 64)
    assert {rig.names[joint] for joint in joints} == {"arm2.R", "arm3.R"}
    assert np.abs(motion.positions - walk.positions).max() > 0.1
    before, after = (from_quaternions(each.rotations[:, arm[1] : arm[1] + 2]) for each in (walk, motion))
    wrists = [turns[:, 0].swapaxes(1, 2) @ turns[:, 1] for turns in (before, after)]
    np.testing.assert_allclose(*wrists, atol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("prompt", ["waves", "punches", "throws"])
def test_an_arm_follows_its_prompt_between_its_own_keys(model, rigs, walk, jolt, prompt):
    rig = rigs["person"]
    *arm, hand = (rig.names.index(name) for name in ("arm1.R", "arm2.R", "arm3.R"))
    takes = [rigmate.edit(model, rig, walk, prompt, joints=arm, frames=range(15, 65), seed=seed) for seed in range(3)]
    assert np.median([(take.motion.positions - walk.positions)[:, hand, 1].max() for take in takes]) > 0.3
    assert max(jolt(take.motion.positions, [14, 15, 64, 65]) for take in takes) < 1.5


def test_an_extension_goes_on_from_the_last_frame(model, rigs, walk, jolt):
    more = rigmate.extend(model, rigs["person"], walk, "walks", seconds=1, seed=0).motion
    assert len(more) == 31
    np.testing.assert_allclose(more.positions[0], walk.positions[-1], atol=1e-8)
    assert jolt(np.concatenate([walk.positions, more.positions[1:]]), [len(walk) - 1]) < 1.5


def test_a_variation_of_no_strength_is_its_source(model, rigs, walk):
    motion = rigmate.generate(model, rigs["person"], variation=Variation(walk, 0), seed=0).motion
    assert np.abs(motion.positions - walk.positions).max() < 0.005


def test_a_stronger_variation_differs_more_on_the_same_path(model, rigs, walk):
    source = elsewhere(walk, 1.0, [3, 0, 0])
    weak, strong = (
        rigmate.generate(model, rigs["person"], "walks", variation=Variation(source, strength), seed=5).motion.positions
        - source.positions
        for strength in (0.1, 0.9)
    )
    assert 0 < np.abs(weak).mean() < 0.6 * np.abs(strong).mean()
    assert np.abs(strong[:, 0, [0, 2]]).max() < 0.2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frame": 76}, "0 to 75"),
        ({"frame": 0.5}, "frames"),
        ({"frame": 9}, "two keys"),
        ({"joints": [99]}, "does not have"),
        ({"joints": []}, "at least one"),
        ({"joints": None}, "x 4 numbers"),
        ({"rotations": [[0, 0, 0, 0]]}, "length 1"),
        ({"positions": [[0, np.nan, 0]]}, "finite"),
        ({"positions": [[0, 1], [0]]}, "equally long"),
    ],
)
def test_a_faulty_key_is_named(model, rigs, change, message):
    sound = {"frame": 9, "rotations": [[0, 0, 0, 1]], "positions": [[0, 1, 0]], "joints": [0]}
    with pytest.raises(InputError, match=message):
        rigmate.generate(model, rigs["person"], keys=[Key(**sound), Key(**sound | {"frame": 0} | change)])


def test_knees_do_not_bend_backwards_beside_keys_with_straight_legs(model, rigs):
    rig = rigs["person"]
    keys = [Key(20 * n, np.tile([0, 0, 0, 1], (len(rig), 1)), np.add(rig.positions, [0, 0, 0.6 * n])) for n in range(3)]
    places = rigmate.generate(model, rig, "walks", seconds=4 / 3, keys=keys, seed=0).motion.positions
    hip = rig.names.index("leg0.L")
    thighs, shins = np.diff(places[:, hip : hip + 3], axis=1).swapaxes(0, 1)
    assert np.cross(thighs, shins)[:, 0].min() > 0


@pytest.mark.parametrize(("frames", "is_told"), [(18, True), (30, False)])
def test_a_gap_shows_its_own_prompt_or_says_that_it_is_too_short(model, rigs, walk, frames, is_told):
    keys = [rigmate.Key(frame, walk.rotations[frame], walk.positions[frame]) for frame in (0, 10, 10 + frames)]
    steps = [rigmate.Step("", 10 / 30), rigmate.Step("jumps", frames / 30)]
    take = rigmate.generate(model, rigs["person"], steps, seed=1, keys=keys)
    assert any("too close together for 'jumps'" in each for each in take.warnings) == is_told
    assert (take.motion.positions[..., 1].min(axis=1).max() > 0.08) != is_told

"""Gaits between keys that are far apart, with the shipped weights."""

from functools import cache

import numpy as np
import pytest

import rigmate
from rigmate import Key, Motion
from rigmate.core.rotations import from_quaternions, from_vectors, to_quaternions

from .test_keys import assert_met, elsewhere, keys_of


def lead_of_the_left_foot(rig, motion):
    return np.subtract(*motion.positions[:, [rig.names.index("leg2.L"), rig.names.index("leg2.R")], 2].T)


@pytest.mark.parametrize("prompt", ["", "walks"])
@pytest.mark.parametrize(("first", "last"), [(0, 52), (7, 66), (13, 74)])
def test_a_walk_leaves_and_meets_lone_keys_in_step(model, rigs, walk, skating, prompt, first, last):
    rig, keys = rigs["person"], keys_of(walk, [first, last], at=[0, last - first])
    take = rigmate.generate(model, rig, prompt, seconds=(last - first) / 30, keys=keys, seed=2)
    assert_met(take.motion, keys)
    made, real = lead_of_the_left_foot(rig, take.motion), lead_of_the_left_foot(rig, walk)[first : last + 1]
    assert np.corrcoef(made, real)[0, 1] > 0.9
    assert skating(rig, take) < 0.06


def test_a_walk_between_held_poses_starts_and_stops_on_planted_feet(model, rigs, skating):
    rig = rigs["person"]
    pose = rigmate.generate(model, rig, "stands idle", seconds=1, seed=1).motion
    frames = [*range(5), *range(86, 91)]
    keys = [Key(at, pose.rotations[0], pose.positions[0] + [0, 0, 2.7 * (at > 5)]) for at in frames]
    take = rigmate.generate(model, rig, "walks", seconds=3, keys=keys, seed=2)
    speeds = np.diff(take.motion.positions[:, 0, 2])
    assert max(speeds[5], speeds[84]) < 0.6 * np.median(speeds[25:65])
    assert skating(rig, take) < 0.06


@pytest.mark.parametrize(("prompt", "is_kept"), [("", True), ("walks", False)])
def test_an_arm_that_both_keys_hold_out_stays_there_unless_a_prompt_says_how_to_walk(
    model, rigs, walk, prompt, is_kept
):
    rig, keys = rigs["person"], []
    arm = [rig.names.index(f"arm{number}.L") for number in (1, 2, 3)]
    turn = from_vectors(np.array([0, 0, 1.3]))
    for key in keys_of(walk, [0, 66]):
        rotations, positions = key.rotations.copy(), key.positions.copy()
        rotations[arm] = to_quaternions(turn @ from_quaternions(rotations[arm]))
        positions[arm] = positions[arm[0]] + (positions[arm] - positions[arm[0]]) @ turn.T
        keys.append(Key(key.frame, rotations, positions))
    motion = rigmate.generate(model, rig, prompt, seconds=2.2, keys=keys, seed=2).motion
    drops = np.subtract(*motion.positions[:, [arm[0], arm[2]], 1].T)
    sag = drops[25:42].mean() - drops[[0, -1]].mean()
    assert sag < 0.1 if is_kept else sag > 0.25


@pytest.fixture(scope="module")
def block(model, rigs):
    """In-betweens the last poses of two takes, of which the second is moved by some hip heights and turned."""

    @cache
    def pose_of(name, prompt):
        take = rigmate.generate(model, rigs[name], prompt, seconds=3, seed=1)
        positions = take.motion.positions[-1:] - take.motion.positions[-1, 0] * [1, 0, 1]
        return Motion(30, take.motion.rotations[-1:], positions), take.understanding.scale

    def make(name, first, last, place, degrees, seconds, prompt=""):
        (start, scale), (end, _) = pose_of(name, first), pose_of(name, last)
        end = elsewhere(end, np.radians(degrees), scale * np.array([place[0], 0, place[1]]))
        keys = keys_of(start, [0]) + keys_of(end, [0], at=[round(30 * seconds)])
        take = rigmate.generate(model, rigs[name], prompt, seconds=seconds, keys=keys, seed=2)
        assert_met(take.motion, keys)
        return take

    return make


def actions_of(take):
    return {name.partition(":")[0] for name in take.examples}


def share_of_crabbing(take):
    """Of the frames in which it is well under way, those in which it goes over 45° off its facing."""
    steps = np.gradient(take.motion.positions[:, 0], axis=0)[:, [0, 2]] * 30 / take.understanding.scale
    ahead, speeds = from_quaternions(take.motion.rotations[:, 0])[:, [0, 2], 2], np.linalg.norm(steps, axis=1)
    return ((steps * ahead).sum(axis=1) < 0.7 * speeds)[speeds > 0.8].mean()


@pytest.mark.parametrize("name", ["person", "dog"])
def test_a_turn_on_the_spot_is_stepped(block, rigs, soles, skating, name):
    take = block(name, "stands idle", "stands idle", (0, 0), 140, 2.5)
    assert skating(rigs[name], take) < 0.08
    assert np.linalg.norm(np.diff(soles(rigs[name], take), 2, axis=0), axis=-1).max() < 0.2 * take.understanding.scale
    assert np.linalg.norm(take.motion.positions[:, 0, [0, 2]], axis=1).max() < 0.5 * take.understanding.scale


@pytest.mark.parametrize("name", ["person", "dog"])
@pytest.mark.parametrize(("place", "degrees", "prompt"), [((0.3, -4), 175, ""), ((-4, 0), -90, "walks")])
def test_a_body_turns_to_face_where_it_must_go(block, rigs, skating, name, place, degrees, prompt):
    take = block(name, "stands idle", "stands idle", place, degrees, 5, prompt)
    assert share_of_crabbing(take) < 0.2
    assert skating(rigs[name], take) < 0.08
    assert not take.warnings


@pytest.mark.parametrize("seconds", [5, 9])
def test_a_person_walks_to_a_seated_key_and_only_then_sits_down(block, seconds):
    take = block("person", "stands idle", "sits down", (0.5, 3), 170, seconds)
    hips = take.motion.positions[:, 0] / take.understanding.scale
    is_far = np.linalg.norm((hips - hips[-1])[:, [0, 2]], axis=1) > 0.8
    assert actions_of(take) >= {"walk", "turn", "sit down"}
    assert hips[is_far, 1].min() > 0.88 * hips[0, 1]
    assert share_of_crabbing(take) < 0.2


@pytest.mark.parametrize(
    ("first", "distance", "prompt"), [("stands idle", 3, ""), ("stands idle", 3, "walks"), ("sits down", 1.4, "")]
)
def test_keys_that_face_one_way_keep_the_body_facing_it(block, rigs, soles, first, distance, prompt):
    take = block("person", first, "stands idle", (0, -distance), 0, 4, prompt)
    assert from_quaternions(take.motion.rotations[:, 0])[:, 2, 2].min() > 0.8
    assert np.linalg.norm(np.diff(soles(rigs["person"], take), 2, axis=0), axis=-1).max() < 0.2


def test_a_body_that_must_walk_forward_to_a_key_behind_it_turns_round(block):
    assert share_of_crabbing(block("person", "stands idle", "stands idle", (0, -6), 0, 8, "walks forward")) < 0.2


@pytest.mark.parametrize(("pose", "seconds"), [("crouches", 6), ("lies down", 12)])
def test_between_far_keys_in_one_low_posture_a_person_rises_and_sinks_again(block, pose, seconds):
    take = block("person", pose, pose, (3, 4), 90, seconds)
    hips = take.motion.positions[:, 0] / take.understanding.scale
    assert hips[:, 1].max() > 0.9 and hips[-15:, 1].max() < 0.8 and share_of_crabbing(take) < 0.3


def test_a_gap_that_is_too_short_for_its_way_is_no_sprint_and_is_told(block):
    take = block("person", "stands idle", "stands idle", (-3, 1), 90, 2)
    assert np.linalg.norm(np.diff(take.motion.positions[:, 0], axis=0), axis=1).max() * 30 < 4
    assert "too little time" in " ".join(take.warnings)


@pytest.mark.parametrize("prompt", ["turns right", "sits down twice"])
def test_a_side_or_a_count_that_the_keys_overrule_is_told(block, prompt):
    assert "The keys decide" in " ".join(block("person", "stands idle", "sits down", (0.5, 4), 170, 7, prompt).warnings)


def test_a_transition_goes_in_the_gap_whose_keys_call_for_it(model, rigs, skating):
    rig, keys = rigs["person"], []
    for prompt, frame, degrees, place in [("stands", 0, 0, 0), ("stands", 150, 180, 0), ("sits down", 270, 90, -3)]:
        motion = rigmate.generate(model, rig, prompt, seconds=3, seed=1).motion
        pose = Motion(30, motion.rotations[-1:], motion.positions[-1:] - motion.positions[-1, 0] * [1, 0, 1])
        keys += keys_of(elsewhere(pose, np.radians(degrees), np.array([place, 0, -4 * bool(frame)])), [0], at=[frame])
    take = rigmate.generate(model, rig, "walks over and sits down", seconds=9, keys=keys, seed=2)
    heights = take.motion.positions[:, 0, 1]
    assert heights[:200].min() > 0.85 * heights[0] and skating(rig, take) < 0.08


def test_a_walker_leaves_its_key_turning_evenly(block):
    left = from_quaternions(block("dog", "walks", "stands idle", (1.3, -0.5), -120, 3).motion.rotations[:12, 0])[..., 0]
    assert np.degrees(np.abs(np.diff(np.unwrap(np.arctan2(-left[:, 2], left[:, 0])), 2))).max() < 7


def test_a_dog_that_creeps_between_near_keys_stays_on_the_floor(block, rigs, soles):
    take = block("dog", "walks", "stands idle", (0.3, -0.4), 30, 5, "walks")
    assert soles(rigs["dog"], take)[..., 1].min(axis=1).max() < 0.2 * take.understanding.scale


def test_a_prompt_that_asks_for_more_than_getting_there_is_followed(block):
    assert "jump" in actions_of(block("person", "stands idle", "stands idle", (0, 0), 120, 2.5, "jumps"))

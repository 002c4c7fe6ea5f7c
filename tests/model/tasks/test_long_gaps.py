"""Gaits between keys that are far apart, with the shipped weights."""

import numpy as np
import pytest

import rigmate
from rigmate import Key
from rigmate.core.rotations import from_quaternions, from_vectors, to_quaternions

from .test_keys import assert_met, keys_of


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

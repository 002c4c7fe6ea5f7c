"""A root bone with stray skin goes along with the body."""

import numpy as np
import pytest

import rigmate
from rigmate.core.arrays import HORIZONTAL, length
from rigmate.tasks.source import Source


def add_root(rig, weight):
    parents = [*np.where(rig.parents < 0, len(rig), rig.parents), -1]
    places = [*rig.positions, (0, 0, 0)], [*rig.tips, (0, 0.2, 0)]
    return rigmate.Skeleton([*rig.names, "root"], parents, *places, weights=[100] * len(rig) + [weight])


@pytest.fixture(scope="module")
def dog(rigs):
    return add_root(rigs["dog"], 0.5)


@pytest.fixture(scope="module")
def run(model, dog):
    return rigmate.generate(model, dog, "runs", seconds=2, turn=90, seed=0)


def assert_goes_along(skeleton, motion):
    hips, root = motion.positions[:, 0], motion.positions[:, -1]
    built = length((skeleton.positions[0] - skeleton.positions[-1]) * HORIZONTAL)
    assert length(hips[-1] - hips[0]) > 0.5
    assert length((hips - root) * HORIZONTAL) == pytest.approx(built, abs=0.15)
    assert root[:, 1] == pytest.approx(0, abs=1e-6)


def test_in_a_take_and_its_extension(model, dog, run):
    assert run.understanding.root == len(dog) - 1
    assert_goes_along(dog, run.motion)
    further = rigmate.extend(model, dog, run.motion, "runs", seconds=2, seed=0).motion
    assert_goes_along(dog, further)
    np.testing.assert_allclose(further.positions[0], run.motion.positions[-1], atol=1e-6)


def test_before_a_key_on_the_last_frame(model, dog, run):
    key = rigmate.Key(60, run.motion.rotations[60], run.motion.positions[60])
    assert_goes_along(dog, rigmate.generate(model, dog, "runs", seconds=2, keys=[key], seed=0).motion)


def test_in_a_transfer_and_a_set(model, rigs, dog):
    walk = rigmate.generate(model, rigs["person"], "walks", seconds=2, seed=0).motion
    assert_goes_along(dog, rigmate.transfer(Source(rigs["person"], walk), dog).motion)
    assert_goes_along(dog, rigmate.locomotion_set(model, dog, seed=0)["Run Forward"].motion)


def test_a_copy_keeps_its_sources_own_root(dog, run):
    positions = run.motion.positions.copy()
    positions[:, -1, 1] += np.linspace(0, 0.3, len(positions))
    copy = rigmate.transfer(Source(dog, rigmate.Motion(30, run.motion.rotations, positions)), dog).motion
    assert copy.positions[:, -1] == pytest.approx(positions[:, -1], abs=1e-3)


def test_a_root_without_skin_stays(model, rigs):
    walk = rigmate.generate(model, add_root(rigs["dog"], 0), "walks", seconds=1, seed=0).motion
    assert walk.positions[:, -1] == pytest.approx(0, abs=1e-6)

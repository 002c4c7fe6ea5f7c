"""Rigs whose rest pose does not stand."""

import numpy as np
import pytest

import rigmate
from rigmate import Corrections, Key, Motion
from rigmate.core.rotations import from_quaternions, from_vectors, rotate, rotation_between, to_quaternions

TURNS = {"upside down": (0, 0, np.pi), "on its back": (-np.pi / 2, 0, 0), "on its side": (0, 0, np.pi / 2)}


def laid(skeleton, how):
    turn = from_vectors(np.array(TURNS[how])).round()
    return skeleton.replace(positions=skeleton.positions @ turn.T, tips=skeleton.tips @ turn.T), turn


def along_own_axes(skeleton):
    """Every bone rests along X, and one pose stands the body up."""
    turns, heads = (
        rotation_between(skeleton.tips - skeleton.positions, np.array([1.0, 0, 0])),
        skeleton.positions.copy(),
    )
    for joint in skeleton.order:
        if (parent := skeleton.parents[joint]) >= 0:
            heads[joint] = heads[parent] + turns[parent] @ (skeleton.positions[joint] - skeleton.positions[parent])
    pose = Motion(30, to_quaternions(turns.swapaxes(1, 2)[None]), skeleton.positions[None])
    return skeleton.replace(positions=heads, tips=heads + rotate(turns, skeleton.tips - skeleton.positions), poses=pose)


def tips_of(skeleton, motion):
    return motion.positions + rotate(from_quaternions(motion.rotations), skeleton.tips - skeleton.positions)


def walk(model, skeleton, **options):
    return rigmate.generate(model, skeleton, "walks", seconds=1, seed=3, **options).motion


@pytest.mark.parametrize("how", TURNS)
@pytest.mark.parametrize("rig", ["person", "dog"])
def test_up_is_found(rigs, rig, how):
    skeleton, turn = laid(rigs[rig], how)
    understood = rigmate.inspect(skeleton.replace(names=[""] * len(skeleton)))
    assert (understood.summary, understood.up) == (rigmate.inspect(rigs[rig]).summary, tuple(turn[:, 1]))


@pytest.mark.parametrize("how", TURNS)
def test_a_rig_that_was_exported_with_another_axis_walks_upright_from_its_origin(model, rigs, how):
    skeleton, _ = laid(rigs["person"], how)
    own, plain = tips_of(skeleton, walk(model, skeleton)), tips_of(rigs["person"], walk(model, rigs["person"]))
    np.testing.assert_allclose(own, plain, atol=0.03)


def test_up_can_be_declared(rigs):
    skeleton, turn = laid(rigs["lamp"], "on its side")
    understood = rigmate.inspect(skeleton, Corrections(up=turn[:, 1]))
    assert (understood.plan, understood.up) == ("fixed", tuple(turn[:, 1]))
    assert rigmate.inspect(rigs["person"], Corrections(up=(0, -1, 0))).up == (0, -1, 0)


@pytest.mark.parametrize("rig", ["person", "dog"])
def test_bones_along_their_own_axes_move_as_the_standing_rig_does(model, rigs, rig):
    skeleton = along_own_axes(rigs[rig])
    assert not rigmate.inspect(skeleton).warnings
    np.testing.assert_allclose(
        tips_of(skeleton, walk(model, skeleton)), tips_of(rigs[rig], walk(model, rigs[rig])), atol=1e-3
    )


def test_without_a_pose_such_a_rig_gets_a_doubt(rigs):
    understood = rigmate.inspect(along_own_axes(rigs["person"]).replace(poses=None))
    assert understood.doubts[0].topic == "pose"


def test_keys_count_from_the_rigs_own_rest_pose(model, rigs):
    skeleton = along_own_axes(rigs["person"])
    given = walk(model, skeleton)
    keyed = walk(model, skeleton, keys=[Key(10, given.rotations[20], given.positions[20])])
    np.testing.assert_allclose(tips_of(skeleton, keyed)[10], tips_of(skeleton, given)[20], atol=1e-4)


@pytest.mark.parametrize("fault", ["hangs from the origin", "Z up", "along its own axes"])
def test_a_source_takes_its_floor_and_up_from_its_clip(model, rigs, fault):
    person = source = rigs["person"]
    clip = plain = walk(model, person)
    if fault == "hangs from the origin":
        source = person.replace(
            positions=person.positions - person.positions[0], tips=person.tips - person.positions[0]
        )
    elif fault == "Z up":
        source, turn = laid(person, "on its back")
        rotations = to_quaternions(turn @ from_quaternions(plain.rotations) @ turn.T)
        clip = Motion(plain.fps, rotations, plain.positions @ turn.T)
    else:
        source = along_own_axes(person)
        clip, source = walk(model, source), source.replace(poses=None)
    moved = rigmate.transfer(rigmate.Source(source, clip), person).motion
    np.testing.assert_allclose(moved.positions[..., 1], plain.positions[..., 1], atol=0.07)

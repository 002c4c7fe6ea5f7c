from functools import partial

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.body import Part
from rigmate.anatomy.understand import understand
from rigmate.cleanup.clearance import clear_arms
from rigmate.cleanup.shoulder_slides import FURTHEST_SLIDE, ShoulderSlides
from rigmate.core.arrays import length
from rigmate.core.skeleton import Skeleton

from .test_clearance import BELLY, aim_arms, clear, from_spine, swing_arms, turns

ARM_RADIUS = 0.04


@pytest.fixture(scope="module")
def collarless(stout):
    kept = [joint for joint, name in enumerate(stout.names) if not name.startswith("arm0")]
    holders = [parent if parent < 0 or parent in kept else stout.parents[parent] for parent in stout.parents[kept]]
    parents = [kept.index(holder) if holder >= 0 else -1 for holder in holders]
    names = [stout.names[joint] for joint in kept]
    return Skeleton(names, parents, stout.positions[kept], stout.tips[kept], hulls=stout.hulls[kept])


def slide(binding, motion, loop=False, held=()):
    is_held, slides = np.zeros((len(motion), len(binding.skeleton)), bool), ShoulderSlides()
    is_held[list(held), binding.skeleton.names.index("arm2.L")] = True
    turned = clear_arms(binding, motion, is_held, 30, loop, slides)
    return slides.add_to(binding.body, turned)


def move_shoulder(binding, before, after, side="L"):
    """(F, 3) in metres, on the rig."""
    joint = binding.skeleton.names.index(f"arm1.{side}")
    return (binding.to_rig(after, 30).positions - binding.to_rig(before, 30).positions)[:, joint]


def test_a_shoulder_with_no_collar_bone_slides_out_and_its_arm_hangs_lower(collarless, sliding_joints):
    binding = understand(collarless)
    made = swing_arms(binding)
    slid = slide(binding, made)
    for side, sign in (("L", 1), ("R", -1)):
        moves = move_shoulder(binding, made, slid, side)
        assert 0.01 < (sign * moves[:, 0]).min() < length(moves).max() < 1.05 * FURTHEST_SLIDE * ARM_RADIUS
        assert length(np.diff(moves, 2, axis=0)).max() < 0.002
    assert from_spine(binding, slid, "arm2.L").min() > 0.9 * BELLY
    assert length(turns(made, slid)).mean() < 0.9 * length(turns(made, clear(binding, made))).mean()
    assert sliding_joints(collarless, binding.to_rig(slid, 30)) - {"spine0"} == {"arm1.L", "arm1.R"}


def test_no_shoulder_slides_that_has_a_collar_bone_is_connected_or_has_no_skin(stout, collarless):
    connected = collarless.replace(can_translate=collarless.parents < 0, hulls=collarless.hulls)
    for binding in map(understand, (stout, connected, collarless.replace(hulls=None))):
        made = aim_arms(binding, [[-0.4, -1, 0.1]] * 9, [[-0.4, -1, 0.1]] * 9)
        np.testing.assert_array_equal(slide(binding, made).tips, clear(binding, made).tips)


def test_a_keyed_shoulder_stays_and_a_loop_closes(collarless):
    binding = understand(collarless)
    made = swing_arms(binding)
    keyed = slide(binding, made, held=[0, 30])
    left, right = (length(move_shoulder(binding, made, keyed, side)) for side in "LR")
    assert left[:31].max() < 1e-9 < 0.01 < right.min()
    moves = move_shoulder(binding, made, slide(binding, made, loop=True))
    np.testing.assert_allclose(moves[-1], moves[0], atol=1e-9)


def test_hands_still_meet(collarless):
    binding = understand(collarless)
    made = aim_arms(binding, [[0, -1, 0.15]] * 9, [[-0.5, 0, 1]] * 9)
    slid = slide(binding, made)
    left, right = (slid.tips[4, binding.body.bones_of(Part.HAND, side)[0]] for side in (1, -1))
    assert length(move_shoulder(binding, made, slid)).min() > 0.01
    assert length(left - right) < 0.08


def test_a_take_keeps_its_slides_through_a_look_and_meets_a_pin(model, collarless, sliding_joints):
    wrist, place = collarless.names.index("arm3.L"), np.array([0.4, 1.3, 0.3])
    directed = {"look_at": [rigmate.LookAt([2, 2, 2], (0, 60))], "pins": [rigmate.Pin(wrist, place, (0, 60))]}
    motion = rigmate.generate(model, collarless, "stands idle", seconds=2, seed=0, **directed).motion
    assert sliding_joints(collarless, motion) - {"spine0"} == {"arm1.R"}
    assert length(motion.positions[:, wrist] - place).max() < 0.005


@pytest.fixture(scope="module")
def idle(model, collarless):
    return rigmate.generate(model, collarless, "stands idle", seconds=2, seed=0).motion


def measure_widening(skeleton, motion):
    """(F,): of the shoulders, against the rest pose."""
    left, right = (skeleton.names.index(f"arm1.{side}") for side in "LR")
    return length(motion.positions[:, left] - motion.positions[:, right]) - length(
        skeleton.positions[left] - skeleton.positions[right]
    )


@pytest.mark.parametrize("way", ["keys", "a faint variation", "a strong variation", "transfer"])
def test_a_slide_that_is_given_is_neither_doubled_nor_lost(model, collarless, idle, way):
    generate = partial(rigmate.generate, model, collarless, "stands idle", seconds=2, seed=1)
    take = {
        "keys": lambda: generate(keys=[rigmate.Key(f, idle.rotations[f], idle.positions[f]) for f in (0, 60)]),
        "a faint variation": lambda: generate(variation=rigmate.Variation(idle, 0.1)),
        "a strong variation": lambda: generate(variation=rigmate.Variation(idle, 0.6)),
        "transfer": lambda: rigmate.transfer(rigmate.Source(collarless.replace(hulls=None), idle), collarless),
    }[way]()
    given = measure_widening(collarless, idle)
    assert given.min() > 0.02
    np.testing.assert_allclose(measure_widening(collarless, take.motion), given, atol=0.2 * given.min())

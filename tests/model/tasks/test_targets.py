import numpy as np
import pytest

import rigmate
from rigmate import Key, LookAt, Pin
from rigmate.core.errors import InputError
from rigmate.core.rotations import from_quaternions

HAND, FOOT, HEAD = "arm3.R", "leg2.L", "spine4"


def sharpest(take, joint):
    return np.linalg.norm(np.diff(take.motion.positions[:, joint], 2, axis=0), axis=-1).max()


@pytest.mark.parametrize(
    ("rig", "bone", "place", "steps"),
    [
        ("person", HAND, [-0.25, 0.85, 0.45], False),
        ("person", HAND, [-0.2, 0.3, 0.4], False),
        ("person", HAND, [-0.8, 1.2, 1.5], True),
        ("person", FOOT, [0.1, 0.3, 0.25], False),
        ("person", "arm2.R", [-0.3, 1.2, 0.2], False),
        ("dog", "tail2", [0.15, 0.65, -0.5], False),
        ("lamp", "part3", [0.15, 0.55, 0.2], False),
    ],
)
def test_a_pin_holds_and_is_eased(model, rigs, rig, bone, place, steps):
    joint = rigs[rig].names.index(bone)
    take = rigmate.generate(model, rigs[rig], "idles", seconds=3.5, seed=1, pins=[Pin(joint, place, (60, 80))])
    assert np.abs(take.motion.positions[60:81, joint] - place).max() < 0.005 * take.understanding.scale
    assert sharpest(take, joint) < 0.04
    assert (take.motion.positions[70, 0, 2] - take.motion.positions[0, 0, 2] > 0.5) == steps
    assert not any("pin" in each for each in take.warnings)


def test_an_animal_whose_hip_bone_is_mid_back_does_not_walk_off_to_a_pin_that_it_is_at(model, rigs, altered):
    dog = rigs["dog"]
    positions = dog.positions.copy()
    positions[0], head = dog.positions[2], dog.names.index(HEAD)
    cow = altered(dog, positions=positions)
    take = rigmate.generate(model, cow, "stands", seconds=3, seed=0, pins=[Pin(head, positions[head], (65, 89))])
    assert not [each for each in take.warnings if "reach" in each]
    assert np.ptp(take.motion.positions[:, 0], axis=0).max() < 0.1


def test_two_hands_follow_a_moving_thing_while_the_feet_stay(model, rigs, skating):
    person, way = rigs["person"], np.linspace([0, 0.7, 0.45], [0, 1.3, 0.4], 41)
    pins = [
        Pin(person.names.index(f"arm3.{side}"), np.add(way, [x, 0, 0]), (20, 60))
        for side, x in (("L", 0.2), ("R", -0.2))
    ]
    take = rigmate.generate(model, person, "stands", seed=1, pins=pins)
    for pin in pins:
        assert np.abs(take.motion.positions[20:61, pin.joint] - pin.position).max() < 0.005
    assert skating(person, take) == 0


def test_a_knee_on_the_floor_folds_its_shin_back(model, rigs):
    pin = Pin(rigs["person"].names.index("leg1.L"), [0.1, 0.08, 0.1], (40, 50))
    take = rigmate.generate(model, rigs["person"], "stands", seconds=2, seed=1, pins=[pin])
    assert take.motion.positions[..., 1].min() > -0.03


def test_a_pin_that_is_out_of_reach_is_told(model, rigs):
    pin = Pin(rigs["person"].names.index(HAND), [0, 3, 0.3], (20, 30))
    [warning] = rigmate.generate(model, rigs["person"], "stands", seconds=1.5, seed=1, pins=[pin]).warnings
    assert f"{HAND!r} is out of reach from 0.7 s to 1.0 s" in warning


def test_a_loop_with_a_pin_over_its_seam_closes(model, rigs):
    pin = Pin(rigs["person"].names.index(HAND), [-0.2, 1.2, 0.3], (0, 10))
    take = rigmate.generate(model, rigs["person"], "stands", seed=1, loop=True, pins=[pin])
    np.testing.assert_allclose(take.motion.positions[-1], take.motion.positions[0], atol=2e-3)


@pytest.mark.parametrize(("prompt", "stays"), [("", True), ("waves the right hand", False)])
def test_a_hand_that_is_keyed_in_one_place_stays_unless_a_prompt_takes_it_away(model, rigs, walk, prompt, stays):
    hand = rigs["person"].names.index(HAND)
    keys = [Key(frame, walk.rotations[10], walk.positions[10]) for frame in (0, 75)]
    take = rigmate.generate(model, rigs["person"], prompt, seed=1, keys=keys)
    assert (np.abs(take.motion.positions[:, hand] - walk.positions[10, hand]).max() < 0.005) == stays


def test_a_hand_stays_on_a_table_while_the_body_moves_between_keys(model, rigs):
    person, place = rigs["person"], [-0.3, 1.0, 0.3]
    hand = person.names.index(HAND)
    sat = rigmate.generate(model, person, "crouches", seed=1, pins=[Pin(hand, place, (0, 75))]).motion
    keys = [Key(frame, sat.rotations[own], sat.positions[own]) for frame, own in ((0, 0), (40, 75))]
    take = rigmate.generate(model, person, "crouches", seconds=40 / 30, seed=2, keys=keys)
    assert np.abs(sat.positions[0, 0] - sat.positions[75, 0]).max() > 0.1
    assert np.abs(take.motion.positions[:, hand] - place).max() < 0.01


@pytest.mark.parametrize(("rig", "prompt"), [("person", "walks"), ("dog", "stands")])
def test_the_head_looks_at_one_thing_and_then_another_and_the_spine_helps(model, rigs, rig, prompt):
    looks = [LookAt([6, 2, 5], (15, 40)), LookAt([-5, 0, 6], (55, 75))]
    plain, take = (rigmate.generate(model, rigs[rig], prompt, seed=1, look_at=each).motion for each in ((), looks))
    head, chest = rigs[rig].names.index(HEAD), rigs[rig].names.index("spine2")
    ahead = from_quaternions(take.rotations[:, head])[..., 2]
    for look in looks:
        frames = slice(look.frames[0], look.frames[1] + 1)
        lines = look.position - take.positions[frames, head]
        assert ((lines * ahead[frames]).sum(axis=1) / np.linalg.norm(lines, axis=1)).min() > np.cos(np.radians(5))
    assert np.degrees(np.linalg.norm(np.diff(ahead, 2, axis=0), axis=1)).max() < 4
    assert np.abs(take.rotations[30, chest] - plain.rotations[30, chest]).max() > 0.01


def test_a_target_behind_the_head_is_told(model, rigs):
    take = rigmate.generate(model, rigs["person"], "stands", seconds=1, seed=1, look_at=[LookAt([0, 1.6, -3], (0, 30))])
    assert "cannot turn to its target" in take.warnings[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pins": [Pin(99, [0, 0, 0], (0, 1))]}, "does not have"),
        ({"pins": [Pin(1, [0, 0, 0], (9, 2))]}, "a first and a last"),
        ({"pins": [Pin(1, [0, 0, 0], (0, 76))]}, "from 0 to 75"),
        ({"pins": [Pin(1, np.zeros((4, 3)), (0, 9))]}, "each of its 10 frames"),
        ({"pins": [Pin(1, [0, 0, 0], (0, 9)), Pin(1, [1, 0, 0], (5, 20))]}, "two pins on frame 5"),
        ({"look_at": [LookAt([0, 0, 1], (0, 0))] * 65}, "at most 64"),
    ],
)
def test_bad_targets_are_refused(model, rigs, options, words):
    with pytest.raises(InputError, match=words):
        rigmate.generate(model, rigs["person"], "stands", **options)

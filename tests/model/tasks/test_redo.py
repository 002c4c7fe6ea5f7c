"""One part of a motion, made anew around the rest."""

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.local_poses import to_local
from rigmate.core.errors import InputError
from rigmate.core.rotations import from_quaternions

IN_TIME = np.cos(2 * np.pi / 10)  # the correlation of two swings that are a tenth of a cycle apart


def track(rig, motion, name, against="spine0"):
    return motion.positions[:, rig.names.index(name)] - motion.positions[:, rig.names.index(against)]


def agreement(rig, old, new, left, right):
    """The correlation of how far the one joint is ahead of the other."""
    return np.corrcoef([track(rig, motion, left, right)[:, 2] for motion in (old, new)])[0, 1]


def in_place(motion):
    travel = np.linspace(0, 1, len(motion))[:, None] * (motion.positions[-1, 0] - motion.positions[0, 0]) * [1, 0, 1]
    return rigmate.Motion(motion.fps, motion.rotations, motion.positions - travel[:, None])


def names_of(rig, part):
    return {rig.names[joint] for each in rigmate.inspect(rig).parts if each.name == part for joint in each.joints}


def test_a_rig_lists_the_parts_that_it_has(rigs):
    person, dog = ([part.name for part in rigmate.inspect(rigs[name]).parts] for name in ("person", "dog"))
    assert person == ["legs", "arms", "left arm", "right arm", "head"]
    assert dog == ["legs", "hind legs", "front legs", "tail", "head"]
    assert names_of(rigs["person"], "left arm") == {f"arm{number}.L" for number in range(4)}
    assert {name[:4] for name in names_of(rigs["dog"], "front legs")} == {"fore"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"part": "tail"}, "has no tail. It has: legs, arms"),
        ({"part": "nose"}, "must be one of legs"),
        ({"part": "legs", "joints": [1]}, "not both"),
    ],
)
def test_a_wrong_part_is_refused(model, rigs, walk, options, message):
    with pytest.raises(InputError, match=message):
        rigmate.edit(model, rigs["person"], walk, "waves", **options)


@pytest.mark.parametrize("prompt", ["marches", "limps", ""])
def test_new_legs_keep_time_with_the_arms_and_the_rest_stays(model, rigs, walk, skating, prompt):
    rig = rigs["person"]
    take = rigmate.edit(model, rig, walk, prompt, part="legs", seed=3)
    assert agreement(rig, walk, take.motion, "leg2.L", "leg2.R") > IN_TIME
    assert skating(rig, take) < 0.1
    old, new = (to_local(rig.parents, from_quaternions(each.rotations), each.positions) for each in (walk, take.motion))
    changed = np.abs(new[0] - old[0]).max(axis=(0, 2, 3)) + np.abs(new[1] - old[1]).max(axis=(0, 2)) > 1e-9
    assert set(np.array(rig.names)[changed]) == names_of(rig, "legs")


def test_new_arms_keep_time_with_the_legs(model, rigs, walk):
    motion = rigmate.edit(model, rigs["person"], walk, "jogs", part="arms", seed=1).motion
    assert agreement(rigs["person"], walk, motion, "arm3.L", "arm3.R") > 0.7


def test_new_legs_go_on_stepping_in_a_walk_in_place(model, rigs, walk):
    rig, source = rigs["person"], in_place(walk)
    motion = rigmate.edit(model, rig, source, "marches", part="legs", seed=0).motion
    assert agreement(rig, source, motion, "leg2.L", "leg2.R") > IN_TIME
    assert np.ptp(track(rig, motion, "leg2.L")[:, 2]) > 0.4
    new_knee, old_knee = (track(rig, each, "leg1.L")[:, 1].max() for each in (motion, source))
    assert new_knee > old_knee + 0.05


def test_new_hind_legs_reach_the_floor_under_hips_that_stay_high(model, rigs):
    rig = rigs["dog"]
    source = rigmate.generate(model, rig, "walks", seed=0).motion
    paws = rigmate.edit(model, rig, source, "sneaks", part="hind legs", seed=0).motion.positions
    assert np.percentile(paws[:, rig.names.index("hind3.L"), 1], 30) < 0.05


@pytest.mark.parametrize(("part", "hand"), [("left arm", "arm3.L"), ("right arm", "arm3.R")])
def test_a_gesture_is_made_by_the_free_arm_within_a_second(model, rigs, walk, part, hand):
    rig = rigs["person"]
    take = rigmate.edit(model, rig, walk, "punches with the left hand", part=part, frames=range(20, 52), seed=0)
    reach = track(rig, take.motion, hand, hand.replace("3", "1"))
    sideways, up, ahead = reach[reach[:, 2].argmax()]
    assert ahead > 0.42 and abs(sideways) < 0.15 and abs(up) < 0.25
    assert any("Only the right side" in each for each in take.warnings) == (part == "right arm")


@pytest.mark.parametrize(
    ("fps", "count", "frames"), [(24, 46, None), (25, 42, None), (24, 60, range(3, 50)), (10, 22, None)]
)
def test_a_part_is_redone_whatever_the_frame_rate_and_length(model, rigs, fps, count, frames):
    rig = rigs["person"]
    walk = rigmate.generate(model, rig, "walks", seconds=(count - 1) / fps, fps=fps, seed=1).motion
    take = rigmate.edit(model, rig, in_place(walk), "waves", part="left arm", frames=frames, seed=1)
    assert track(rig, take.motion, "arm3.L", "arm1.L")[:, 1].max() > 0 and not take.warnings
    (warning,) = rigmate.edit(model, rig, walk, "waves", part="head", frames=frames, seed=0).warnings
    assert "made with the arms, which this edit keeps" in warning


def test_a_gesture_of_bones_that_are_kept_gets_a_warning(model, rigs, walk):
    (warning,) = rigmate.edit(model, rigs["person"], walk, "waves", part="head", seed=0).warnings
    assert "made with the arms, which this edit keeps" in warning


def test_an_action_that_the_free_bones_do_not_show_gets_a_warning(model, rigs, walk):
    (warning,) = rigmate.edit(model, rigs["person"], walk, "jumps", part="arms", seed=0).warnings
    assert "no sign of 'jump'" in warning

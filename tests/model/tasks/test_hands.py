"""Automatic fingers, with the shipped hand network."""

import numpy as np
import pytest

import rigmate
from rigmate.anatomy.fingers import Fingers
from rigmate.anatomy.understand import understand
from rigmate.core.constraints import Step
from rigmate.core.rotations import about_y, from_quaternions
from rigmate.tasks.pipeline.hands import Acted, pose_with_hands
from rigmate.tasks.pipeline.keyframes import Keyframes, apply_keyframes
from rigmate.tasks.source import Source
from rigmate.training.hands.keyed_fingers import measure_curls

from ..anatomy.conventions import rig

OPEN, RELAXED, CLOSED, FIST = (0, 20), (40, 80), (120, 200), (230, 250)  # degrees from the palm to the last bone
LEFT, RIGHT, INDEX, OTHERS = 0, 1, 0, 1


@pytest.fixture(scope="module")
def binding():
    binding = understand(rig("Unreal"))
    assert [binding.arm_of(hand) for hand in binding.hands] == [(1, 0), (-1, 0)]
    return binding


@pytest.fixture(scope="module")
def wave(model, binding):
    return rigmate.generate(model, binding.skeleton, "waves with the right hand", seconds=2, seed=1).motion


@pytest.fixture(scope="module")
def curls_of(model, binding):
    def generate(prompt, seconds=2, **options):
        take = rigmate.generate(model, binding.skeleton, prompt, seconds=seconds, seed=1, **options)
        return measure_curls(binding, take.motion)

    return generate


def are(curls, shape):
    return (shape[0] < curls) & (curls < shape[1])


@pytest.mark.parametrize(
    ("prompt", "shape"),
    [
        ("throws a punch", FIST),
        ("claps", OPEN),
        ("pushes a crate", OPEN),
        ("walks forward", RELAXED),
        ("walks past the flag", RELAXED),
        ("walks with clenched fists", FIST),
        ("runs", CLOSED),
        ("runs and nods", CLOSED),
        ("swings a sword", CLOSED),
    ],
)
def test_both_hands_take_the_actions_shape(curls_of, prompt, shape):
    assert are(curls_of(prompt), shape).all()


def test_only_the_waving_hand_opens(binding, wave):
    curls = measure_curls(binding, wave)
    assert are(curls[RIGHT], OPEN).mean() > 0.4
    assert are(curls[LEFT], RELAXED).all()


def test_only_the_pointing_hand_has_its_index_out(curls_of):
    curls = curls_of("points with the left hand")
    assert (are(curls[LEFT, :, INDEX], OPEN) & are(curls[LEFT, :, OTHERS], FIST)).mean() > 0.4
    assert are(curls[RIGHT], RELAXED).all()


def test_a_thrower_lets_go(curls_of):
    curls = curls_of("throws a ball with the right hand", seconds=2.5)[RIGHT]
    assert are(curls[0], CLOSED).all() and are(curls[-1], OPEN).all()


@pytest.mark.parametrize("fps", [12, 60])
def test_the_shape_eases_from_one_step_to_the_next(curls_of, fps):
    curls = curls_of([Step("walks", 1), Step("punches", 1.5)], fps=fps)
    assert are(curls[:, : fps * 3 // 4], RELAXED).all() and are(curls[:, fps * 5 // 4 :], FIST).all()
    assert -1e-6 < np.diff(curls, axis=1).min() < np.diff(curls, axis=1).max() * fps < 1300


def test_a_loop_closes_though_its_steps_differ(curls_of):
    curls = curls_of([Step("stands still", 1), Step("punches", 1.5)], loop=True)
    assert np.ptp(curls, axis=1).min() > 150
    np.testing.assert_allclose(curls[:, 0], curls[:, -1], atol=0.01)


@pytest.mark.parametrize(("fingers", "shape"), [("rest", (-1, 1)), ("relaxed", RELAXED), ("fist", FIST)])
def test_a_chosen_shape_ignores_the_action(binding, wave, fingers, shape):
    motion = pose_with_hands(binding, binding.to_body(wave), 30, Fingers(fingers), [], False)
    assert are(measure_curls(binding, motion), shape).all()


@pytest.mark.parametrize("action", [None, "boxes like me (yours)"])
def test_a_phrase_is_enough_for_a_model_with_no_such_action(binding, wave, action):
    acted = Acted(0, len(wave), "A person is punching.", action)
    motion = pose_with_hands(binding, binding.to_body(wave), 30, Fingers.AUTO, [acted], False)
    assert are(measure_curls(binding, motion), FIST).all()


def test_a_transfer_from_a_rig_without_fingers_goes_by_the_motion(model, rigs, binding):
    for prompt, shape in (("boxes", FIST), ("walks", RELAXED)):
        clip = rigmate.generate(model, rigs["person"], prompt, seconds=2, seed=1).motion
        take = rigmate.transfer(Source(rigs["person"], clip), binding.skeleton)
        assert are(measure_curls(binding, take.motion), shape).mean() > 0.9


def test_a_sources_own_fingers_win(model, binding):
    clip = rigmate.generate(model, rig("Mixamo"), "boxes", seconds=1, seed=1, fingers="relaxed").motion
    take = rigmate.transfer(Source(rig("Mixamo"), clip), binding.skeleton)
    assert are(measure_curls(binding, take.motion), RELAXED).all()


def test_place_and_facing_have_no_say(binding, wave):
    motion = binding.to_body(wave)
    here, there = (
        measure_curls(binding, pose_with_hands(binding, each, 30, Fingers.AUTO, [], False))
        for each in (motion, motion.rotate(about_y(2.0)).translate(np.array([5.0, 3, -2])))
    )
    assert are(here[RIGHT], OPEN).any() and are(here[LEFT], RELAXED).any()
    np.testing.assert_allclose(here, there, atol=1e-6)


@pytest.mark.parametrize(("frames", "fps"), [(1, 30), (2, 240), (3, 1)])
@pytest.mark.parametrize("loop", [False, True])
def test_the_shortest_clips_get_their_shape(binding, wave, frames, fps, loop):
    acted = Acted(0, frames, "punches", "punch")
    motion = pose_with_hands(binding, binding.to_body(wave)[:frames], fps, Fingers.AUTO, [acted], loop)
    assert are(measure_curls(binding, motion), FIST).all()


def test_a_keyed_finger_holds_its_key_while_the_other_hand_acts(binding, wave):
    is_keyed = np.isin(np.arange(len(binding.skeleton)), binding.hands[LEFT].joints)
    is_held = np.outer(np.arange(len(wave)) == 0, is_keyed)
    actions = [Acted(0, 30, "walks", "walk"), Acted(30, len(wave), "punches", "punch")]
    flat = binding.to_rig(on_body := binding.to_body(wave), 30)
    key = Keyframes(np.array([0]), from_quaternions(flat.rotations[:1]), flat.positions[:1], is_keyed[None])
    motion = pose_with_hands(binding, on_body, 30, Fingers.AUTO, actions, False, is_held)
    curls = measure_curls(binding, apply_keyframes(binding, motion, key))
    np.testing.assert_allclose(curls[LEFT], 0, atol=0.1)
    assert are(curls[RIGHT, -1], FIST).all()


def test_only_fingers_differ_from_a_relaxed_take(binding, wave):
    on_body, acted = binding.to_body(wave), [Acted(0, len(wave), "punches", "punch")]
    auto, relaxed = (pose_with_hands(binding, on_body, 30, f, acted, False) for f in (Fingers.AUTO, Fingers.RELAXED))
    differing = np.flatnonzero(np.abs(auto.rotations - relaxed.rotations).max(axis=(0, 2)) > 1e-9)
    assert set(differing) == {joint for hand in binding.hands for joint in hand.joints}

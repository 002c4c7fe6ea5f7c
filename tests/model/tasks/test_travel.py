import numpy as np
import pytest

import rigmate
from rigmate.anatomy.understand import understand
from rigmate.core.errors import InputError
from rigmate.core.rotations import from_quaternions
from rigmate.examples.aims import Aims
from rigmate.examples.choice import Chooser


def velocity(take):
    x, _, z = (take.motion.positions[-1, 0] - take.motion.positions[0, 0]) / take.motion.seconds
    return np.hypot(x, z), np.degrees(np.arctan2(x, z))


def turn(take):
    left = from_quaternions(take.motion.rotations[:, 0])[..., 0]
    heading = np.unwrap(np.arctan2(-left[:, 2], left[:, 0]))
    return np.degrees(heading[-1] - heading[0])


@pytest.mark.parametrize(
    ("rig", "prompt", "options", "speed", "direction"),
    [
        ("person", "walks at 0.5 m/s", {}, 0.5, 0),
        ("person", "walks at 2 ft/s", {}, 0.61, 0),
        ("person", "walks at 80 cm/s at 30 degrees to the right", {}, 0.8, -30),
        ("person", "runs", {"speed": 3.2, "direction": -45, "loop": True, "seconds": 1}, 3.2, -45),
        ("person", "waves", {"speed": 1.1}, 1.1, 0),
        ("dog", "walks", {"speed": 0.4, "direction": 90}, 0.4, 90),
        ("beetle", "", {"speed": 0.3, "direction": 225}, 0.3, -135),
    ],
)
def test_speed_and_direction_are_met_on_planted_feet(model, rigs, skating, rig, prompt, options, speed, direction):
    take = rigmate.generate(model, rigs[rig], prompt, seed=1, **options)
    assert velocity(take) == (pytest.approx(speed, rel=0.05), pytest.approx(direction, abs=5))
    assert skating(rigs[rig], take) < 0.1
    assert not take.warnings


@pytest.mark.parametrize(
    ("rig", "prompt", "options", "degrees"),
    [
        ("person", "makes a quarter turn to the left", {}, 90),
        ("person", "walks", {"turn": -135}, -135),
        ("person", "turns -60 degrees", {}, -60),
        ("dog", "stands", {"turn": 40}, 40),
    ],
)
def test_a_turn_is_met(model, rigs, rig, prompt, options, degrees):
    assert turn(rigmate.generate(model, rigs[rig], prompt, seconds=3, seed=2, **options)) == pytest.approx(
        degrees, abs=5
    )


@pytest.mark.parametrize(("rig", "degrees"), [("dog", 90), ("dog", -180), ("beetle", 180)])
def test_an_animal_turns_on_the_spot_and_not_round_a_circle(model, rigs, soles, skating, rig, degrees):
    take = rigmate.generate(model, rigs[rig], "turns", seconds=3, seed=2, turn=degrees)
    middle = take.motion.positions.mean(axis=1)[:, [0, 2]]
    assert np.linalg.norm(middle - middle[0], axis=1).max() < 0.5 * rigs[rig].size
    feet = soles(rigs[rig], take).mean(axis=1)
    assert np.linalg.norm(feet[-1] - feet[0]) < 0.3 * take.understanding.scale
    assert turn(take) == pytest.approx(degrees, abs=5) and skating(rigs[rig], take) < 0.05


def test_no_seed_turns_an_animal_by_a_walk_that_is_far_too_slow(model, rigs):
    body = understand(rigs["dog"]).body
    for seed in range(40):
        chooser = Chooser(model.library, body, np.random.default_rng(seed))
        assert chooser.named("turn", Aims(turn=90.0), 90).measures.speed > 0.5


@pytest.mark.parametrize(("prompt", "speed"), [("walks at 1 m/s and turns left", 1.0), ("crawls at 0.4 m/s", 0.4)])
def test_a_gait_whose_examples_hardly_travel_still_keeps_its_speed(model, rigs, prompt, speed):
    way = rigmate.generate(model, rigs["person"], prompt, seconds=4, seed=11).path.positions
    assert np.linalg.norm(np.diff(way[::30], axis=0), axis=1).sum() / 4 == pytest.approx(speed, rel=0.07)
    assert way[-1, 2] > 1


@pytest.mark.parametrize("seed", range(4))
def test_an_animals_brisk_walk_keeps_a_foot_down(model, rigs, soles, seed):
    scale = rigmate.inspect(rigs["dog"]).scale
    take = rigmate.generate(model, rigs["dog"], "walks", speed=1.8 * scale, seed=seed)
    assert (soles(rigs["dog"], take)[..., 1].min(axis=1) < 0.05 * scale).mean() > 0.9 and not take.warnings


def test_an_animal_sets_off_at_an_angle_without_a_jerk(model, rigs):
    take = rigmate.generate(model, rigs["dog"], "walks", seed=11, path=rigmate.Path([[0.7, 0, 1.1]]))
    assert np.linalg.norm(np.diff(take.motion.positions[:, 4], 2, axis=0), axis=1).max() < 0.03


def test_the_root_turns_as_far_as_the_body(model, rigs):
    take = rigmate.generate(model, rigs["person"], "walks", seconds=2, seed=1, turn=90)
    assert np.degrees(take.path.headings[-1]) == pytest.approx(90, abs=0.5)


def test_in_place_the_planted_feet_slide_back_at_the_speed(model, rigs):
    take = rigmate.generate(model, rigs["person"], "walks", seconds=1.2, seed=1, speed=1.2, loop=True, in_place=True)
    toes = take.motion.positions[:, rigs["person"].names.index("leg3.L")]
    np.testing.assert_allclose(take.motion.positions[-1], take.motion.positions[0], atol=1e-3)
    assert np.median(np.diff(toes[:, 2])[toes[1:, 1] < 0.025]) * 30 == pytest.approx(-1.2, rel=0.1)


@pytest.mark.parametrize(
    ("prompt", "speed", "words"), [("walks", 8, "too fast"), ("sits down", 1, "Nothing in the prompt travels")]
)
def test_a_speed_that_cannot_be_had_is_told(model, rigs, prompt, speed, words):
    take = rigmate.generate(model, rigs["person"], prompt, seconds=1.5, seed=1, speed=speed)
    assert any(words in each for each in take.warnings)


@pytest.mark.parametrize(("seconds", "end", "warns"), [(4, 2.5, False), (1.5, 1.5, True)])
def test_on_a_path_the_speed_holds_and_the_body_stops_early_or_short(model, rigs, seconds, end, warns):
    path = rigmate.Path([[0, 1, 0], [0, 1, 2.5]])
    take = rigmate.generate(model, rigs["person"], "walks", seconds=seconds, seed=1, speed=1, path=path)
    ahead = take.motion.positions[:, 0, 2]
    assert ahead[45] - ahead[0] == pytest.approx(1.5, rel=0.05)
    assert ahead[-1] == pytest.approx(end, abs=0.12)
    assert bool(take.warnings) == warns


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"speed": -1}, "speed must be"),
        ({"speed": float("nan")}, "speed must be"),
        ({"turn": 1e9}, "turn must be"),
        ({"direction": 90, "path": rigmate.Path([[0, 0, 1]])}, "cannot be combined with direction"),
    ],
)
def test_bad_numbers_are_refused(model, rigs, options, words):
    with pytest.raises(InputError, match=words):
        rigmate.generate(model, rigs["person"], "walks", **options)


def test_a_body_with_paws_is_seldom_given_the_gait_of_one_whose_feet_begin_at_the_hocks(model, rigs):
    chooser = Chooser(model.library, understand(rigs["dog"]).body, np.random.default_rng(0))
    sources = [chooser.named("run", Aims(), 60).entry.clip.body for _ in range(40)]
    assert np.mean([each.tips[each.ankles[0], 1] > 0.25 for each in sources]) < 0.1

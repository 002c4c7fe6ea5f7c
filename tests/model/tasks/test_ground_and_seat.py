import re
from itertools import product

import numpy as np
import pytest

import rigmate
from rigmate import Ground, Seat, Step
from rigmate.core.errors import InputError
from rigmate.core.rotations import about_y, from_quaternions, rotate

SLOPE = [-9, 1, 21], [0, 0, 5]


def stairs(rise, tread=0.3, count=3):
    edges = [1 + tread * step + nudge for step in range(count) for nudge in (0, 1e-6)]
    return [-9, *edges, 21], [0, *(rise * ((at + 1) // 2) for at in range(2 * count)), rise * count]


def to_ground(profile, turn=0.0, scale=1.0):
    vertices = np.array([(x, y, z) for z, y in zip(*profile, strict=True) for x in (-9, 9)])
    return Ground(scale * vertices @ about_y(turn).T, np.arange(len(vertices) - 2)[:, None] + [0, 1, 2])


@pytest.mark.parametrize(
    ("rig", "profile", "fps"),
    [
        ("person", SLOPE, 30),
        ("person", stairs(0.17), 24),
        ("person", stairs(-0.17), 30),
        ("dog", stairs(0.1, 0.22), 30),
        ("dog", stairs(-0.1, 0.22, 8), 30),
    ],
)
def test_feet_land_on_the_ground_and_never_pass_through_it(model, rigs, soles, rig, profile, fps):
    take = rigmate.generate(model, rigs[rig], "walks", seconds=4, fps=fps, seed=1, ground=to_ground(profile))
    points, scale = soles(rigs[rig], take), take.understanding.scale
    above = (points[..., 1] - np.interp(points[..., 2], *profile)) / scale
    is_still = np.linalg.norm(np.diff(points, axis=0), axis=-1) * fps / scale < 0.3
    assert points[-1, :, 2].max() > 1.7
    assert above.min() > -0.01
    assert np.percentile(np.where(is_still, above[1:], np.inf).min(axis=1), 90, method="lower") < 0.04
    assert take.path.positions[-1, 1] == pytest.approx(np.interp(take.path.positions[-1, 2], *profile), abs=0.12)


def test_hands_that_hang_to_the_floor_stay_out_of_a_slope(model, rigs, altered):
    person = rigs["person"]
    is_arm = np.array([[name.startswith(("arm1", "arm2", "arm3"))] for name in person.names])
    places = [
        np.where(is_arm, each + (each - 0.18 * np.sign(each)) * [1.2, 0, 0], each)
        for each in (person.positions, person.tips)
    ]
    ape, slope = altered(person, positions=places[0], tips=places[1]), to_ground(([-20, 20], [-10, 10]))
    motion = rigmate.generate(model, ape, "walks", seconds=3, seed=1, ground=slope).motion
    tips = (motion.positions + rotate(from_quaternions(motion.rotations), ape.tips - ape.positions))[:, is_arm[:, 0]]
    assert -0.02 < (tips[..., 1] - tips[..., 2] / 2).min() < 0.1


def test_a_body_without_legs_follows_the_ground(model, rigs):
    take = rigmate.generate(model, rigs["eel"], "slithers", seconds=4, seed=1, ground=to_ground(([-20, 20], [-5, 5])))
    above = take.motion.positions[..., 1] - take.motion.positions[..., 2] / 4
    assert np.ptp(take.motion.positions[:, 0, 2]) > 0.5 and np.ptp(above[:, 0]) < 0.15


@pytest.mark.parametrize("prompt", ["lies down", "dies"])
def test_level_ground_puts_no_elbow_of_a_lying_animal_into_it(model, rigs, prompt):
    bare, on_ground = (
        rigmate.generate(model, rigs["dog"], prompt, seconds=4, seed=1, ground=each).motion.positions[..., 1].min()
        for each in (None, to_ground(([-9, 9], [0, 0])))
    )
    assert on_ground > bare - 0.01


def test_the_skin_of_the_soles_rests_on_the_ground(model, rigs):
    person, box = rigs["person"], 0.05 * np.array(list(product((-1, 1), repeat=3)))
    skinned = person.replace(
        hulls=np.concatenate([person.positions[:, None] + box, person.tips[:, None] + box], axis=1)
    )
    take = rigmate.generate(model, skinned, "stands", seconds=1, seed=1, ground=to_ground(([-9, 9], [0.3, 0.3])))
    assert take.motion.positions[..., 1].min() == pytest.approx(0.35, abs=0.01)


def test_an_animals_spine_follows_a_slope_and_a_person_stays_upright(model, rigs):
    def pitch(rig):
        slope = to_ground(([-20, 20], [-5, 5]))
        level, up = (
            rigmate.generate(model, rigs[rig], "stands", seconds=1, seed=1, ground=each) for each in (None, slope)
        )
        return np.degrees(
            np.subtract(*(np.arcsin(from_quaternions(t.motion.rotations[15, 0])[1, 2]) for t in (up, level)))
        )

    assert pitch("dog") == pytest.approx(14, abs=3)
    assert abs(pitch("person")) < 1


def test_the_unit_and_the_facing_of_the_rig_make_no_difference(model, rigs, altered):
    person, turn = rigs["person"], about_y(np.pi / 2)
    other = altered(person, positions=100 * person.positions @ turn.T, tips=100 * person.tips @ turn.T)
    one = rigmate.generate(model, person, "walks", seed=1, speed=1, ground=to_ground(SLOPE))
    two = rigmate.generate(model, other, "walks", seed=1, speed=100, ground=to_ground(SLOPE, np.pi / 2, 100))
    np.testing.assert_allclose(two.motion.positions @ turn / 100, one.motion.positions, atol=0.01)


def test_a_path_that_begins_far_up_a_hill_begins_on_it(model, rigs, soles):
    path = rigmate.Path([[0, 2, 9], [0, 2.5, 11]])
    take = rigmate.generate(model, rigs["person"], "walks", seconds=2, seed=1, path=path, ground=to_ground(SLOPE))
    points = soles(rigs["person"], take)
    assert np.abs((points[..., 1] - np.interp(points[..., 2], *SLOPE)).min(axis=1)).max() < 0.04


def test_the_way_to_a_seat_keeps_a_given_speed(model, rigs):
    take = rigmate.generate(
        model, rigs["person"], "walks, then sits", seconds=8, seed=1, speed=1.5, seat=Seat([0, 0.45, 5])
    )
    assert np.ptp(take.motion.positions[[25, 70], 0, 2]) / 1.5 == pytest.approx(1.5, rel=0.05)


def test_an_extension_goes_on_up_the_slope(model, rigs, soles):
    first = rigmate.generate(model, rigs["person"], "walks", seconds=2, seed=1, ground=to_ground(SLOPE)).motion
    take = rigmate.extend(model, rigs["person"], first, "walks", seconds=2, seed=1, ground=to_ground(SLOPE))
    points = soles(rigs["person"], take)
    np.testing.assert_allclose(take.motion.positions[0], first.positions[-1], atol=1e-6)
    assert np.abs((points[..., 1] - np.interp(points[..., 2], *SLOPE)).min(axis=1)).max() < 0.05


@pytest.mark.parametrize(("rig", "rise"), [("person", 0.25), ("dog", -0.25)])
def test_feet_stay_on_a_slope_beside_keys(model, rigs, soles, rig, rise):
    profile = [-20, 20], [-20 * rise, 20 * rise]
    walk = rigmate.generate(model, rigs[rig], "walks", seconds=2.5, seed=1, ground=to_ground(profile)).motion
    keys = [rigmate.Key(frame, walk.rotations[frame], walk.positions[frame]) for frame in (0, 25, 50, 75)]
    take = rigmate.generate(model, rigs[rig], "", seconds=2.5, seed=2, keys=keys, ground=to_ground(profile))
    points, rest = soles(rigs[rig], take), np.concatenate([rigs[rig].positions, rigs[rig].tips])[:, 1]
    above = points[..., 1] - np.interp(points[..., 2], *profile) - rest[rest < 0.1] + rest.min()
    np.testing.assert_allclose(take.motion.positions[::25], walk.positions[::25], atol=1e-6)
    assert np.abs(above.min(axis=1)).max() / take.understanding.scale < 0.03


@pytest.mark.parametrize(
    ("rig", "rise", "tread"), [("person", 0.17, 0.3), ("person", -0.17, 0.3), ("dog", 0.1, 0.22), ("dog", -0.1, 0.22)]
)
def test_between_keys_on_stairs_a_foot_neither_jolts_nor_dips_into_a_step(model, rigs, soles, rig, rise, tread):
    profile = stairs(rise, tread, count=6)
    walk = rigmate.generate(model, rigs[rig], "walks", seconds=3, seed=1, ground=to_ground(profile)).motion
    for frames in ([0, 22, 44, 66, 88], [0, 40, 80]):
        keys = [rigmate.Key(frame, walk.rotations[frame], walk.positions[frame]) for frame in frames]
        take = rigmate.generate(model, rigs[rig], seconds=frames[-1] / 30, seed=2, keys=keys, ground=to_ground(profile))
        points, scale = soles(rigs[rig], take), take.understanding.scale
        np.testing.assert_allclose(take.motion.positions[frames], walk.positions[frames], atol=1e-6)
        assert (points[..., 1] - np.interp(points[..., 2], *profile)).min() / scale > -0.01
        assert np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).max() / scale < 0.13


def test_a_foot_that_is_longer_than_its_stair_does_not_stand_on_air(model, rigs, altered, soles):
    person, profile = rigs["person"], stairs(-0.17, count=6)
    positions, tips = (
        np.where(each[:, 1:2] < 0.05, each * [1, 1, 2], each) for each in (person.positions, person.tips)
    )
    rig = altered(person, positions=positions, tips=tips)
    points = soles(rig, rigmate.generate(model, rig, "walks", seconds=4, seed=1, ground=to_ground(profile)))
    rest = np.concatenate([positions, tips])
    for foot in (points[:, rest[rest[:, 1] < 0.1, 0] * side > 0] for side in (1, -1)):
        above = (foot[..., 1] - np.interp(foot[..., 2], *profile)).min(axis=1)
        is_still = (np.linalg.norm(np.diff(foot, axis=0), axis=-1) * 30 < 0.1).any(axis=1)
        assert above[1:][is_still].max() < 0.09 + 0.03  # the ankle's own height, and a gap


def to_wall(bottom, top, near=2.0, far=2.0):
    """One face across the way, and no floor."""
    corners = [(x, y, z) for y, z in ((bottom, near), (top, far)) for x in (-9, 9)]
    return Ground(corners, [[0, 1, 2], [1, 2, 3]])


@pytest.mark.parametrize(("rig", "prompt"), [("person", "walks"), ("person", "runs"), ("dog", "walks")])
def test_a_body_stops_before_a_wall(model, rigs, rig, prompt):
    take = rigmate.generate(model, rigs[rig], prompt, seconds=4, seed=1, ground=to_wall(0, 5))
    front = take.motion.positions[..., 2].max(axis=1)
    assert 1.2 < front[-1] <= front.max() < 2
    assert np.ptp(take.path.positions[-10:, 2]) < 0.05
    assert ["stops before a wall" in each for each in take.warnings] == [True]


@pytest.mark.parametrize("seed", range(10, 16))
def test_a_person_who_has_stopped_before_a_wall_takes_no_more_steps(model, rigs, seed):
    take = rigmate.generate(model, rigs["person"], "walks", seconds=4, seed=seed, ground=to_wall(0, 5))
    assert take.motion.positions[:, 0, 2].max() < 1.65 and len(take.warnings) == 1


def test_downhill_an_animal_stands_square_to_the_slope_and_does_not_crouch(model, rigs):
    def measure_height(slope):
        profile = [-9, 0.8, 30], [0, 0, -29.2 * slope]
        take = rigmate.generate(model, rigs["dog"], "walks", seconds=4, seed=1, ground=to_ground(profile))
        hips = take.motion.positions[60:, 0]
        return (hips[:, 1] - np.interp(hips[:, 2], *profile)).min()

    assert measure_height(0.25) > 0.95 * measure_height(0)


def test_a_seat_that_is_too_high_is_told(model, rigs):
    take = rigmate.generate(model, rigs["person"], "sits down", seconds=3, seed=1, seat=Seat([0, 2.5, -0.4]))
    assert "too high" in " ".join(take.warnings)


@pytest.mark.parametrize("wall", [to_wall(0, 5), to_wall(0, 5, 1.8, 3.8), to_wall(0.6, 1.3)])
def test_a_path_through_a_wall_is_kept_and_the_frame_is_told(model, rigs, wall):
    path = rigmate.Path([[0, 0, 0], [0, 0, 3]])
    take = rigmate.generate(model, rigs["person"], "walks", seconds=2.5, seed=1, path=path, ground=wall)
    [frame] = re.findall(r"\(frame (\d+)\) the body goes through a wall", " ".join(take.warnings))
    assert take.motion.positions[[int(frame), -1], 0, 2] == pytest.approx([2, 3], abs=0.2)


def test_a_door_frame_and_its_ceiling_are_no_wall(model, rigs):
    jambs = [[(x, y, 2) for y in (0, 5) for x in sides] for sides in ((-9, -0.45), (0.45, 9))]
    faces = np.array([*jambs, to_wall(1.9, 5).vertices, to_wall(1.9, 1.9, 2, 9).vertices])
    triangles = 4 * np.arange(4)[:, None, None] + [[0, 1, 2], [1, 2, 3]]
    ground = Ground(faces.reshape(-1, 3), triangles.reshape(-1, 3))
    take = rigmate.generate(model, rigs["person"], "walks forward", seconds=3, seed=1, ground=ground)
    assert take.motion.positions[-1, 0, 2] > 2.5
    assert not take.warnings


def test_a_body_walks_up_steps_turns_sits_on_its_seat_and_gets_up(model, rigs, soles):
    steps = [Step("walks up the stairs", 4.5), Step("sits down", 3), Step("stands up", 2)]
    seat, profile = Seat([0.3, 0.51 + 0.42, 3.2], [0, 0, -1]), stairs(0.17)
    take = rigmate.generate(model, rigs["person"], steps, seed=1, ground=to_ground(profile), seat=seat)
    hips, points = take.motion.positions[:, 0], soles(rigs["person"], take)
    np.testing.assert_allclose(hips[215], np.add(seat.position, [0, 0.12, 0]), atol=0.05)
    assert from_quaternions(take.motion.rotations[215, 0])[0, 0] < -0.98
    assert np.abs(points[215, :, 1].min() - 0.51) < 0.03
    assert np.ptp(hips[210:217, 1]) < 0.005
    assert hips[-1, 1] > 0.51 + 0.85
    assert not take.warnings


@pytest.mark.parametrize("height", [0.3, 0.75])
def test_a_seat_has_its_own_height_and_is_walked_to_unasked(model, rigs, height):
    take = rigmate.generate(model, rigs["person"], "sits down", seconds=6, seed=1, seat=Seat([1, height, 1.5]))
    np.testing.assert_allclose(take.motion.positions[0, 0, [0, 2]], 0, atol=0.15)
    np.testing.assert_allclose(take.motion.positions[-1, 0], [1, height + 0.12, 1.5], atol=0.05)


def test_a_seat_that_nothing_sits_on_is_told(model, rigs):
    take = rigmate.generate(model, rigs["person"], "waves", seconds=2, seed=1, seat=Seat([0, 0.4, 1]))
    assert take.warnings == ("Nothing in this take sits down, so the seat is not used.",)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Ground(np.eye(3), np.zeros((50_001, 3))), "the limit is 50,000"),
        (lambda: Ground(np.eye(3), [[0, 1, 3]]), "from 0 to 2"),
        (lambda: Ground(np.eye(3), []), "triangles of three"),
        (lambda: Seat([0, 0, 0], [0, 1, 0]), "along the floor"),
    ],
)
def test_bad_ground_or_a_bad_seat_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        make()
